"""The place that each reply names, in the model's own numbers.

Replies are only ever matched against patterns, by an engine whose time is linear in their length.
"""

import numpy as np
import polars as pl

CUT_OFF = "\n[cut off at the token limit]"
"""Ends the stored text of a reply that the model did not finish."""

_LARGEST = 1e15
_N = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_QUOTE = r"""\\*["']"""
_VALUE = rf"(?:{_QUOTE})?{_N}(?: ?px)?(?:{_QUOTE})?"
_PAIR = rf"{_VALUE}(?:\s*,\s*|\s+){_VALUE}"
_OPEN, _CLOSE = r"[(\[]\s*", r"\s*[)\]]"
_ONE_OR_TWO_PAIRS = rf"{_PAIR}(?:(?:\s*,\s*|\s+){_PAIR})?"
_BRACKETED = rf"{_OPEN}(?:{_PAIR}{_CLOSE}\s*(?:,|-|to)\s*{_OPEN}{_PAIR}|{_ONE_OR_TWO_PAIRS}){_CLOSE}"
_KEY = (
    rf"(?:{_QUOTE}(?:point_2d|bbox_2d|box_2d|coordinates?|start_box|point|bbox|box|position){_QUOTE}\s*:"
    r"|\b(?:start_box|start_point|point)\s*=)"
)
_TAG = r"<(?:\|(?:box|point)_start\||point|bbox|box)>\s*"

_LOCATION_TOKENS = r"(?:<loc[0-9]{4}>\s*){2,4}"
_KEYED = rf"(?:{_KEY}\s*(?:{_QUOTE})?(?:{_TAG})?|{_TAG})(?:\[\s*)?({_BRACKETED}|{_ONE_OR_TWO_PAIRS}\s*<)"
_CALL = rf"(?i)(?:click|tap|move_?to)\(\s*({_PAIR})\s*,\s*\w+\s*="
_ANNOUNCED = rf"(?i)\b(?:coordinates?|answer|point|position|click)[*\s]*:[*\s]*({_ONE_OR_TWO_PAIRS})[\s.*]*$"
_ZERO, _CORNER = r"\(0,\s*0\)", r"(?:origin|(?:top|upper)[- ]left)"
_ORIGIN = rf"(?i){_ZERO}\s+(?:is|being|as|at)[a-z ]{{1,12}}{_CORNER}|origin[a-z ]{{0,12}}{_ZERO}"
_NOTHING_THERE = rf"(?i)^\W*(?:json\W*)?(?:\[\s*\]|there are none)\W*$|{_KEY}\s*(?:null|\[\s*\])"


def _named(axis: str) -> str:
    """The number must end cleanly, so that "x=1+1" is not read as 1."""
    end = r"(?:\s?px)?(?:\s*(?:$|[,;)\]}>\\\x22'\n])|\.(?:\s|$)|\s+[a-zA-Z])"
    return rf"(?i)\b{axis}(?:{_QUOTE})?\s*[:=]\s*(?:{_QUOTE})?({_N}){end}"


def answer_part(reply: pl.Expr) -> pl.Expr:
    """What is left without the model's reasoning. A reply or a reasoning that never ends leaves nothing."""
    return (
        pl.when(reply.str.ends_with(CUT_OFF))
        .then(pl.lit(""))
        .otherwise(reply)
        .str.replace(r"(?s)^.*(?:</think(?:ing)?>|\nAction:|<answer>)", "")
        .str.replace(r"(?s)(?:<think(?:ing)?>|</answer>).*", "")
        .str.replace_many(["\u2212", "\uff08", "\uff09", "\uff0c"], ["-", "(", ")", ","])
    )


def _named_place(text: pl.Expr) -> pl.Expr:
    """A point, or a box by its corners or by its near corner and its size."""
    near = [text.str.extract(_named(f"{axis}(?:1|_?min)?")) for axis in "xy"]
    # Molmo's <points> lists several things; elsewhere x2 and y2 are a box's far corner.
    far: list[pl.Expr] = [
        pl.when(~text.str.contains("<points")).then(text.str.extract(_named(f"{axis}(?:2|_?max)")))
        for axis in "xy"
    ]
    one_object = text.str.count_matches("{", literal=True) == 1
    for i, name in enumerate(("w(?:idth)?", "h(?:eight)?")):
        end = near[i].cast(pl.Float64) + text.str.extract(_named(name)).cast(pl.Float64)
        far[i] = far[i].fill_null(pl.when(one_object).then(end.cast(pl.String)))
    corner = near[0] + " " + near[1]
    return pl.when(corner.is_not_null()).then(pl.concat_str(corner, *far, separator=" ", ignore_nulls=True))


def _syntaxes() -> list[tuple[bool, pl.Expr]]:
    """In order of trust: whether the numbers are named x and y, and the text that holds them."""
    text = pl.first()
    prose = text.str.replace_all(_ORIGIN, "")
    concluded = prose.str.contains(rf"{_BRACKETED}[\s.*`]*$")
    return [
        (False, text.str.extract(rf"^\s*(?:{_BRACKETED}|{_ONE_OR_TWO_PAIRS})\s*$", 0)),
        # These take the first place named, as the best of a list or the start of a drag.
        (False, text.str.extract(_KEYED)),
        (False, text.str.extract(_LOCATION_TOKENS, 0)),
        (True, pl.when(~concluded).then(_named_place(text))),
        (False, pl.coalesce(text.str.extract(_CALL), text.str.extract(_ANNOUNCED))),
        (False, pl.when(text.str.contains(_NOTHING_THERE)).then(pl.lit("none"))),
        # In prose the last pair is the conclusion. A reply that has a key and no value there has no answer.
        (False, pl.when(~text.str.contains(_KEY)).then(prose.str.extract_all(_BRACKETED).list.last())),
    ]


_ANSWER = answer_part(pl.first())
_SYNTAXES = _syntaxes()


def read_places(replies: pl.Series) -> pl.DataFrame:
    """``first`` and ``second``, a box giving its centre; whether they were ``named`` x and y; ``readable``.

    A readable reply with no numbers says that the thing is not there.
    """
    left, rows = replies.to_frame().select(_ANSWER), np.arange(len(replies))
    centres = np.full((2, len(replies)), np.nan)
    named, readable = np.zeros((2, len(replies)), np.bool_)
    for names_axes, syntax in _SYNTAXES:
        places = left.select(syntax.str.extract_all(_N).cast(pl.List(pl.Float64))).to_series()
        if places.null_count() == len(places):
            continue
        counts = places.list.len().to_numpy()
        found = counts >= 0
        at, counts = rows[found], counts[found].astype(np.int64)
        numbers = places.explode(empty_as_null=False, keep_nulls=False).to_numpy()
        numbers = np.where(np.abs(numbers) < _LARGEST, numbers, np.nan)
        ends, whole = counts.cumsum(), (counts == 2) | (counts == 4)
        for axis in (0, 1):  # A point is its own far corner.
            near, far = numbers[(ends - counts)[whole] + axis], numbers[ends[whole] - 2 + axis]
            centres[axis, at[whole]] = (near + far) / 2
        named[at], readable[at] = names_axes, (counts == 0) | ~np.isnan(centres[:, at]).any(axis=0)
        if found.all():
            break
        left, rows = left.filter(~found), rows[~found]
    first, second = np.where(readable, centres, np.nan)
    return pl.DataFrame(
        {"first": first, "second": second, "named": named, "readable": readable}, nan_to_null=True
    )
