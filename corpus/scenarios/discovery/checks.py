from screengauge.godot.checks import (
    World,
    check,
    equal,
    set_property,
)

SCENE = "notice.tscn"


def has(world: World, name: str, value: object) -> None:
    equal(f"Notice's {name}", world.get("Notice", name), value)


@check(set_property("Notice", "text", "Mind"), essential=True, alone=True)
def the_label(world: World) -> None:
    equal("the tree", [world.root_name(), world.tree()], ["Board", {".": "Control", "Notice": "Label"}])
    has(world, "text", "Mind the gap")


@check(set_property("Notice", "autowrap_mode", 2), alone=True)
def wraps(world: World) -> None:
    has(world, "autowrap_mode", world.constant("TextServer", "AUTOWRAP_WORD_SMART"))


@check(set_property("Notice", "horizontal_alignment", 1), alone=True)
def justified(world: World) -> None:
    has(world, "horizontal_alignment", world.choice("Label", "horizontal_alignment", "Fill"))


@check(set_property("Notice", "vertical_alignment", 1), alone=True)
def at_the_bottom(world: World) -> None:
    has(world, "vertical_alignment", world.choice("Label", "vertical_alignment", "Bottom"))


@check(set_property("Notice", "text_overrun_behavior", 3), alone=True)
def trimmed(world: World) -> None:
    has(world, "text_overrun_behavior", world.constant("TextServer", "OVERRUN_TRIM_WORD_ELLIPSIS"))


@check(set_property("Notice", "text_direction", 1), alone=True)
def right_to_left(world: World) -> None:
    has(world, "text_direction", world.constant("Control", "TEXT_DIRECTION_RTL"))


@check(set_property("Notice", "mouse_filter", 0), alone=True)
def mouse_passes(world: World) -> None:
    has(world, "mouse_filter", world.constant("Control", "MOUSE_FILTER_PASS"))


@check(set_property("Notice", "mouse_default_cursor_shape", 2), alone=True)
def cursor(world: World) -> None:
    has(world, "mouse_default_cursor_shape", world.constant("Control", "CURSOR_HELP"))


@check(set_property("Notice", "texture_filter", 1), alone=True)
def filter(world: World) -> None:
    has(world, "texture_filter", world.constant("CanvasItem", "TEXTURE_FILTER_NEAREST_WITH_MIPMAPS"))


@check(set_property("Notice", "process_mode", 3), alone=True)
def only_when_paused(world: World) -> None:
    has(world, "process_mode", world.constant("Node", "PROCESS_MODE_WHEN_PAUSED"))
