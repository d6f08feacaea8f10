"""``screengauge godot open``, ``status``, ``errors`` and ``play``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.godot.output import call, print_result
from screengauge.cli.options import Godot


def open_(
    project: Annotated[Path, typer.Argument(metavar="PROJECT")],
    godot: Godot = None,
    window: Annotated[bool, typer.Option("--window", help="Show the editor. Default: headless.")] = False,
) -> None:
    """Start an editor, until Ctrl-C. In a scenario, one is running already."""
    from screengauge.cli.console import say
    from screengauge.godot.client import VARIABLE
    from screengauge.godot.editor import find_engine, open_editor, project_folder

    with open_editor(find_engine(godot), project_folder(project), window) as editor:
        say(f"In another shell: export {VARIABLE}={editor.bridge.address}")
        print_result(lambda: {VARIABLE: editor.bridge.address})
        editor.wait()


def status() -> None:
    """The engine's version, the project's folder, the open scene, and what is unsaved."""
    call("engine", "status")


def errors(clear: Annotated[bool, typer.Option("--clear", help="Then empty it.")] = False) -> None:
    """The editor's error buffer, with errors that have since been mended. A game's errors come with play."""
    call("engine", "errors", clear)


def play(
    scene: Annotated[str, typer.Argument(metavar="SCENE")],
    steps: Annotated[list[str], typer.Argument(metavar="STEP...")],
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.1, max=86_400, help="In real time.")
    ] = 30,
) -> None:
    """Run a saved scene as a game, with scripted input and assertions.

    It is "ok" when every step holds and the game logs no error. Seconds are the game's, as in delta
    and timers, and pass much faster than the clock's. Each step is one argument:

    \b
      'wait 1.5'                          let the game run
      'hold ui_right 2'                   press an input action, wait, and release it
      'press ui_right', 'release ui_right'
      'get Player position'               read a property, or a script's variable
      'expect Player position:x > 100'    == != < <= > >=; numbers within 0.0001 are equal
      'expect Title text == "Game over"'  the value is JSON, or plain text
      'expect Coin exists == false'       whether a node is there
      'count . scored == 1'               how often a node has emitted a signal since the start
      'sent . scored == [1]'              the arguments with which it last did
    """
    from screengauge.godot import game_runner
    from screengauge.godot.client import Bridge

    print_result(lambda: game_runner.play(Bridge(), scene, steps, timeout))
