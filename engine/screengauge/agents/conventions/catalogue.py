"""Every convention: its space, its resize rule, and the reply that a model is asked for."""

from dataclasses import dataclass, replace
from typing import Annotated

from msgspec import Meta, Struct

from screengauge.agents.conventions.resizing import PATCH, PatchResize, TileResize
from screengauge.errors import UsageError


@dataclass(frozen=True)
class Convention:
    name: str
    request: str
    """The end of the default prompt. Any reply syntax is read under any convention."""
    span: int | None = None
    """The number that stands for the whole width or height. ``None`` is pixels."""
    resize: PatchResize | TileResize | None = None
    """The server's resize rule, for pixels only: a share of the image is the same at any size."""
    y_first: bool = False
    """Whether y comes first, among numbers that are not named x and y."""


_IN_PIXELS = "Answer only with its centre as (x, y), in pixels of this {width}x{height} image."
_UI_TARS = "Answer only with: click(start_box='(x,y)')"
_POINT_2D = 'Answer only with JSON: {"point_2d": [x, y]}'

CONVENTIONS = {
    convention.name: convention
    for convention in (
        Convention("pixels", _IN_PIXELS),
        Convention("unit", "Answer only with its centre as (x, y), each from 0 to 1, from the top left.", 1),
        Convention(
            "thousand", "Answer only with its centre as (x, y), each from 0 to 1000, from the top left.", 1000
        ),
        Convention("qwen2-vl", "Answer only with its bounding box.", 1000),
        Convention("qwen2.5-vl", _POINT_2D, resize=PatchResize(4 * PATCH**2)),
        Convention("qwen3-vl", _POINT_2D, 1000),
        Convention("ui-tars-1.0", _UI_TARS, 1000),
        Convention("ui-tars-1.5", _UI_TARS, resize=PatchResize(100 * PATCH**2)),
        Convention(
            "gemini", 'Answer only with JSON: {"point": [y, x]}, each from 0 to 1000.', 1000, y_first=True
        ),
        Convention("claude", 'Answer only with JSON, in pixels: {"coordinate": [x, y]}', resize=TileResize()),
        Convention("openai", 'The display is {width}x{height}. Answer only with JSON: {"x": x, "y": y}'),
        Convention("molmo", "Point to it.", 100),
        Convention("paligemma", "Answer only with its four location tokens.", 1024, y_first=True),
    )
}

Limit = Annotated[int, Meta(ge=PATCH**2, le=10**10)]


class ConventionSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A convention's name, and the limits that the model's server was given, where they are not the usual."""

    convention: str | None = None
    max_pixels: Limit | None = None
    min_pixels: Limit | None = None
    max_edge: Annotated[int, Meta(ge=PATCH, le=10**6)] | None = None

    def chosen_convention(self) -> Convention | None:
        names = ("max_pixels", "min_pixels", "max_edge")
        limits = {name: value for name in names if (value := getattr(self, name)) is not None}
        if self.convention is None:
            if limits:
                raise UsageError(f"{', '.join(limits)} needs a convention, one of: {', '.join(CONVENTIONS)}")
            return None
        convention = CONVENTIONS.get(self.convention.strip().lower())
        if convention is None:
            raise UsageError(f"no convention {self.convention!r}; there are: {', '.join(CONVENTIONS)}")
        if convention.span is not None or not limits:
            return convention
        if convention.resize is None or not all(hasattr(convention.resize, name) for name in limits):
            raise UsageError(
                f"the {convention.name} convention has no resize rule that takes {', '.join(limits)}"
            )
        return replace(convention, resize=replace(convention.resize, **limits))
