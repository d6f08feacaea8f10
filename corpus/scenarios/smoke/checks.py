from screengauge.godot.checks import (
    World,
    check,
    equal,
    remove_node,
    rename_node,
    replace_text,
    set_property,
)

SCENE = "smoke.tscn"


@check(rename_node(".", "Fog"), alone=True)
def root(world: World) -> None:
    equal("the root", [world.root_name(), world.tree()["."]], ["Smoke", "Node2D"])


@check(remove_node("Greeting"))
def one_label(world: World) -> None:
    equal("the root's descendants", list(world.tree().items())[1:], [("Greeting", "Label")])


@check(set_property("Greeting", "text", "Ready"), essential=True, alone=True)
def text(world: World) -> None:
    equal("Greeting's text", world.get("Greeting", "text"), "Ready to build")


@check(set_property("Greeting", "position", [24, 40]), alone=True)
def position(world: World) -> None:
    equal("Greeting's position", world.get("Greeting", "position"), [40, 24])


@check(replace_text(SCENE, 'type="Node2D"', 'type="NoSuchClass"'))
def opens_and_runs_cleanly(world: World) -> None:
    equal("the errors", world.errors() + world.play("wait 0.1").errors, [])
