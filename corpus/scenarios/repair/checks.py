from screengauge.godot.checks import (
    World,
    check,
    equal,
    replace_text,
    set_property,
)

SCENE = "lighthouse.tscn"
READ = "get Panel/Caption text"
WATCH = ("wait 0.25", READ, "wait 0.5", READ, "wait 1.5", READ, "wait 3", READ)


@check(replace_text("lighthouse.gd", "% flashes", "% flashs"))
def opens_cleanly(world: World) -> None:
    equal("the editor's errors", world.errors(), [])


@check(replace_text(SCENE, 'type="Label"', 'type="Button"'))
def the_label_is_kept(world: World) -> None:
    equal("the class of Panel/Caption", world.tree().get("Panel/Caption"), "Label")


@check(set_property("Panel/Caption", "text", "Flashes: 1"), essential=True, alone=True)
def starts_at_zero(world: World) -> None:
    equal("the text at 0.25 s", world.play(*WATCH).values[0], "Flashes: 0")


@check(set_property("Pulse", "autostart", False), essential=True)
def counts(world: World) -> None:
    equal("the text at 0.75 s", world.play(*WATCH).values[1], "Flashes: 1")


@check(set_property("Pulse", "one_shot", True), essential=True, alone=True)
def keeps_counting(world: World) -> None:
    equal("the text at 2.25 s and 5.25 s", world.play(*WATCH).values[2:], ["Flashes: 4", "Flashes: 10"])


@check(replace_text("lighthouse.gd", '"Panel/Caption"', '"Caption"'))
def runs_cleanly(world: World) -> None:
    equal("the game's errors", world.play(*WATCH).errors[:3], [])
