"""Whether an action did anything, by how the screen changed."""

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge.turns import Verification

Pixels = NDArray[np.uint8]

_TILE, _NOISE = 12, 4
_STILL_SHARE, _CLEAR_SHARE = 0.02, 0.1


def verify(earlier: Pixels, before: Pixels, after: Pixels) -> Verification:
    """Judge an action by the change from ``before`` to ``after``.

    ``earlier`` and ``before`` are as far apart as those two, and show what moves by itself.
    """
    moving, changed = _changed(earlier, before), _changed(before, after)
    if moving.mean() > _STILL_SHARE:
        return "confirmed" if changed.mean() > 2 * moving.mean() + _CLEAR_SHARE else "inconclusive"
    near_movement = cv2.dilate(moving.view(np.uint8), np.ones((5, 5), np.uint8))
    return "confirmed" if (changed & (near_movement == 0)).any() else "refuted"


def _changed(one: Pixels, other: Pixels) -> NDArray[np.bool_]:
    tiles = [max(side // _TILE, 1) for side in one.shape[1::-1]]
    means = cv2.resize(cv2.absdiff(one, other), tiles, interpolation=cv2.INTER_AREA)
    return np.asarray(means.max(axis=2) > _NOISE)
