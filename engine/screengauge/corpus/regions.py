"""Where each target may be hit, and the test of points against that.

A left or top edge is inside. A right or bottom edge is outside, unless the edges are inclusive. This is
plain numpy, since starting numba takes longer than testing a million points does.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from screengauge.corpus.label_checks import CORNERS
from screengauge.corpus.schema import Target

EdgeRule = Literal["half-open", "inclusive"]
EDGE_RULES: tuple[EdgeRule, ...] = get_args(EdgeRule)

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]


class Regions:
    """Each target's frame, box, polygon and further boxes."""

    def __init__(self, targets: pl.DataFrame, shaped: Mapping[int, Target]) -> None:
        self._sizes = [targets[side].to_numpy() for side in ("width", "height")]
        self._boxes = [targets[corner].to_numpy(writable=bool(shaped)) for corner in CORNERS]
        if outlined := [index for index, target in shaped.items() if target.polygon and not target.box]:
            for column, limit in zip(self._boxes, (-np.inf, -np.inf, np.inf, np.inf), strict=True):
                column[outlined] = limit
        self._shaped = bool(shaped)
        self._sides = _Ragged({i: _sides_of(target.polygon or ()) for i, target in shaped.items()})
        self._others = _Ragged({i: target.boxes for i, target in shaped.items()})

    def hold(self, points: pl.DataFrame, edges: EdgeRule) -> Flags:
        """Tell whether each row's ``x`` and ``y`` is inside the target with its ``index``.

        It must be in the frame, and in the target's box and polygon or else in one of its further boxes.
        """
        x, y = (points[axis].cast(pl.Float64).to_numpy() for axis in "xy")
        owners, inclusive = points["index"].cast(pl.Int64).to_numpy(), edges == "inclusive"
        in_frame = _in_boxes(x, y, [np.zeros(1), np.zeros(1), *(s[owners] for s in self._sizes)], inclusive)
        inside = in_frame & _in_boxes(x, y, [column[owners] for column in self._boxes], inclusive)
        if self._shaped:
            tested, sides = self._sides.paired(np.flatnonzero(inside), owners)
            inside[tested] = _in_polygons(x[tested], y[tested], sides, tested, inclusive)
            tested, boxes = self._others.paired(np.flatnonzero(in_frame), owners)
            inside[tested[_in_boxes(x[tested], y[tested], boxes, inclusive)]] = True
        return inside


class _Ragged:
    """Rows of four numbers, of which a target may have any number. ``rows`` is by target, in order."""

    def __init__(self, rows: Mapping[int, Sequence[Sequence[float]]]) -> None:
        self._owners = np.repeat(np.array(list(rows), np.int64), [len(own) for own in rows.values()])
        self._rows = np.array([row for own in rows.values() for row in own], np.float64).reshape(-1, 4)

    def paired(self, points: Indices, owners: Indices) -> tuple[Indices, list[Floats]]:
        """Repeat each of ``points`` for each row of its owner, and give those rows' columns."""
        starts = np.searchsorted(self._owners, owners[points])
        counts = np.searchsorted(self._owners, owners[points], "right") - starts
        rows = np.arange(counts.sum()) + np.repeat(starts - (counts.cumsum() - counts), counts)
        return np.repeat(points, counts), list(self._rows[rows].T)


def _sides_of(polygon: Sequence[tuple[float, float]]) -> list[tuple[float, ...]]:
    return [(*polygon[i - 1], *corner) for i, corner in enumerate(polygon)]


def _in_boxes(x: Floats, y: Floats, boxes: Sequence[Floats], inclusive: bool) -> Flags:
    x1, y1, x2, y2 = boxes
    before = np.less_equal if inclusive else np.less
    return np.asarray((x1 <= x) & before(x, x2) & (y1 <= y) & before(y, y2))


def _in_polygons(x: Floats, y: Floats, sides: Sequence[Floats], points: Indices, inclusive: bool) -> Flags:
    """Apply the even-odd rule: count the sides that a ray going right from a point crosses.

    Each row is a point with one side of its polygon, and is given the answer for the whole polygon.
    """
    ax, ay, bx, by = sides
    with np.errstate(all="ignore"):  # A level side divides by zero, and is never crossed.
        crosses = ((ay > y) != (by > y)) & (x < ax + (y - ay) * (bx - ax) / (by - ay))
    inside = np.bincount(points, crosses) % 2 == 1
    if inclusive:
        spans = np.minimum(ax, bx), np.minimum(ay, by), np.maximum(ax, bx), np.maximum(ay, by)
        in_line = (bx - ax) * (y - ay) == (by - ay) * (x - ax)
        inside[points[in_line & _in_boxes(x, y, spans, inclusive=True)]] = True
    return np.asarray(inside[points])
