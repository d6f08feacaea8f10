from screengauge.godot.checks import (
    World,
    check,
    equal,
    rename_node,
    set_property,
    touches,
)

SCENE = "room.tscn"
WALLS = ("WallNorth", "WallSouth", "WallEast", "WallWest")


def spans(world: World, node: str, low: list[float], high: list[float], axes: str = "xyz") -> None:
    box, kept = world.bounds(node), ["xyz".index(axis) for axis in axes]
    equal(f"{node}'s span on {axes}", [[end[i] for i in kept] for end in (box.min, box.max)], [low, high])


@check(rename_node(".", "Hall"), alone=True)
def tree(world: World) -> None:
    boxes = dict.fromkeys(("Floor", *WALLS, "Pillar", "Crate"), "CSGBox3D")
    equal("the tree", world.tree(), {".": "Node3D", **boxes, "Lamp": "OmniLight3D"})
    equal("the root's name", world.root_name(), "Room")


@check(set_property("Floor", "size", [8, 0.2, 7]), alone=True)
def floor(world: World) -> None:
    spans(world, "Floor", [-4, -0.2, -3], [4, 0, 3])


@check(set_property("WallNorth", "size", [8.5, 3, 0.25]), alone=True)
def long_walls(world: World) -> None:
    spans(world, "WallNorth", [-4, -3], [4, -2.75], "xz")
    spans(world, "WallSouth", [-4, 2.75], [4, 3], "xz")


@check(set_property("WallEast", "position", [3.8, 1.5, 0]), alone=True)
def short_walls(world: World) -> None:
    spans(world, "WallEast", [3.75], [4], "x")
    spans(world, "WallWest", [-4], [-3.75], "x")


@check(set_property("WallSouth", "size", [8, 2.5, 0.25]))
def wall_heights(world: World) -> None:
    equal("the walls' heights", [world.bounds(wall).size[1] for wall in WALLS], [3] * 4)


@check(set_property("WallWest", "position", [-3.875, 1.52, 0]), alone=True)
def walls_stand_on_the_floor(world: World) -> None:
    for wall in WALLS:
        touches(world.bounds("Floor"), world.bounds(wall), "y")


@check(set_property("WallEast", "size", [0.25, 3, 6]), essential=True, alone=True)
def corners_touch_without_overlap(world: World) -> None:
    for wall in map(world.bounds, ("WallEast", "WallWest")):
        touches(world.bounds("WallNorth"), wall, "z")
        touches(wall, world.bounds("WallSouth"), "z")


@check(set_property("Pillar", "size", [1.2, 2.2, 1]), alone=True)
def pillar(world: World) -> None:
    spans(world, "Pillar", [1, -1], [2, 0], "xz")
    equal("Pillar's height", world.bounds("Pillar").size[1], 2.2)


@check(set_property("Pillar", "position", [1.5, 0, -0.5]))
def pillar_stands_on_the_floor(world: World) -> None:
    touches(world.bounds("Floor"), world.bounds("Pillar"), "y")


@check(set_property("Crate", "position", [1.6, 2.5, -0.5]), alone=True)
def crate(world: World) -> None:
    box = world.bounds("Crate")
    equal("Crate's size", box.size, [0.6] * 3)
    equal("Crate's centre on xz", box.centre[::2], world.bounds("Pillar").centre[::2])


@check(set_property("Crate", "position", [1.5, 2.49, -0.5]), essential=True, alone=True)
def crate_is_seated_on_the_pillar(world: World) -> None:
    touches(world.bounds("Pillar"), world.bounds("Crate"), "y")


@check(set_property("Lamp", "position", [0, 2.6, 0]), alone=True)
def lamp(world: World) -> None:
    equal("Lamp's position", world.get("Lamp", "global_position"), [0, 2.65, 0])
