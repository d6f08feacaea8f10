"""Text as ink, set from cached glyphs, so that a line costs little to draw.

A line's *body* is 1 / 0.72 of its capitals' height, with the baseline 0.78 of the way down. The marking
network gives that box, whatever letters the line has, and the reader is shown it with a margin.
"""

import re
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from numpy.typing import NDArray
from PIL import ImageFont

from training.art import DISPLAY_FONTS, INTERFACE_FONTS, files

CAPITAL_SHARE, BASELINE_SHARE = 0.72, 0.78
_MASTER_SIZE, _LARGEST_HINTED = 40, 20
_UNUSUAL = re.compile(
    r"Thin|Hairline|Extra-?Light|Ultra|Math|Smallcaps|Initials|Biolinum_K|Libertine_I|SC\d|Noto(Sans|Serif)[A-Z](?!ono)",
    re.I,
)
_BITMAPS = (
    "[5-9]x*-ISO8859-1.*",
    "10x20-ISO8859-1.*",
    "helv[RB]1[0248]-ISO8859-1.*",
    "helv[RB]08-ISO8859-1.*",
)


class Ink(NamedTuple):
    alpha: NDArray[np.uint8]
    top: float
    """Of the body, in ``alpha``."""
    body: float
    margin: float
    """The empty columns at each end."""
    edges: NDArray[np.float64]
    """The column at which each character begins, and that at which the last ends."""


class Typeface:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._bitmap = path.suffix == ".gz"
        self._font, self._glyph = cache(self._load), cache(self._render)
        self._codes = cache(lambda: set(range(32, 256) if self._bitmap else TTFont(path).getBestCmap()))

    def has(self, text: str) -> bool:
        return self._codes().issuperset(map(ord, text))

    def _load(self, size: int) -> tuple[ImageFont.FreeTypeFont, float]:
        """Load the font at a size, or a bitmap font at its own. Also give its body's height."""
        for tried in range(5, 30) if self._bitmap else [size]:
            try:
                font = ImageFont.truetype(self.path, tried, layout_engine=ImageFont.Layout.BASIC)
            except OSError:
                continue
            if not self.has("H"):
                return font, size
            _, top, _, bottom = font.getmask("H").getbbox()
            return font, (bottom - top) / CAPITAL_SHARE
        raise OSError(f"{self.path} cannot be loaded")

    def _render(self, character: str, size: int, mode: str) -> tuple[NDArray[np.uint8], int, int, float]:
        font, _ = self._font(size)
        mask, (left, top) = font.getmask2(character, mode, anchor="ls")
        alpha = np.frombuffer(bytes(mask), np.uint8).reshape(mask.size[::-1])
        return alpha, left, top, font.getlength(character, mode)

    def ink(self, text: str, size: int, style: str = "smooth", spacing: float = 0, stretch: float = 1) -> Ink:
        """Set a line in the style "smooth", "hinted" or "pixel". ``spacing`` is in shares of the size."""
        if self._bitmap:
            drawn, scale, stretch = 0, max(1, round(size / 14)), 1
        elif style == "pixel":
            scale, stretch = size // _LARGEST_HINTED + 1, 1
            drawn = min(max(size // scale, 11), 16)
        elif style == "hinted" and size <= _LARGEST_HINTED:
            drawn, scale, stretch = max(size, 10), 1, 1
        else:
            drawn, scale, style = _MASTER_SIZE, size / _MASTER_SIZE, "smooth"
        body = self._font(drawn)[1]
        glyphs = [self._glyph(character, drawn, "1" if style == "pixel" else "L") for character in text]
        gap = spacing * body if drawn == _MASTER_SIZE else int(spacing * body)
        margin, baseline = round(0.4 * body), round(1.3 * body)
        width = round(sum(glyph[3] + gap for glyph in glyphs) - gap) + 2 * margin
        alpha, x = np.zeros((round(1.8 * body), width), np.uint8), float(margin)
        edges = [x]
        for mask, left, top, advance in glyphs:
            row, column = max(baseline + top, 0), max(round(x) + left, 0)
            place = alpha[row : row + mask.shape[0], column : column + mask.shape[1]]
            np.maximum(place, mask[: place.shape[0], : place.shape[1]], out=place)
            x += advance + gap
            edges.append(x)
        shape = max(round(width * scale * stretch), 2), max(round(len(alpha) * scale), 2)
        down, across = shape[1] / len(alpha), shape[0] / width
        blocky = self._bitmap or style == "pixel"
        method = cv2.INTER_NEAREST if blocky else cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        alpha = np.asarray(cv2.resize(alpha, shape, interpolation=method), np.uint8)
        body_top = (baseline - BASELINE_SHARE * body) * down
        return Ink(alpha, body_top, body * down, margin * across, (np.array(edges) - gap / 2) * across)


class Typefaces:
    def __init__(self, art: Path, random: Random) -> None:
        self._random = random
        self._interface = [_family(art / f"fonts-{name}") for name in INTERFACE_FONTS]
        self._display = [_family(art / f"fonts-{name}") for name in DISPLAY_FONTS]
        self._bitmaps = [
            Typeface(path)
            for name in ("xfonts-base", "xfonts-75dpi")
            for path in files(art / name, *_BITMAPS)
        ]
        self.wide = Typeface(files(art / "fonts-droid-fallback", "DroidSansFallbackFull.ttf")[0])
        self.alphabets = [Typeface(path) for path in files(art / "fonts-dejavu-core", "DejaVuSans*.ttf")]

    def interface(self) -> Typeface:
        """Choose a face such as programs and web pages use: mostly regular, and the first families most."""
        random = self._random
        family = random.choice(self._interface + self._interface[:2] * 2)
        upright = [face for face in family if not re.search("Italic|Oblique|Serif", face.path.name)]
        regular = [
            face for face in upright if not re.search("Bold|Black|Heavy|Light|Cond|Narrow", face.path.name)
        ]
        return random.choice(random.choices((regular, upright, family), (5, 3, 2))[0] or family)

    def any(self) -> Typeface:
        random = self._random
        if (chance := random.random()) < 0.5:
            return self.interface()
        return random.choice(self._bitmaps if chance < 0.58 else random.choice(self._display))


def _family(folder: Path) -> list[Typeface]:
    paths = [path for path in files(folder, "*.ttf", "*.otf") if not _UNUSUAL.search(path.name)]
    if folder.name == "fonts-noto-core":
        paths = files(folder, "NotoSans-*.ttf", "NotoSerif-*.ttf")
    return [Typeface(path) for path in paths]
