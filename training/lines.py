"""Batches of single lines for the reader: drawn ones, and real ones cut from labelled screens."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge_reference.marking import LINE_MARGIN_SHARE
from screengauge_reference.small_reader import HEIGHT, OTHER, normalised
from training.icons import Icons
from training.labelled import Box, Screen
from training.networks import STEP_COLUMNS
from training.phrases import WIDE_SCRIPTS, Phrases
from training.typefaces import Ink, Typefaces

CHARACTERS = "".join(map(chr, range(32, 127))) + "’‘“”–—·•×©°£€»›" + OTHER
_CODES = {character: code for code, character in enumerate(CHARACTERS, 1)}
_LONGEST, _WIDTH_STEP, _BATCH_COLUMNS = 22, 32, 8192
_WIDEST, _REAL_SHARE = 384, 0.06

_CORE_SHARE = 0.6
"""The part of a character's width, about its middle, at which the reader is to give it."""
UNKNOWN_STEP = -100
"""In place of a step's code, where no one knows which character lies there."""

Grey = NDArray[np.float32]


class Line(NamedTuple):
    pixels: Grey
    text: str
    edges: NDArray[np.float64] | None
    """The columns between its characters, where they are known."""


class Batch(NamedTuple):
    pixels: Grey
    """Lines of like width, each padded with zeros."""
    texts: list[list[int]]
    """Each line's codes."""
    steps: NDArray[np.int64]
    """The code at each of the reader's steps."""


class Lines:
    def __init__(self, art: Path, screens: list[Screen], random: Random) -> None:
        self._random, self._noise = random, np.random.default_rng(random.getrandbits(32))
        self._phrases, self._faces, self._icons = (
            Phrases(art, random),
            Typefaces(art, random),
            Icons(art, random),
        )
        self._grounds = [_grey(screen.pixels) for screen in screens if screen.source == "game"]
        # The games' lines are left out, so that they can show how it reads fonts that it has not seen.
        real: dict[str, list[tuple[Grey, Box]]] = defaultdict(list)
        for screen in screens:
            for box, text in screen.lines if screen.source == "app" else ():
                if box[3] - box[1] > 5 and (box[2] - box[0]) / (box[3] - box[1]) < 20:
                    real[text].append(_cut(screen.pixels, box))
        self._real = list(real.items())

    def batches(self) -> Iterator[Batch]:
        waiting: dict[int, list[Line]] = defaultdict(list)
        while True:
            line = self._real_line() if self._real and self._random.random() < _REAL_SHARE else self._drawn()
            width = -(-line.pixels.shape[1] // _WIDTH_STEP) * _WIDTH_STEP
            if width > _WIDEST:
                continue
            waiting[width].append(line)
            if len(waiting[width]) * width >= _BATCH_COLUMNS:
                yield _batch(waiting.pop(width), width)

    def _real_line(self) -> Line:
        text, cuts = self._random.choice(self._real)
        return self._shown(*self._random.choice(cuts), text, None, jitter=0.6)

    def _drawn(self) -> Line:
        random = self._random
        if random.random() < 0.04:
            return self._not_text()
        ink, text = self._ink()
        alpha = ink.alpha.astype(np.float32) / 255
        if random.random() < 0.5:
            alpha **= random.uniform(0.55, 1.4)
        if random.random() < 0.2:  # Subpixel smoothing, seen in grey.
            alpha = np.asarray(cv2.filter2D(alpha, -1, np.array([[0.15, 0.7, 0.15]])), np.float32)
        alpha = self._restyled(alpha, ink)
        self._underline(alpha, ink)
        ground = self._ground(alpha.shape)
        tone = random.uniform(0, 255)
        while abs(tone - ground.mean()) < 25 + 2.5 * min(ground.std(), 30):
            tone = random.uniform(0, 255)
        if random.random() < 0.22:
            tone = random.uniform(130, 255) if random.random() < 0.85 else random.uniform(0, 50)
            ground += ((10 if tone > 128 else 240) - ground) * self._halo(alpha, ink.body)
        fill = tone + (
            np.linspace(-1, 1, len(alpha))[:, None] * random.uniform(-70, 70) if random.random() < 0.06 else 0
        )
        pixels = (ground + (fill - ground) * alpha).astype(np.float32)
        box = ink.margin, ink.top, alpha.shape[1] - ink.margin, ink.top + ink.body
        self._neighbours(pixels, alpha, box, tone)
        if random.random() < 0.06:
            pixels, box = self._with_icon(pixels, box, tone)
        if random.random() < 0.08:
            pixels = np.asarray(
                cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.02, 0.05) * ink.body), np.float32
            )
        if random.random() < 0.06:  # A textured fill or ground.
            pixels += self._noise.normal(
                0, random.uniform(0.03, 0.12) * abs(tone - ground.mean()), pixels.shape
            )
        if random.random() < 0.05:
            quality = cv2.IMWRITE_JPEG_QUALITY, random.randint(40, 90)
            data = cv2.imencode(".jpg", pixels.clip(0, 255).astype(np.uint8), quality)[1]
            pixels = np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE), np.float32)
        # An icon moves the text to the right.
        return self._shown(pixels, box, text, ink.edges + pixels.shape[1] - alpha.shape[1])

    def _ink(self) -> tuple[Ink, str]:
        random, chance = self._random, self._random.random()
        face, text = self._faces.any(), self._phrases.accented() if chance < 0.07 else self._phrases.line()
        if chance > 0.965:
            script, text = self._phrases.foreign()
            if script in WIDE_SCRIPTS:
                face = self._faces.wide
            elif not face.has(text):
                face = random.choice(self._faces.alphabets)
        start = random.randint(0, max(len(text) - _LONGEST, 0))
        text = text[start : start + _LONGEST].strip()
        if not text or not face.has(text):
            return self._ink()
        size = random.randint(10, 17) if random.random() < 0.75 else random.randint(9, 36)
        style = random.choices(("smooth", "hinted", "pixel"), (5.5, 4, 0.7))[0]
        spacing = random.choice((0, 0, 0, random.uniform(-0.04, 0.02), random.uniform(0, 0.14)))
        stretch = random.uniform(0.88, 1.15) if random.random() < 0.8 else random.uniform(0.75, 1.5)
        return face.ink(text, size, style, spacing, stretch), text

    def _restyled(self, alpha: Grey, ink: Ink) -> Grey:
        """Sometimes embolden or slant the line, as a program does with a font that has no such face."""
        random = self._random
        if random.random() < 0.08:
            alpha = np.maximum(alpha, random.uniform(0.5, 1) * np.roll(alpha, 1, 1))
        if random.random() < 0.04:
            slant = random.uniform(0.1, 0.28)
            shear = np.array([[1, -slant, slant * (ink.top + ink.body / 2)], [0, 1, 0]])
            alpha = np.asarray(cv2.warpAffine(alpha, shear, alpha.shape[::-1]), np.float32)
        return alpha

    def _underline(self, alpha: Grey, ink: Ink) -> None:
        """Sometimes underline the line, as a link is, or one letter, as a mnemonic is."""
        if (chance := self._random.random()) < 0.1:
            left, right = ink.margin, alpha.shape[1] - ink.margin
            if chance < 0.04:
                left = self._random.choice((left, self._random.uniform(left, right - 0.5 * ink.body)))
                right = left + 0.55 * ink.body
            row = round(ink.top + self._random.uniform(0.84, 0.96) * ink.body)
            alpha[row : row + max(1, round(ink.body / 16)), round(left) : round(right)] = 1

    def _ground(self, shape: tuple[int, ...]) -> Grey:
        random = self._random
        tone = random.choice((255, 245, 30, random.uniform(0, 255), random.uniform(0, 255)))
        frame = random.choice(self._grounds)
        if random.random() < 0.7 or shape[1] >= frame.shape[1]:
            return np.full(shape, tone, np.float32)
        top, left = (random.randrange(whole - part) for whole, part in zip(frame.shape, shape, strict=True))
        patch = frame[top : top + shape[0], left : left + shape[1]][::-1]
        # It is upside down and faint, since it may hold text of its own.
        return np.asarray(tone + (patch - patch.mean()) * min(1, random.uniform(4, 26) / (patch.std() + 1)))

    def _halo(self, alpha: Grey, body: float) -> Grey:
        """Make an outline or a shadow."""
        reach = max(1, round(self._random.uniform(0.03, 0.11) * body))
        if self._random.random() < 0.5:
            return np.roll(alpha, (reach, reach), (0, 1))
        return np.asarray(
            cv2.dilate(alpha, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2))
        )

    def _neighbours(self, pixels: Grey, alpha: Grey, box: Box, tone: float) -> None:
        """Sometimes add the edges of the next lines, or of a frame."""
        random, body = self._random, box[3] - box[1]
        if random.random() < 0.2:
            pitch, across = round(random.uniform(1.1, 1.4) * body), random.randrange(alpha.shape[1])
            other = np.roll(alpha, across, 1)
            pixels[pitch:] += (tone - pixels[pitch:]) * other[:-pitch]
            pixels[:-pitch] += (tone - pixels[:-pitch]) * other[pitch:, ::-1]
        if random.random() < 0.2:
            x1, y1, x2, y2 = (
                side + way * random.uniform(0.08, 0.6) * body
                for side, way in zip(box, (-2, -1, 2, 1), strict=True)
            )
            cv2.rectangle(pixels, (round(x1), round(y1)), (round(x2), round(y2)), random.uniform(0, 255))

    def _with_icon(self, pixels: Grey, box: Box, tone: float) -> tuple[Grey, Box]:
        """Put an icon before the line and within its box, where it is to be passed over."""
        size = round(self._random.uniform(0.9, 1.25) * (box[3] - box[1]))
        icon = (
            self._icons.picture(size)
            if self._random.random() < 0.4
            else self._icons.flat(size, (round(tone),) * 3)
        )
        pixels = np.pad(pixels, [(0, 0), (size + 3, 0)], "edge")
        place = pixels[max(round((box[1] + box[3] - size) / 2), 0) :][:size, 3 : size + 3]
        place += ((_grey(icon[..., :3]) - place) * icon[..., 3] / 255).astype(np.float32)
        return pixels, (3, box[1], box[2] + size + 3, box[3])

    def _not_text(self) -> Line:
        size = self._random.randint(12, 32)
        icon = self._icons.picture(size) if self._random.random() < 0.4 else self._icons.flat(size, (0, 0, 0))
        ground, alpha = self._ground((size, size)), icon[..., 3] / 255
        pixels = (ground + (_grey(icon[..., :3]) - ground) * alpha).astype(np.float32)
        pixels = np.pad(pixels, size // 2, "edge")
        return self._shown(pixels, (size / 2, size / 2, 1.5 * size, 1.5 * size), "", np.zeros(1))

    def _shown(
        self, pixels: Grey, box: Box, text: str, edges: NDArray[np.float64] | None, jitter: float = 1
    ) -> Line:
        """Cut out a line as the agent does, with a marking network's errors."""
        gauss, body = self._random.gauss, box[3] - box[1]
        middle = (box[1] + box[3]) / 2 + gauss(0, 0.05 * jitter) * body
        height = body * (1 + 2 * LINE_MARGIN_SHARE) * np.exp(gauss(0, 0.1 * jitter))
        left, right = (box[i] + way * self._random.uniform(0.1, 0.55) * body for i, way in ((0, -1), (2, 1)))
        x1, x2, y1, y2 = (
            max(round(side), 0) for side in (left, right, middle - height / 2, middle + height / 2)
        )
        cut = pixels[y1 : max(y2, y1 + 2), x1 : max(x2, x1 + 2)]
        line = normalised(cut)
        return Line(line, text, None if edges is None else (edges - x1) * line.shape[1] / cut.shape[1])


def _batch(lines: list[Line], width: int) -> Batch:
    pixels = np.zeros((len(lines), 1, HEIGHT, width), np.float32)
    steps = np.zeros((len(lines), width // STEP_COLUMNS), np.int64)
    for i, line in enumerate(lines):
        pixels[i, 0, :, : line.pixels.shape[1]] = line.pixels
        _align(line, steps[i])
    return Batch(pixels, [_encoded(line.text) for line in lines], steps)


def _align(line: Line, steps: NDArray[np.int64]) -> None:
    """Write each character's code at the steps of its core, with a blank between two that are the same."""
    codes = _encoded(line.text)
    if line.edges is None or len(codes) != len(line.edges) - 1:
        steps[:] = UNKNOWN_STEP
        return
    for code, (left, right) in zip(codes, pairwise((line.edges / STEP_COLUMNS).tolist()), strict=True):
        middle, reach = (left + right) / 2, max(_CORE_SHARE * (right - left), 1) / 2
        start, stop = (min(max(round(side), 0), len(steps)) for side in (middle - reach, middle + reach))
        if start and steps[start - 1] == code:
            steps[start - 1] = 0
        steps[start:stop] = code


def _grey(pixels: NDArray[np.uint8]) -> Grey:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.float32)


def _cut(pixels: NDArray[np.uint8], box: Box) -> tuple[Grey, Box]:
    reach = box[3] - box[1]
    left, top = max(round(box[0] - reach), 0), max(round(box[1] - reach), 0)
    cut = _grey(pixels[top : round(box[3] + reach), left : round(box[2] + reach)])
    return cut, (box[0] - left, box[1] - top, box[2] - left, box[3] - top)


def _encoded(text: str) -> list[int]:
    plain = " ".join(unicodedata.normalize("NFKC", text).split())
    return [_CODES.get(character, _CODES[OTHER]) for character in plain]
