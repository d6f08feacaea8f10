"""Does a mark look like the symbol that a phrase names? Open icon fonts supply the shapes."""

import json
from functools import cache, cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from screengauge_reference.description import Phrase
from screengauge_reference.scene import Evidence, Scene
from screengauge_reference.vocabulary import lookup, phrases
from screengauge_reference.weights import IconFont

Features = NDArray[np.float32]

_SIDE, _CELLS = 32, 6
_INSETS = (-0.08, 0.05, 0.15)
"""A mark's box may be close round the symbol, or may be the button that the symbol sits on."""
_CHANCE_SIMILARITY = 0.15
_HANDED = ("left", "right", "undo", "redo", "forward", "play", "reply", "share")
_PLACE_WORDS = {"map", "table", "list", "window", "group", "border", "set", "view", "palette", "circle"}
"""The fonts have icons for these, but descriptions use them to say where a thing is."""


class SymbolShapes:
    def __init__(self, fonts: tuple[IconFont, ...]) -> None:
        self._fonts = [
            (ImageFont.truetype(font.outlines.path, 64), json.loads(font.names.read_bytes()))
            for font in fonts
        ]
        self._shapes = cache(self._describe_symbol)

    def named_by(self, phrase: Phrase) -> tuple[list[Features], float]:
        """Find the shapes that a phrase names, and the share of its informative words that name them."""
        names: list[str] = []
        used: set[str] = set(phrase.literal)
        for term in phrases(phrase.words):
            parts, name = set(term.split()), term.replace(" ", "-")
            found = list(lookup("symbols").get(term, []))
            if parts <= set(phrase.content) - _PLACE_WORDS:
                found += [
                    n for n in (name, name.removesuffix("s")) if any(n in names for _, names in self._fonts)
                ]
            if found and not parts & used:
                used |= parts
                names += found
        unexplained = len(set(phrase.content) - used)
        return [shape for name in dict.fromkeys(names) for shape in self._shapes(name)], 3 / (3 + unexplained)

    def describe(self, crops: list[cv2.typing.MatLike]) -> Features:
        """Embed crops as unit vectors, whitened so that what all symbols have in common counts for little."""
        mean, whitening = self._whitening
        features = (_outline_features(crops) - mean) @ whitening
        return np.asarray(features / np.linalg.norm(features, axis=1, keepdims=True))

    @cached_property
    def _whitening(self) -> tuple[Features, Features]:
        sample = _outline_features([self._draw(name)[0] for name in list(self._fonts[0][1])[::8]])
        variances, axes = np.linalg.eigh(np.cov(sample.T))
        return sample.mean(axis=0), (axes / np.sqrt(variances + 1.5 * variances.mean())).astype(np.float32)

    def _describe_symbol(self, name: str) -> Features:
        glyphs = self._draw(name)
        if not any(hand in name for hand in _HANDED):
            glyphs += [cv2.flip(glyph, 1) for glyph in glyphs]
        return self.describe(glyphs)

    def _draw(self, name: str) -> list[cv2.typing.MatLike]:
        glyphs: list[cv2.typing.MatLike] = []
        for font, codes in self._fonts:
            if name in codes:
                canvas = Image.new("L", (128, 128))
                ImageDraw.Draw(canvas).text((64, 64), chr(int(codes[name], 16)), 255, font, anchor="mm")
                glyphs.append(np.pad(np.asarray(canvas.crop(canvas.getbbox())), 4))
        return glyphs


class Symbols:
    def __init__(self, scene: Scene, shapes: SymbolShapes) -> None:
        self._scene, self._shapes = scene, shapes
        self._eligible = scene.wordless & ~scene.has_role("cell") & (scene.aspect < 2.5)

    def evidence(self, phrase: Phrase) -> Evidence:
        similarity = np.zeros(len(self._eligible))
        shapes, share = self._shapes.named_by(phrase) if self._eligible.any() else ([], 0.0)
        if shapes:
            similarity[self._eligible] = (self._features @ np.array(shapes).T).max(axis=(1, 2))
        return {"symbol": np.maximum(similarity - _CHANCE_SIMILARITY, 0) * share**0.5}

    @cached_property
    def _features(self) -> Features:
        crops: list[cv2.typing.MatLike] = []
        for box in self._scene.outlines[self._eligible]:
            for inset in _INSETS:
                margin = (box[2:] - box[:2]) * inset
                x1, y1, x2, y2 = np.r_[box[:2] + margin, box[2:] - margin + 1].clip(0).astype(int)
                crops.append(self._scene.pixels[y1:y2, x1:x2])
        return self._shapes.describe(crops).reshape(int(self._eligible.sum()), len(_INSETS), -1)


def _outline_features(crops: list[cv2.typing.MatLike]) -> Features:
    """Measure which way the outline runs in each cell of a grid, and how much of it there is."""
    squares = (cv2.resize(crop, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for crop in crops)
    stack = np.array([np.atleast_3d(cv2.GaussianBlur(square, (5, 5), 0.8)) for square in squares], np.float32)
    down, across = np.gradient(stack, axis=(1, 2))
    # Squaring doubles the angle: an outline counts the same whether the symbol is lighter or darker.
    doubled = ((across + 1j * down) ** 2).sum(axis=3)
    strength, turn = np.abs(doubled) ** 0.25, doubled / (np.abs(doubled) + 1e-6)
    directions = np.stack([part for wave in (turn, turn**2) for part in (wave.real, wave.imag)], axis=1)
    planes = np.concatenate([directions * strength[:, None], strength[:, None]], axis=1)
    offsets = (np.arange(_SIDE) + 0.5) * _CELLS / _SIDE - (np.arange(_CELLS)[:, None] + 0.5)
    pooling = np.exp(-2 * offsets**2).astype(np.float32)
    cells = pooling @ planes @ pooling.T
    cells -= cells.mean(axis=(2, 3), keepdims=True) * np.array([0.5] * 4 + [1], np.float32)[:, None, None]
    flat = cells.reshape(len(stack), -1)
    return np.asarray(flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-6), np.float32)
