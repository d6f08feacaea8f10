"""What an app shows at one moment: its pixels, and what its own tree says that they are."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from screengauge.corpus.schema import Box, TextLabel

Pixels = NDArray[np.uint8]
"""Height by width by RGB."""


class Container(Struct, frozen=True):
    """Something named that holds a control, such as the "row" of "order 1042" or the "dialog" "Settings"."""

    role: str
    name: str
    box: Box | None = None


class Control(Struct, frozen=True):
    """Something that can be seen and clicked.

    Attributes:
        key: What tells it from the screen's other controls. It is the same in every view.
        role: As ARIA names it, such as "button" or "menuitem", or "object" for a thing in a game's world.
        box: The part of it that shows, in frame pixels.
        text: The words that are drawn on it. Never the value of a password field.
        label: The words that are drawn beside it, and that the app ties to it.
        name: What the app calls it without drawing it: an accessible name, a tooltip or a node's name.
        containers: What holds it, innermost first.
        opens: Whether a click only shows something more, as a menu's, a tab's or a link's does.
        link: The page that a click opens, if ``App.visit`` can go straight there.
        boxes: Its further parts, such as the rest of a link that wraps over lines.
    """

    key: str
    role: str
    box: Box
    text: str = ""
    label: str = ""
    name: str = ""
    containers: tuple[Container, ...] = ()
    opens: bool = False
    link: str = ""
    boxes: tuple[Box, ...] = ()


@dataclass(frozen=True)
class Snapshot:
    """A picture, and the tree of the same moment. Nothing covered, transparent or scrolled away is in it.

    Attributes:
        place: Where in the app it is, such as a URL's path, a window's title or a scene's file.
        lines: Each line of text that is drawn, with its box in frame pixels.
        exhaustive: Whether the tree accounts for all that shows. Over a canvas it does not.
        obscured: Text that is no label but may still be made out, such as that behind a dialog.
        links: Pages that it links to where it is scrolled away, each with the link's words.
        png: The pixels as a file, if the app gave them as one.
        covered: Controls that show, though something unseen takes their clicks. Only a web page has these.
        disabled: Controls that show, and are disabled. Only a web page has these.
    """

    pixels: Pixels
    place: str
    controls: tuple[Control, ...]
    lines: tuple[TextLabel, ...]
    exhaustive: bool
    obscured: tuple[str, ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    png: bytes | None = None
    covered: tuple[Control, ...] = ()
    disabled: tuple[Control, ...] = ()
