"""Proposals for things with no outline: detailed patches, unlike their surroundings and rare in colour."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from screengauge.agents.views import reduced
from screengauge.protocol import Frame
from screengauge_reference.edges import EDGE_PIXELS, Edges
from screengauge_reference.marking import SCENERY, Markings

_CELLS = (4, 8, 16)
"""In frame pixels. A patch is five cells wide."""
_LIGHTNESS_WEIGHT = 0.4
_FULL_DETAIL = 16
_MIDDLING_STRENGTH = 40
_LEAST_SCENERY_PROBABILITY = 0.1


def objects_in_scenery(frame: Frame, markings: Markings) -> NDArray[np.float64]:
    """Find what stands out in the scenery, if there is any: rows of a box and a strength from 0 to 1."""
    if not markings.has_scenery:
        return np.empty((0, 5))
    view = reduced(frame, EDGE_PIXELS)
    patches = _salient_patches(view.shown.pixels)
    patches[:, :4] = view.rows_to_frame(np.ascontiguousarray(patches[:, :4]))
    return patches[markings.probability(SCENERY, patches[:, :4]) >= _LEAST_SCENERY_PROBABILITY]


def _salient_patches(pixels: NDArray[np.uint8]) -> NDArray[np.float64]:
    if min(pixels.shape[:2]) < _CELLS[-1] * 2:
        return np.empty((0, 5))
    edges = Edges(pixels)
    lab = cv2.cvtColor(_halved(_halved(pixels)), cv2.COLOR_RGB2LAB)
    lightness, green_red, blue_yellow = cv2.split(lab.astype(np.float32))
    rules = (edges.rules[0] | edges.rules[1]) * np.uint8(255)
    detail, ruled = (_halved(_halved(plane)) for plane in (edges.detail, rules))
    planes = [lightness * _LIGHTNESS_WEIGHT, green_red, blue_yellow, detail, _rarity(lab), ruled / 255]
    planes = [plane.astype(np.float32) for plane in planes]
    found = []
    for cell in _CELLS:
        *colour, detail, rarity, ruled = (cv2.GaussianBlur(plane, (7, 7), 1.2) for plane in planes)
        contrast = _contrast([*colour, detail])
        clutter = cv2.blur(contrast, (21, 21))
        strength = contrast * rarity * np.sqrt(rarity / (clutter + 4)) * (cell / 2) ** 0.3
        # Bare colour is sky or ground, and a patch across a border is part of the interface's frame.
        strength *= np.minimum(detail / _FULL_DETAIL, 1) / (1 + 2 * cell * ruled)
        peaks = (strength == cv2.dilate(strength, np.ones((5, 5), np.uint8))) & (strength > 1)
        y, x = np.nonzero(peaks)
        corners = np.column_stack([x - 2, y - 2, x + 3, y + 3]) * cell
        found.append(np.column_stack([corners, strength[peaks] / (strength[peaks] + _MIDDLING_STRENGTH)]))
        planes = [_halved(plane) for plane in planes]
    return np.concatenate(found)


def _halved(plane: MatLike) -> MatLike:
    return cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _contrast(planes: list[MatLike]) -> NDArray[np.float32]:
    """Measure how far a cell differs, the same way, from both its neighbours along every axis.

    A blob does along all of them; an edge along none, and a stripe not along its length.
    """
    height, width = planes[0].shape
    axes = np.zeros((4, height, width), np.float32)
    for plane in planes:
        padded = cv2.copyMakeBorder(plane, 4, 4, 4, 4, cv2.BORDER_REPLICATE)
        for axis, (dx, dy) in zip(axes, ((4, 0), (0, 4), (3, 3), (3, -3)), strict=True):
            ahead, behind = padded[4 + dy :, 4 + dx :], padded[4 - dy :, 4 - dx :]
            axis += (plane - ahead[:height, :width]) * (plane - behind[:height, :width])
    axes = np.sqrt(np.maximum(axes, 0))
    return np.asarray(0.9 * axes.min(axis=0) + 0.1 * axes.mean(axis=0))


def _rarity(lab: MatLike) -> NDArray[np.float32]:
    """Measure the surprise, in nats, of each cell's colour among the frame's."""
    lightness, green_red, blue_yellow = (plane.astype(np.intp) for plane in cv2.split(lab))
    bins = np.ravel_multi_index((lightness // 24, green_red // 8, blue_yellow // 8), (11, 32, 32))
    shares = np.bincount(bins.ravel()) / bins.size
    return np.asarray(-np.log(shares * 0.999 + 1e-4).astype(np.float32)[bins])
