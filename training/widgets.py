"""Widgets, drawn on a screen in a random theme, each with its labels."""

import colorsys
from collections.abc import Callable
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from training.icons import Colour, Icons
from training.labelled import Box, Screen
from training.phrases import WIDE_SCRIPTS, Phrases
from training.typefaces import Ink, Typefaces

_STROKES = (
    [[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]],
    [[(-1, 0), (1, 0)], [(0, -1), (0, 1)]],
    [[(-0.5, -1), (0.5, 0), (-0.5, 1)]],
    [[(0.5, -1), (-0.5, 0), (0.5, 1)]],
)


class Widget(NamedTuple):
    width: float
    draw: Callable[[float, float], None]
    """Takes its left edge and its middle."""


class Supplies(NamedTuple):
    random: Random
    phrases: Phrases
    faces: Typefaces
    icons: Icons


def mixed(one: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(one, other, strict=True))
    return red, green, blue


def random_colour(random: Random, lightness: float, saturation: float) -> Colour:
    hue = random.choice((random.random(), random.uniform(0.55, 0.63)))
    red, green, blue = (round(255 * each) for each in colorsys.hls_to_rgb(hue, lightness, saturation))
    return red, green, blue


class Widgets:
    """A theme, and the widgets in it. A ``game`` has bolder colours, any font, and outlined text."""

    def __init__(self, screen: Screen, supplies: Supplies, size: int, game: bool) -> None:
        self.screen, self.size, self.game = screen, size, game
        self.random, self.phrases, faces, self._icons = supplies
        random, self._faces = self.random, faces
        self._face = faces.any() if game else faces.interface()
        self._style = random.choices(("smooth", "hinted", "pixel"), (5, 4, 2 if game else 0.3))[0]
        dark = random.random() < (0.7 if game else 0.3)
        lightness = (
            random.uniform(0.03, 0.35)
            if dark
            else random.choice((1, random.uniform(0.85, 1), random.uniform(0.6, 1)))
        )
        self.paper = random_colour(random, lightness, random.random() * random.choice((0, 0.2, 0.8)))
        self.ink = random_colour(
            random, random.uniform(0.75, 1) if dark else random.uniform(0, 0.3), game * random.random()
        )
        self.accent = random_colour(
            random, random.uniform(0.55, 0.75) if dark else random.uniform(0.3, 0.5), random.uniform(0.4, 1)
        )
        self.border = mixed(self.paper, self.ink, random.uniform(0.08, 0.5))
        self.height = round(size * random.uniform(1.45, 2.6))
        self._pad = size * random.uniform(0.4, 1.3)
        self._radius = random.choice((0, 0, 0.15, 0.3, 0.4, 1.2)) * size
        self._thickness = max(1, round(size / random.choice((16, 16, 16, 7 if game else 16))))
        self._shading, self._flat_icons = random.choice((0, 0, 0.06, 0.25 * game)), random.random() < 0.6
        self._outlined, self._foreign = game and random.random() < 0.5, random.random() < 0.06

    def paste(self, colour: Colour | NDArray[np.uint8], alpha: NDArray[np.uint8], x: float, y: float) -> None:
        left, top = round(x), round(y)
        place = self.screen.pixels[
            max(top, 0) : max(top + len(alpha), 0), max(left, 0) : max(left + alpha.shape[1], 0)
        ]
        if place.size:
            part = np.s_[
                max(-top, 0) : max(-top, 0) + len(place), max(-left, 0) : max(-left, 0) + place.shape[1]
            ]
            paint = (
                colour[part]
                if isinstance(colour, np.ndarray)
                else cv2.add(np.zeros_like(place), (*colour, 0))
            )
            share = alpha[part] * np.float32(1 / 255)
            place[:] = cv2.blendLinear(paint, place, share, 1 - share)

    def plate(self, box: Box, fill: Colour | None, border: Colour | None = None, radius: float = 0) -> None:
        x1, y1, x2, y2 = map(round, box)
        r, pixels = int(min(radius, (x2 - x1) / 2, (y2 - y1) / 2)), self.screen.pixels
        corners = ((x2 - r, y2 - r), (x1 + r, y2 - r), (x1 + r, y1 + r), (x2 - r, y1 + r))
        outline = np.vstack(
            [cv2.ellipse2Poly(at, (r, r), 0, 90 * i, 90 * i + 90, 15) for i, at in enumerate(corners)]
        )
        smooth = cv2.LINE_AA if r and self._style != "hinted" else cv2.LINE_8
        if fill:
            cv2.fillConvexPoly(pixels, outline, fill, smooth)
        if border:
            cv2.polylines(pixels, [outline], True, border, self._thickness, smooth)

    def control(
        self, inner: Widget, form: str, pad: float = 0, height: float = 0, width: float = 0
    ) -> Widget:
        """Label a widget as a control, with room round it."""
        whole, half = max(inner.width + 2 * pad, width), (height or self.size * 1.2) / 2

        def draw(x: float, y: float) -> None:
            inner.draw(x + pad, y)
            self.screen.controls.append(((x, y - half, x + whole, y + half), form))

        return Widget(whole, draw)

    def row(self, *widgets: Widget, gap: float = 0.45) -> Widget:
        def draw(x: float, y: float) -> None:
            for widget in widgets:
                widget.draw(x, y)
                x += widget.width + gap * self.size

        return Widget(sum(widget.width for widget in widgets) + gap * self.size * (len(widgets) - 1), draw)

    def text(
        self, text: str = "", colour: Colour | None = None, scale: float = 1, underline: bool = False
    ) -> Widget:
        text, face = text or self.phrases.caption(2), self._face
        if self._foreign:
            script, text = self.phrases.foreign()
            face = self._faces.wide if script in WIDE_SCRIPTS else self._faces.alphabets[0]
        if not face.has(text):
            text = self.phrases.word()
        ink = face.ink(text, round(self.size * scale), self._style)
        width = ink.alpha.shape[1] - 2 * ink.margin
        if underline:
            ink.alpha[round(ink.top + 0.9 * ink.body), round(ink.margin) : round(ink.margin + width)] = 255

        def draw(x: float, y: float) -> None:
            left, top = round(x - ink.margin), round(y - ink.top - ink.body / 2)
            if self._outlined:
                self.paste(mixed(self.paper, (0, 0, 0), 0.7 * (sum(self.ink) > 380)), _spread(ink), left, top)
            self.paste(colour or self.ink, ink.alpha, left, top)
            self.screen.lines.append(((x, top + ink.top, x + width, top + ink.top + ink.body), text))

        return Widget(width, draw)

    def faint(self) -> Colour:
        """Choose the ink, or now and then the paler one of a thing that is disabled."""
        return mixed(self.ink, self.paper, self.random.choice((0, 0, 0, self.random.uniform(0.2, 0.7))))

    def picture(self, scale: float = 1.2, colour: Colour | None = None) -> Widget:
        side = max(round(self.size * scale), 8)
        if self.random.random() < 0.08:
            return self._strokes(side, colour or self.faint())
        icon = (
            self._icons.flat(side, colour or self.faint()) if self._flat_icons else self._icons.picture(side)
        )
        colours, alpha = (
            np.ascontiguousarray(icon[..., :3]),
            icon[..., 3] // self.random.choice((1,) * 9 + (2,)),
        )
        return Widget(side, lambda x, y: self.paste(colours, alpha, x, y - side / 2))

    def _strokes(self, side: int, colour: Colour) -> Widget:
        """Make a cross, a plus or a chevron of thin lines."""
        strokes = np.array(self.random.choice(_STROKES)) * side * self.random.uniform(0.25, 0.42)

        def draw(x: float, y: float) -> None:
            points = (strokes + np.array([x + side / 2, y])).round().astype(np.int32)
            cv2.polylines(self.screen.pixels, list(points), False, colour, self._thickness, cv2.LINE_AA)

        return Widget(side, draw)

    def arrow(self) -> Widget:
        half, turn, solid = (
            self.size * self.random.uniform(0.22, 0.36),
            self.random.random(),
            self.random.random() < 0.6,
        )
        shape = np.array([[-1, -0.5], [0, 0.5], [1, -0.5]])[:, :: 1 if turn < 0.7 else -1] * half

        def draw(x: float, y: float) -> None:
            points = (shape + np.array([x + half, y])).round().astype(np.int32)
            if solid:
                cv2.fillConvexPoly(self.screen.pixels, points, self.ink, cv2.LINE_AA)
            else:
                cv2.polylines(self.screen.pixels, [points], False, self.ink, self._thickness, cv2.LINE_AA)

        return Widget(2 * half, draw)

    def framed(
        self, inner: Widget, fill: Colour, width: float, height: float, centred: bool = True
    ) -> Widget:
        bordered = (
            self.random.random() < 0.5 or max(abs(a - b) for a, b in zip(fill, self.paper, strict=True)) < 14
        )

        def draw(x: float, y: float) -> None:
            box = x, y - height / 2, x + width, y + height / 2
            self.plate(box, fill, self.border if bordered else None, self._radius)
            if self._shading and self._radius < height / 4:
                self.plate((x + 2, y, box[2] - 2, box[3] - 2), mixed(fill, (0, 0, 0), self._shading))
            inner.draw(x + ((width - inner.width) / 2 if centred else self._pad / 2), y)
            self.screen.controls.append((box, "box"))

        return Widget(width, draw)

    def button(self, width: float = 0) -> Widget:
        random = self.random
        fill, ink = mixed(self.paper, self.ink, random.uniform(0, 0.22)), self.faint()
        if random.random() < 0.25:
            fill, ink = self.accent, self.paper
        inner = self.text(self.phrases.number() if random.random() < 0.1 else "", ink)
        if (chance := random.random()) < 0.3:
            inner = (
                self.row(self.picture(colour=ink), inner) if chance < 0.2 else self.row(inner, self.arrow())
            )
        return self.framed(inner, fill, max(inner.width + 2 * self._pad, width), self.height)

    def key(self, framed: bool) -> Widget:
        """Make a square control with a short caption, as in a keypad, a calendar or a list of pages."""
        inner = self.text(self.phrases.short())
        side = max(self.height, inner.width + self.size * (0.5 if framed else 1.3))
        if framed:
            return self.framed(inner, mixed(self.paper, self.ink, 0.1), side, self.height)
        return self.control(inner, "item", (side - inner.width) / 2, self.height)

    def badge(self) -> Widget:
        """Make a small count or tag on a plate, which takes no click."""
        text = self.phrases.short() if self.random.random() < 0.7 else self.phrases.caption(1)
        inner, half = self.text(text, self.paper, max(0.8, 9 / self.size)), 0.62 * self.size
        width = max(inner.width + 0.7 * self.size, 2 * half)

        def draw(x: float, y: float) -> None:
            self.plate((x, y - half, x + width, y + half), self.accent, None, self.random.choice((3, half)))
            inner.draw(x + (width - inner.width) / 2, y)

        return Widget(width, draw)

    def slot(self, scale: float) -> Widget:
        """Make a picture in a frame, with a count in its corner, as in a game's inventory."""
        button, count = self.icon_button(scale, framed=True), self.text(self.phrases.short())

        def draw(x: float, y: float) -> None:
            button.draw(x, y)
            if count.width < button.width - 4:
                count.draw(x + button.width - count.width - 2, y + (button.width - self.size) / 2 - 1)

        return Widget(button.width, draw)

    def icon_button(self, scale: float = 1.2, framed: bool = False) -> Widget:
        icon = self.picture(scale)
        side = max(self.height * self.random.uniform(0.9, 1), icon.width + 3)
        if framed:
            return self.framed(icon, mixed(self.paper, self.ink, 0.12), side, side)
        return self.control(icon, "icon", (side - icon.width) / 2, side)

    def tile(self, scale: float) -> Widget:
        """Make a card with a picture above its caption."""
        icon, caption = self.picture(scale), self.text(self.phrases.caption(1))
        width = max(icon.width, caption.width)

        def draw(x: float, y: float) -> None:
            icon.draw(x + (width - icon.width) / 2, y - 0.7 * self.size)
            caption.draw(x + (width - caption.width) / 2, y + icon.width / 2 + 0.2 * self.size)

        return self.framed(Widget(width, draw), self.paper, width + self.size, icon.width + 2.4 * self.size)

    def text_area(self, box: Box) -> None:
        x1, y1, x2, _ = box
        self.plate(box, self._field_colour(), self.border, min(self._radius, 6))
        if self.random.random() < 0.6 and (first := self.text(colour=self.faint())).width + 12 < x2 - x1:
            first.draw(x1 + 6, y1 + self.size)
        self.screen.controls.append((box, "box"))

    def _field_colour(self) -> Colour:
        return mixed(self.paper, (255,) * 3 if sum(self.paper) > 380 else (0, 0, 0), self.random.random())

    def field(self, width: float) -> Widget:
        random = self.random
        empty = Widget(0, lambda x, y: None)
        inner = random.choice(
            (lambda: empty, lambda: self.text(colour=self.faint()), lambda: self.text(self.phrases.number()))
        )()
        width = max(width, inner.width + 2 * self._pad + self.size)
        if random.random() < 0.45:
            end = self.arrow() if random.random() < 0.8 else self.picture(1)
            inner = self.row(inner, end, gap=(width - inner.width - end.width - self._pad) / self.size)
        return self.framed(inner, self._field_colour(), width, self.height, centred=False)

    def checkbox(self) -> Widget:
        random = self.random
        side, on, kind = (
            self.size * random.uniform(0.85, 1.35),
            random.random() < 0.5,
            random.choices(range(3), (6, 3, 1))[0],
        )
        width, filled = side * (1.9 if kind == 2 else 1), on and random.random() < 0.6
        ink = self.paper if filled else self.ink

        def draw(x: float, y: float) -> None:
            box = x, y - side / 2, x + width, y + side / 2
            border = mixed(self.border, self.ink, 0.3)
            self.plate(
                box, self.accent if filled else self.paper, border, side if kind else min(self._radius, 2)
            )
            if kind == 2 or (kind and on):
                centre = round(x + (width - side / 2 if on else side / 2)), round(y)
                cv2.circle(self.screen.pixels, centre, round(side * 0.28), ink, -1, cv2.LINE_AA)
            elif on:
                tick = (
                    (np.array([[0.22, 0], [0.42, 0.22], [0.8, -0.25]]) * side + (x, y))
                    .round()
                    .astype(np.int32)
                )
                cv2.polylines(self.screen.pixels, [tick], False, ink, 2, cv2.LINE_AA)
            self.screen.controls.append((box, "checkbox"))

        return Widget(width, draw)

    def slider(self, width: float) -> Widget:
        share, knob, rail = self.random.random(), self.size * 0.55, self.size * self.random.uniform(0.08, 0.4)

        def draw(x: float, y: float) -> None:
            at = x + knob + share * (width - 2 * knob)
            self.plate((x, y - rail, x + width, y + rail), self.border)
            self.plate((x, y - rail, at, y + rail), self.accent)
            self.plate((at - knob, y - knob, at + knob, y + knob), self.paper, self.ink, self._radius * 2)

        return self.control(Widget(width, draw), "box", height=2.4 * knob)

    def link(self, text: str = "") -> Widget:
        return self.control(self.text(text, self.accent, underline=self.random.random() < 0.4), "item")


def _spread(ink: Ink) -> NDArray[np.uint8]:
    reach = max(1, round(ink.body / 16))
    return np.asarray(cv2.dilate(ink.alpha, np.ones((2 * reach + 1,) * 2, np.uint8)), np.uint8)
