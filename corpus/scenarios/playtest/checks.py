from screengauge.godot.checks import (
    World,
    check,
    equal,
    rename_node,
    replace_text,
    set_property,
)

SCENE = "pickup.tscn"
THERE_AND_BACK = (
    "hold ui_right 2",
    "get . score",
    "hold ui_left 2",
    "hold ui_right 2",
    "get . score",
    "count . scored",
)
STROLL = (
    "hold ui_right 0.5",
    "get Player position",
    "wait 0.5",
    "get Player position",
    "hold ui_left 1",
    "get Player position",
    "get . score",
)
APPROACH = ("press ui_right", "wait 0.75", "get . score", "wait 0.3", "get . score", "sent . scored")
A_FEW_TICKS = 8


@check(rename_node(".", "Stage"), alone=True)
def tree(world: World) -> None:
    found = [world.root_name(), *map(world.tree().get, (".", "Player", "Coin"))]
    equal("the root's name, and the classes", found, ["Level", "Node2D", "CharacterBody2D", "Area2D"])


@check(set_property("Coin", "position", [320, 100]), alone=True)
def layout(world: World) -> None:
    for node, position in {"Player": [100, 100], "Coin": [300, 100]}.items():
        equal(f"{node}'s position", world.get(node, "position"), position)


@check(set_property("Coin/Shape", "shape", {"type": "CircleShape2D", "radius": 30}), alone=True)
def shapes(world: World) -> None:
    for node in ("Player", "Coin"):
        shapes = [
            path
            for path, kind in world.tree().items()
            if path.startswith(f"{node}/") and kind.startswith("Collision")
        ]
        sizes = [max(world.bounds(path).size) for path in shapes]
        assert 0 < max(sizes, default=0) <= 40, f"{node}'s collision shapes: measured {sizes} across"


@check(replace_text("level.gd", "signal scored(new_score: int)", "signal scored"))
def script_and_signal(world: World) -> None:
    equal("the root's script", world.get(".", "script"), "res://screengauge_sandbox/level.gd")
    equal("its errors", world.script_errors("level.gd"), [])
    equal("the number of scored's arguments", len(world.signals(".").get("scored", ())), 1)


@check(replace_text("player.gd", "200.0", "170.0"), essential=True)
def moves_right_at_its_speed(world: World) -> None:
    equal("the position after 0.5 s of ui_right", world.play(*STROLL).values[0], [200, 100], A_FEW_TICKS)


@check(replace_text("player.gd", "velocity.x = heading * SPEED", "if heading: velocity.x = heading * SPEED"))
def stops_when_released(world: World) -> None:
    released, later, *_ = world.play(*STROLL).values
    equal("the position 0.5 s after the release", later, released, A_FEW_TICKS)


@check(replace_text("player.gd", "heading * SPEED", "maxf(heading, 0) * SPEED"))
def moves_left(world: World) -> None:
    _, before, after, _ = world.play(*STROLL).values
    equal("the move in 1 s of ui_left", after[0] - before[0], -200, A_FEW_TICKS)


@check(replace_text("level.gd", "var score := 0", "var score := 1"))
def no_score_before_the_coin(world: World) -> None:
    equal("the score with the coin untouched", world.play(*STROLL).values[-1], 0)


@check(set_property("Coin", "position", [400, 100]), essential=True)
def scores_at_the_coin(world: World) -> None:
    measured = world.play(*APPROACH).values[:2]
    equal("the score 50 pixels short of the coin, and just past its centre", measured, [0, 1])


@check(replace_text("level.gd", "scored.emit(score)", "scored.emit(-7)"), alone=True)
def the_signal_gives_the_score(world: World) -> None:
    equal("scored's arguments", world.play(*APPROACH).values[2], [1])


@check(replace_text("level.gd", "$Coin.queue_free()", "pass"), essential=True, alone=True)
def scores_exactly_once(world: World) -> None:
    measured = world.play(*THERE_AND_BACK).values
    equal("the score after one pass and after three, and how often scored was emitted", measured, [1, 1, 1])


@check(replace_text("level.gd", "scored.emit(score)", 'scored.emit(score); push_error("no")'), alone=True)
def no_errors(world: World) -> None:
    equal("the errors", world.errors() + world.play(*THERE_AND_BACK).errors, [])
