"""The table of dimensions by which rates are broken down, compared, gated and shown."""

from collections.abc import Callable
from typing import Any

import msgspec
import polars as pl

DIMENSIONS = {
    "game": pl.col("game"),
    "scene_class": pl.col("scene_class"),
    "kind": pl.col("kind"),
}
"""Each one's name, and its text from the columns of a row. A new name must not be another column's."""

UNSPECIFIED = "(none)"
"""Stands for a null."""


def with_dimensions(rows: pl.DataFrame) -> pl.DataFrame:
    """Add a column for each dimension."""
    return rows.with_columns(**DIMENSIONS)


def noun_of(dimension: str) -> str:
    return dimension.replace("_", " ")


def breakdown_fields(cell: Any) -> Any:
    """Make a base for a struct, with a field ``by_NAME`` for each dimension: a dict of cells by value."""
    fields: list[Any] = [(f"by_{name}", dict[str, cell], {}) for name in DIMENSIONS]
    return msgspec.defstruct("Breakdowns", fields, frozen=True, kw_only=True)


def for_each_dimension(cells: Callable[[str], object]) -> dict[str, Any]:
    """Give the values of those fields, from a function of a dimension's name."""
    return {f"by_{name}": cells(name) for name in DIMENSIONS}


def breakdowns(struct: object) -> dict[str, dict[str, Any]]:
    """Give those fields of a struct, by dimension."""
    return {name: getattr(struct, f"by_{name}") for name in DIMENSIONS}
