"""Train the marking network. ``screengauge_reference.marking`` says what each of its maps holds."""

from collections import defaultdict, deque
from pathlib import Path
from random import Random

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from screengauge_reference.marking import (
    BODY,
    BODY_UNIT,
    CELL,
    CONTROL,
    FORM,
    FORMS,
    MARGIN,
    MARGIN_UNIT,
    SCENERY,
    TEXT,
)
from training.drawing import Drawer
from training.export import export_marker
from training.fitting import PRECISION, autocast, fit
from training.labelled import Box, Screen
from training.networks import PIXEL_MEAN, PIXEL_SPREAD, Marker

_CROP_WIDTH, _CROP_HEIGHT = 320, 192
_MARGIN_SHARE, _WIDEST_MARGIN = 0.25, 10
_CALIBRATION_BATCHES, _LONE_WEIGHT = 8, 2.5
_CROPS = {"drawn": 5, "game": 2, "app": 5}
_ZOOMS = {"drawn": (1, 0, 0), "game": (6, 3, 1), "app": (6, 3, 1)}
"""How often a crop keeps its size, changes it a little, and is much enlarged."""
_EXACTNESS = {"drawn": 1, "app": 0.3, "game": 0.05}
"""How far a source's boxes are trusted for a line's height and a control's margin."""

Maps = NDArray[np.float32]


def train_marker(work: Path, screens: list[Screen], random: Random, steps: int, out: Path) -> None:
    network = Marker(FORM + len(FORMS)).to(memory_format=torch.channels_last)
    drawer, drawn = Drawer(work / "art", screens, random), deque[Screen](maxlen=400)
    real: dict[str, dict[str, list[Screen]]] = defaultdict(lambda: defaultdict(list))
    for screen in screens:
        real[screen.source][screen.name] += [screen] * (5 if screen.lines else 1)

    def batch() -> list[tuple[NDArray[np.uint8], Maps, Maps]]:
        drawn.append(drawer.screen())
        chosen = random.choices(drawn, k=_CROPS["drawn"])
        for source, names in real.items():
            chosen += [random.choice(each) for each in random.choices(list(names.values()), k=_CROPS[source])]
        return [_example(screen, random) for screen in chosen]

    def loss() -> Tensor:
        pixels, truth, weights = (torch.from_numpy(np.stack(each)) for each in zip(*batch(), strict=True))
        with autocast():
            maps = network(pixels.permute(0, 3, 1, 2).to(PRECISION).sub_(PIXEL_MEAN).div_(PIXEL_SPREAD))
        return _loss(maps.float().contiguous(), truth, weights)

    fit(network, loss, steps, work / "marker.pt")
    export_marker(network, (pixels for _ in range(_CALIBRATION_BATCHES) for pixels, *_ in batch()), out)


def _loss(maps: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    cores = functional.binary_cross_entropy_with_logits(maps[:, :BODY], truth[:, :BODY], weights[:, :BODY])
    total = 24 * cores
    for i in (BODY, MARGIN):
        total = total + ((maps[:, i] - truth[:, i]).abs() * weights[:, i]).sum() / (weights[:, i].sum() + 1)
    known = weights[:, FORM] > 0
    forms = functional.cross_entropy(
        maps[:, FORM:].permute(0, 2, 3, 1)[known], truth[:, FORM][known].long(), reduction="none"
    )
    return total + 0.4 * (forms * weights[:, FORM][known]).sum() / (weights[:, FORM].sum() + 1)


def _example(screen: Screen, random: Random) -> tuple[NDArray[np.uint8], Maps, Maps]:
    """Cut a crop, mostly near something labelled, and change its size and colours."""
    zoom = random.choices((1, random.uniform(0.65, 1.7), random.uniform(1.5, 3)), _ZOOMS[screen.source])[0]
    height, width = screen.pixels.shape[:2]
    zoom = max(zoom, _CROP_WIDTH / width, _CROP_HEIGHT / height)
    across, down = int(_CROP_WIDTH / zoom), int(_CROP_HEIGHT / zoom)
    left, top = random.randint(0, width - across), random.randint(0, height - down)
    boxes = [box for box, _ in screen.lines + screen.controls] + screen.objects
    if boxes and (random.random() < 0.85 or not screen.all_lines):
        x, y, *_ = random.choice(boxes)
        left = int(np.clip(x - random.uniform(0, 0.9) * across, 0, width - across))
        top = int(np.clip(y - random.uniform(0, 0.9) * down, 0, height - down))
    window = np.s_[top : top + down, left : left + across]
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    pixels = cv2.resize(screen.pixels[window], (_CROP_WIDTH, _CROP_HEIGHT), interpolation=method)
    if random.random() < 0.4:
        gain = random.uniform(0.35, 1.1) * (-1 if screen.source == "app" and random.random() < 0.5 else 1)
        pixels = cv2.addWeighted(pixels, gain, pixels, 0, 128 * (1 - gain) + random.uniform(-20, 20))
        pixels = np.ascontiguousarray(pixels[..., random.sample(range(3), 3)])
    if random.random() < 0.08:
        data = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, random.randint(40, 90)))[1]
        pixels = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
    targets = _Targets(screen, window)
    if screen.source == "app":
        targets.add_blanks(pixels)
    for box in screen.objects:
        targets.add_object(_moved(box, left, top, zoom))
    for box, form in sorted(
        screen.controls, key=lambda each: (each[0][0] - each[0][2]) * (each[0][3] - each[0][1])
    ):
        targets.add_control(_moved(box, left, top, zoom), form)
    for box, _ in screen.lines:
        targets.add_line(_moved(box, left, top, zoom))
    return np.asarray(pixels, np.uint8), *targets.maps()


def _moved(box: Box, left: int, top: int, zoom: float) -> Box:
    return (box[0] - left) * zoom, (box[1] - top) * zoom, (box[2] - left) * zoom, (box[3] - top) * zoom


class _Targets:
    """What each map should hold for a crop, and how much each cell counts: nothing, if it is unlabelled."""

    def __init__(self, screen: Screen, window: tuple[slice, slice]) -> None:
        shape = FORM + 1, _CROP_HEIGHT // CELL, _CROP_WIDTH // CELL
        self._truth, self._weights = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        self._text = np.zeros((_CROP_HEIGHT, _CROP_WIDTH), np.float32)
        self._control = np.zeros_like(self._text)
        self._app = screen.source == "app"
        self._exact = _EXACTNESS[screen.source]
        self._weights[TEXT], self._weights[CONTROL] = screen.all_lines, screen.all_controls
        self._weights[SCENERY] = 0.1 * (screen.source != "game")
        if screen.scenery is not None:
            self._truth[SCENERY] = screen.scenery[window][::CELL, ::CELL]

    def add_blanks(self, pixels: cv2.typing.MatLike) -> None:
        """Count the places where nothing is drawn, since no label can be missing there."""
        spread = cv2.morphologyEx(
            cv2.extractChannel(pixels, 1), cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8)
        )
        blank = spread[2::CELL, 2::CELL] < 10
        self._weights[:SCENERY] = np.maximum(self._weights[:SCENERY], 0.7 * blank)

    def add_object(self, box: Box) -> None:
        cells = _within(box, CELL)
        self._truth[SCENERY][cells], self._weights[SCENERY][cells] = 1, 0.5
        self._weights[(TEXT, *cells)] = 1

    def add_control(self, box: Box, form: str | None) -> None:
        """Add a control. Larger ones come first, so that one inside another clears its own margin."""
        x1, y1, x2, y2 = box
        if x2 < 0 or y2 < 0 or x1 > _CROP_WIDTH or y1 > _CROP_HEIGHT or min(x2 - x1, y2 - y1) < 2:
            return
        margin = min(_MARGIN_SHARE * min(x2 - x1, y2 - y1), _WIDEST_MARGIN)
        core = x1 + margin, y1 + margin, x2 - margin, y2 - margin
        self._control[_within(box)], self._control[_within(core)] = 0, 1
        weight, cells = float(np.clip(60 / np.sqrt((x2 - x1) * (y2 - y1)), 0.6, 3)), _within(core, CELL)
        self._weights[CONTROL][_within(box, CELL)] = max(weight, 1)
        self._weights[CONTROL][cells] = 1.1 * weight
        if self._app and min(x2 - x1, y2 - y1) < 60:
            self._weights[(TEXT, *_within(box, CELL))] = 1
        self._truth[MARGIN][cells], self._weights[MARGIN][cells] = (
            np.log(margin / MARGIN_UNIT),
            weight * self._exact,
        )
        self._truth[FORM][cells], self._weights[FORM][cells] = (
            FORMS.index(form or "box"),
            weight * bool(form),
        )
        self._truth[SCENERY][cells], self._weights[SCENERY][cells] = 0, 0.1

    def add_line(self, box: Box) -> None:
        x1, y1, x2, y2 = box
        if x2 < 0 or y2 < 0 or x1 > _CROP_WIDTH or y1 > _CROP_HEIGHT or y2 - y1 < 2:
            return
        core = x1, y1 + (y2 - y1) / 4, x2, y2 - (y2 - y1) / 4
        self._text[_within(core)] = 1
        weight, cells = float(np.clip(60 / np.sqrt((x2 - x1) * (y2 - y1) + 1), 1, 4)), _within(core, CELL)
        self._weights[(TEXT, *_within(box, CELL))] = weight
        if x2 - x1 < 1.5 * (y2 - y1):  # A lone character is easily taken for an icon, and then lost.
            self._weights[(TEXT, *cells)] = _LONE_WEIGHT * weight
        self._truth[BODY][cells], self._weights[BODY][cells] = (
            np.log((y2 - y1) / BODY_UNIT),
            weight * self._exact,
        )

    def maps(self) -> tuple[Maps, Maps]:
        rows, columns = self._truth.shape[1:]
        halves = cv2.resize(self._text, (columns, 2 * rows), interpolation=cv2.INTER_AREA)
        self._truth[TEXT] = halves[0::2], halves[1::2]
        self._truth[CONTROL] = cv2.resize(self._control, (columns, rows), interpolation=cv2.INTER_AREA)
        return self._truth, self._weights


def _within(box: Box, stride: int = 1) -> tuple[slice, slice]:
    x1, y1, x2, y2 = (max(round(side / stride), 0) for side in box)
    return slice(y1, max(y2, y1 + (y2 > 0))), slice(x1, max(x2, x1 + (x2 > 0)))
