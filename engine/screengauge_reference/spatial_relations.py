"""How marks lie to one another. Scores are log-odds, at most 0."""

import numpy as np
from numpy.typing import NDArray

from screengauge_reference.description import Direction, Relation
from screengauge_reference.scene import Scene, Scores

UNRELATED = -13.0
_DIRECTIONS: dict[Relation, tuple[Direction, ...]] = {
    "left": ("left",),
    "right": ("right",),
    "above": ("above",),
    "below": ("below",),
    "before": ("left", "above"),
    "after": ("right", "below"),
    "column": ("below",),
}


def relation_scores(scene: Scene, relation: Relation, anchors: tuple[int, ...]) -> Scores:
    """Score each mark's relation to the anchors: two for "between", and otherwise one."""
    first, last = anchors[0], anchors[-1]
    if relation == "between":
        span = np.hypot(*(scene.centres[first] - scene.centres[last]))
        off = np.hypot(*(scene.centres - (scene.centres[first] + scene.centres[last]) / 2).T)
        scores = -8 * off / (span + 1) - np.log1p(span / _unit(scene, first)) / 2
    elif relation == "beside" or relation == "row":
        scores = np.maximum(_towards(scene, "left", first) - 0.7, _towards(scene, "right", first))
        if relation == "beside":
            gaps = np.maximum(
                scene.boxes[:, :2] - scene.boxes[first, 2:], scene.boxes[first, :2] - scene.boxes[:, 2:]
            )
            scores = np.maximum(scores, -4 - 2.5 * np.log1p(np.hypot(*gaps.clip(0).T) / _unit(scene, first)))
    else:
        scores = np.max([_towards(scene, direction, first) for direction in _DIRECTIONS[relation]], axis=0)
    scores = np.maximum(scores, UNRELATED)
    scores[list(anchors)] = -np.inf
    return np.asarray(scores)


def series(
    scene: Scene, members: NDArray[np.bool_], axis: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Count the marks of a like height before each mark, and after it, in its row (0) or column (1)."""
    across, heights = 1 - axis, scene.boxes[:, 3] - scene.boxes[:, 1]
    lines = (scene.centres[:, across], scene.boxes[:, across])
    lined_up = np.min([np.abs(line[:, None] - line) for line in lines], axis=0) < 0.35 * heights[:, None]
    together = lined_up & (np.abs(np.log(heights[:, None] / heights)) < 0.35) & members
    offsets = scene.centres[:, axis] - scene.centres[:, None, axis]
    return (together & (offsets < 0)).sum(axis=1), (together & (offsets > 0)).sum(axis=1)


def _unit(scene: Scene, anchor: int) -> float:
    return float(np.clip(scene.boxes[anchor, 3] - scene.boxes[anchor, 1], 10, 50))


def _towards(scene: Scene, direction: Direction, anchor: int) -> Scores:
    along = 0 if direction in ("left", "right") else 1
    across, unit = 1 - along, _unit(scene, anchor)
    offsets, halves = scene.centres - scene.centres[anchor], (scene.boxes[:, 2:] - scene.boxes[:, :2]) / 2
    gaps = np.maximum(np.abs(offsets) - halves - halves[anchor], 0) / unit
    aside = np.abs(offsets[:, across])
    if along == 0:
        # A control may be far along its label's row, but not off it.
        scores = -1.7 * np.log1p(gaps[:, 0]) - 3.5 * aside / np.maximum(unit, halves[:, 1]) - 3 * gaps[:, 1]
    else:
        # A column lines up by its middles or by either edge.
        aside = np.minimum(aside, np.abs(scene.outlines[:, ::2] - scene.outlines[anchor, ::2]).min(axis=1))
        scores = -2.8 * np.log1p(gaps[:, 1]) - 0.4 * np.log1p(aside / unit) - np.log1p(gaps[:, 0])
    ahead = offsets[:, along] if direction in ("right", "below") else -offsets[:, along]
    return np.where(ahead > 0.8 * np.maximum(halves[anchor, along], halves[:, along]), scores, UNRELATED)
