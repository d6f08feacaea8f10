"""Where each target may be hit, as the arrays that the kernel takes."""

from collections.abc import Mapping, Sequence
from typing import Literal, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from screengauge.corpus.label_checks import CORNERS
from screengauge.corpus.schema import Target

EdgeRule = Literal["half-open", "inclusive"]
EDGE_RULES: tuple[EdgeRule, ...] = get_args(EdgeRule)


class Regions:
    def __init__(self, targets: pl.DataFrame, shaped: Mapping[int, Target]) -> None:
        self._sizes = targets.select("width", "height").to_numpy(order="c", writable=True)
        self._boxes = targets.select(CORNERS).to_numpy(order="c", writable=True)
        for index, target in shaped.items():
            if target.polygon and not target.box:
                self._boxes[index] = -np.inf, -np.inf, np.inf, np.inf
        self._polygons = _ragged({i: target.polygon or () for i, target in shaped.items()}, len(targets), 2)
        self._others = _ragged({i: target.boxes for i, target in shaped.items()}, len(targets), 4)

    def hold(self, points: pl.DataFrame, edges: EdgeRule) -> NDArray[np.bool_]:
        """Tell whether each row's ``x`` and ``y`` is inside the target with its ``index``."""
        from screengauge_kernels.hits import points_in_targets

        return points_in_targets(
            points.select(pl.col("x", "y").cast(pl.Float64)).to_numpy(order="c", writable=True),
            points["index"].cast(pl.Int64).to_numpy(writable=True),
            self._sizes,
            self._boxes,
            *self._polygons,
            *self._others,
            edges == "inclusive",
        )


def _ragged(
    rows: Mapping[int, Sequence[Sequence[float]]], targets: int, width: int
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return all targets' rows end to end, and where each target's start."""
    counts = np.zeros(targets + 1, np.int64)
    counts[[index + 1 for index in rows]] = [len(own) for own in rows.values()]
    flat = np.array([row for own in rows.values() for row in own], np.float64).reshape(-1, width)
    return flat, counts.cumsum()
