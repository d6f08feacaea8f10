"""The place that each reply names, in the model's own numbers.

Replies are only ever matched against patterns, by an engine whose time is linear in their length.
"""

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
_BRACKETED = rf"{_OPEN}(?:{_PAIR}{_CLOSE}\s*,\s*{_OPEN}{_PAIR}|{_ONE_OR_TWO_PAIRS}){_CLOSE}"
_KEY = (
    rf"(?:{_QUOTE}(?:point_2d|bbox_2d|box_2d|coordinates?|start_box|point|bbox|box|position){_QUOTE}\s*:"
    r"|\b(?:start_box|start_point|point)\s*=)"
)
_TAG = r"<(?:\|(?:box|point)_start\||point|bbox|box)>\s*"

# In order of trust. The first two take the first place named, as the best of a list or a drag's start.
_LOCATION_TOKENS = r"((?:<loc[0-9]{4}>\s*){2,4})"
_KEYED = rf"(?:{_KEY}\s*(?:{_QUOTE})?(?:{_TAG})?|{_TAG})(?:\[\s*)?({_BRACKETED}|{_ONE_OR_TWO_PAIRS}\s*<)"
_NOTHING_THERE = rf"(?i)^\W*(?:json\W*)?(?:\[\s*\]|there are none)\W*$|{_KEY}\s*(?:null|\[\s*\])"


def _named(axis: str) -> str:
    """The number must end cleanly, so that "x=1+1" is not read as 1."""
    end = r"(?:\s?px)?(?:\s*(?:$|[,;)\]}>\\\x22'\n])|\.(?:\s|$)|\s+[a-zA-Z])"
    return rf"(?i)\b{axis}(?:{_QUOTE})?\s*[:=]\s*(?:{_QUOTE})?({_N}){end}"


def answer_part(reply: pl.Expr) -> pl.Expr:
    """What is left without the model's reasoning. Reasoning that never ends leaves nothing."""
    return (
        reply.str.replace(r"(?s)^.*(?:</think(?:ing)?>|\nAction:)", "")
        .str.replace(r"(?s)<think(?:ing)?>.*", "")
        .str.replace_many(["\u2212", "\uff08", "\uff09", "\uff0c"], ["-", "(", ")", ","])
    )


def read_places(replies: pl.Series) -> pl.DataFrame:
    """``first`` and ``second``, a box giving its centre; whether they were ``named`` x and y; ``readable``.

    A readable reply with no numbers says that the thing is not there.
    """
    text = pl.col("text")
    left = (
        replies.to_frame("text")
        .with_row_index()
        .filter(~text.str.ends_with(CUT_OFF))
        .with_columns(answer_part(text))
    )
    x, y = (text.str.extract(_named(f"{axis}1?")) for axis in "xy")
    # Molmo's <points> lists several things; elsewhere x2 and y2 are a box's far corner.
    far = (pl.when(~text.str.contains("<points")).then(text.str.extract(_named(f"{axis}2"))) for axis in "xy")
    syntaxes = (
        (False, "^", pl.when(text.str.contains(rf"^\s*(?:{_BRACKETED}|{_ONE_OR_TWO_PAIRS})\s*$")).then(text)),
        (False, "<loc", text.str.extract(_LOCATION_TOKENS)),
        (False, "^", text.str.extract(_KEYED)),
        (
            True,
            rf"(?i)\bx1?(?:{_QUOTE})?\s*[:=]",
            pl.concat_str(x + " " + y, *far, separator=" ", ignore_nulls=True),
        ),
        (False, _NOTHING_THERE, pl.lit("none")),
        # In prose the last pair is the conclusion. A reply that has a key and no value there has no answer.
        (False, "^", pl.when(~text.str.contains(_KEY)).then(text.str.extract_all(_BRACKETED).list.last())),
    )
    found = [pl.DataFrame(schema={"index": pl.UInt32, "place": pl.String, "named": pl.Boolean})]
    for named, sign, place in syntaxes:
        if left.is_empty():
            break
        likely = left if sign == "^" else left.filter(text.str.contains(sign))
        read = likely.with_columns(place=place, named=named).filter(pl.col("place") != "").drop("text")
        found.append(read)
        left = (
            left.filter(~pl.col("index").is_in(read["index"].implode()))
            if len(read) < len(left)
            else left.clear()
        )
    every = pl.select(index=pl.arange(len(replies), dtype=pl.UInt32))
    return _centres(every.join(pl.concat(found), on="index", how="left", maintain_order="left"))


def _centres(places: pl.DataFrame) -> pl.DataFrame:
    numbers = pl.col("place").str.extract_all(_N).cast(pl.List(pl.Float64), strict=False)
    first, second, third, fourth = (pl.col("numbers").list.get(i, null_on_oob=True) for i in range(4))
    centres = places.with_columns(numbers=numbers).with_columns(
        first=(first + third.fill_null(first)) / 2, second=(second + fourth.fill_null(second)) / 2
    )
    finite = (pl.col("first").abs() < _LARGEST) & (pl.col("second").abs() < _LARGEST)
    readable = (
        pl.when(pl.col("numbers").list.len().is_in([0, 2, 4])).then(finite.fill_null(True)).otherwise(False)
    )
    return centres.select(
        pl.when(readable).then(pl.col("first", "second")), pl.col("named").fill_null(False), readable=readable
    )
