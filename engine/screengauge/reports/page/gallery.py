"""The data from which the page's scripts draw the gallery, within a size that stays quick to open."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import polars as pl
from markupsafe import Markup

from screengauge.corpus.schema import LabelledFrame
from screengauge.geometry import FrameBox, FramePoint, Size
from screengauge.reports.lead import Guide
from screengauge.reports.page.close_ups import CloseUp, Region, close_up
from screengauge.reports.page.misses import SCREEN_PARTS, SIZES
from screengauge.reports.page.originals import CorpusImages
from screengauge.reports.page.pictures import Crop, pictures
from screengauge.reports.page.templates import script_data
from screengauge.reports.wording import measure_name
from screengauge.runs.rows import in_order
from screengauge.stats.dimensions import DIMENSIONS, attributes_in, noun_of, numbered

_PAGE_BYTES, _ROW_BYTES, _MARK_BYTES = 23_000_000, 7_000_000, 1_500_000
_BYTES_BESIDE_A_CARD = 120
"""What a card's views and its frame's entry take."""
_SHORTEST_TEXT, _LONGEST_TEXT = 40, 4000
_TEXTS = ("target", "description", "reply", "reply_before")
_PLACES = ("screen_part", "target_size")
_COLUMNS = (
    *("card", "frame", *DIMENSIONS, *_PLACES, "path", "outcome", "absent", "trial", "labelled", "attributes"),
    *("change", "before", "hits_before", "trials_before", "marks"),
    *("x", "y", "x_before", "y_before", "x1", "y1", "x2", "y2"),
)


class Gallery(NamedTuple):
    data: Markup
    """JSON that is safe inside a script element."""
    filters: dict[str, str]
    """Each one's name in the page, and its label."""
    notes: list[str]


def filter_name(dimension: str) -> str:
    """Name a dimension's filter. An attribute's must not be taken for one of the gallery's own."""
    return dimension if dimension in DIMENSIONS else f"attribute:{dimension}"


def gallery(
    rows: pl.DataFrame, all_rows: pl.DataFrame, images: CorpusImages, attributes: Sequence[str], guide: Guide
) -> Gallery:
    """Gather the cards' ``rows`` with their pictures, and the ``attributes`` that they can be filtered by.

    Every card that failed or changed has a picture: its frame's, or else a crop.
    """
    texts, places = numbered(rows["attributes"].fill_null("{}"))
    columns = _fitted(rows.with_columns(attributes=places))
    firsts = rows.filter(pl.col("card").is_first_distinct(), pl.col("frame").is_in(list(images.originals)))
    close_ups, crops = {}, {}
    for row in firsts.iter_rows(named=True):
        close_ups[row["card"]] = shown = _close_up(row, images.labels[row["frame"]])
        if row["outcome"] != "hit" or row["change"]:
            crops[row["card"]] = Crop(row["frame"], shown.cropped)
    wanted = {name: images.originals[name] for name in firsts["frame"].unique(maintain_order=True)}
    overlays = _overlays(all_rows, [images.labels[name] for name in wanted])
    taken = len(columns) + sum(map(len, overlays.values())) + _BYTES_BESIDE_A_CARD * len(firsts)
    made = pictures(wanted, _PAGE_BYTES - taken, crops)
    notes = [*images.notes, *made.notes]
    if bare := made.frames.keys() - overlays.keys():
        notes.append(
            f"{len(bare):,} of the pictures have no marks, polygons or further true boxes: "
            "there is no room in the page."
        )
    paths = in_order(set(rows["path"].unique()))
    groups = {filter_name(name): noun_of(name) for name in (*DIMENSIONS, *attributes)}
    data = {
        "rows": msgspec.Raw(columns),
        "frames": {
            name: {"size": size, "image": jpeg, "drawn": overlays.get(name, {})}
            for name, (size, jpeg) in made.frames.items()
        },
        "closeUps": close_ups,
        "crops": {card: (len(crops[card].views), jpeg) for card, jpeg in made.crops.items()},
        "groups": list(groups),
        "attributes": list(map(filter_name, attributes)),
        "attributeSets": [list(map(attributes_in(text).get, attributes)) for text in texts],
        "paths": {path: measure_name(path) for path in paths},
        "outcomes": {outcome: term.name for outcome, term in guide.outcomes.items()},
        "orders": {"path": paths, "screen_part": SCREEN_PARTS, "target_size": SIZES},
        "silence": guide.silence,
    }
    filters = {"path": "path", **groups, "screen_part": "part of the screen", "target_size": "size"}
    return Gallery(Markup(script_data(data).decode()), filters, notes)


def _close_up(row: dict[str, Any], frame: LabelledFrame) -> CloseUp:
    answer, earlier = (
        None if row[x] is None else FramePoint(row[x], row[y])
        for x, y in (("x", "y"), ("x_before", "y_before"))
    )
    region = Region(None if row["x1"] is None else FrameBox(row["x1"], row["y1"], row["x2"], row["y2"]))
    for target in frame.targets:
        if target.id == row["target"]:
            region = Region(region.box, target.polygon, [FrameBox(*box) for box in target.boxes])
    return close_up(Size(*frame.size), region, answer, row["outcome"] != "hit", earlier)


def _overlays(rows: pl.DataFrame, frames: list[LabelledFrame]) -> dict[str, msgspec.Raw]:
    """Gather what is drawn on each frame besides a row's own box and answer, for as many frames as fit."""
    marks: dict[str, dict[str, list[int]]] = {frame.id: {} for frame in frames}
    perceived = rows.select("frame", "frame_marks", "trial").drop_nulls()
    for name, packed, trial in perceived.filter(pl.col("frame").is_in(list(marks))).iter_rows():
        marks[name].setdefault(packed, []).append(trial)
    overlays, room = {}, _MARK_BYTES
    for frame in frames:
        by_trials = [(trials, msgspec.json.decode(packed)) for packed, trials in marks[frame.id].items()]
        shapes = {t.id: (t.polygon, t.boxes) for t in frame.targets if t.polygon or t.boxes}
        if len(drawn := script_data({"marks": by_trials, "shapes": shapes})) <= room:
            overlays[frame.id], room = msgspec.Raw(drawn), room - len(drawn)
    return overlays


def _fitted(rows: pl.DataFrame) -> bytes:
    """Encode the rows as columns, with the longest texts cut until all fit."""
    rows, longest = rows.select(*_COLUMNS, *_TEXTS).with_columns(pl.selectors.float().round(2)), _LONGEST_TEXT
    while True:
        texts = pl.col(_TEXTS)
        cut = rows.with_columns(
            pl.when(texts.str.len_chars() > longest).then(texts.str.head(longest) + "\u2026").otherwise(texts)
        )
        data = script_data(cut.to_dict(as_series=False))
        if len(data) <= _ROW_BYTES or longest == _SHORTEST_TEXT:
            return data
        longest = max(int(longest * min(_ROW_BYTES / len(data), 0.7)), _SHORTEST_TEXT)
