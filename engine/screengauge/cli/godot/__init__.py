"""``screengauge godot``: the commands that drive a live editor. Their help is all that a worker has."""

import typer

HELP = """Drive a live Godot editor. Every command prints one JSON object.

The exit status is 0, or 1 where a script or a play is not "ok", or 2 with an "error".

Commands act on the open scene, and nothing reaches its file until "scene save". A NODE is a path from
the scene's root, which is itself ".": so "Floor" or "Walls/North". A file is named as res://folder/name.tscn.

\b
  screengauge godot scene new res://room.tscn Node3D Room
  screengauge godot node add . Floor CSGBox3D 'size=[4,0.2,4]' 'position=[0,-0.1,0]'
  screengauge godot node bounds Floor
  screengauge godot scene save
  screengauge godot play res://room.tscn 'wait 1' 'expect Floor visible == true'
"""


def commands() -> typer.Typer:
    from screengauge.cli.godot import editing, running

    app = typer.Typer(help=HELP, no_args_is_help=True)
    for command in (running.open_, running.status, running.errors, running.play):
        app.command(command.__name__.rstrip("_"))(command)
    for group in editing.GROUPS:
        app.add_typer(group)
    return app
