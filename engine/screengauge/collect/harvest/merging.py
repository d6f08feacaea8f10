"""Lay a new harvest of a frame over the last one, keeping its ids and what people did to it.

A harvested frame's line has a field ``harvest``, which records what was generated, so that whatever
differs from it is a person's. It holds only hashes: words that a person took out must not live on in it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

import cv2
import msgspec
import numpy as np
import xxhash
from msgspec import Struct

from screengauge.apps.snapshot import Pixels, Snapshot
from screengauge.collect.harvest.descriptions import Description, folded, words_of
from screengauge.collect.harvest.labels import elements_of, short_hash, tag_of, target_of, texts_of
from screengauge.corpus.editing import Fields
from screengauge.geometry import FrameBox

RECORD, PARAPHRASE_OF = "harvest", "paraphrase_of"
_SHAPES, _WORDING = ("box", "boxes", "polygon", "absent"), ("description", "kind")
_OF_THE_PICTURE = ("texts", "elements", "exhaustive")
_EDITABLE = ("scene_class", "game", "licence", "session")
_LEAST_OVERLAP, _MOST_DIFFERENCE = 0.6, 4.0


class Harvested(NamedTuple):
    """One view of one screen.

    Attributes:
        fields: The frame's fields, but for its image and its labels.
        repeated: The tags of targets that enough other screens have. New ones are only elements.
    """

    fields: Fields
    snapshot: Snapshot
    descriptions: list[Description]
    repeated: Set[str]


class _Generated(Struct, array_like=True, frozen=True):
    """Hashes of a generated target. The first three find its control again, from the surest to the least."""

    description: str
    key_and_row: str
    words_and_row: str
    wording: str
    shapes: str


class Record(Struct, frozen=True):
    pixels: str = ""
    fields: dict[str, str] = {}  # msgspec copies an empty default.
    targets: dict[str, _Generated] = {}  # msgspec copies an empty default.
    """By what follows the frame's id in a target's. One that the frame lacks was deleted by a person."""


class Merged(NamedTuple):
    """A frame's new fields, and those of its old labels that are true only of the old picture."""

    fields: Fields
    left_behind: Fields | None


def pixels_hash(pixels: Pixels) -> str:
    return xxhash.xxh3_64_hexdigest(np.ascontiguousarray(pixels).data)


def record_of(fields: Fields) -> Record:
    return msgspec.convert(fields.get(RECORD, {}), Record)


def merge(new: Harvested, old: Fields, old_pixels: Pixels | None, retired: Set[str]) -> Merged:
    """Make a frame's fields. For its first harvest ``old`` is empty."""
    record, name, pixels = record_of(old), new.fields["id"], new.snapshot.pixels
    is_same_picture = record.pixels == pixels_hash(pixels)
    before = {target["id"]: target for target in old.get("targets", ())}
    taken = {*before, *(f"{name}-{tag}" for tag in record.targets)}
    matched = _match(new.descriptions, record)
    generated: dict[str, _Generated] = {}
    targets: dict[str, Fields] = {}
    targeted = []
    for index, description in enumerate(new.descriptions):
        tag = matched.get(index, tag_of(description))
        if index not in matched:
            if tag in new.repeated:
                continue
            while f"{name}-{tag}" in taken or f"{name}-{tag}" in retired:
                tag = short_hash(tag)
            taken.add(f"{name}-{tag}")
        target = target_of(description, f"{name}-{tag}")
        target["attributes"] = {"control": f"{new.fields['session']}/{tag_of(description)}"}
        generated[tag] = _Generated(
            *_identities(description), _hash(target, _WORDING), _hash(target, _SHAPES)
        )
        if index in matched:
            if target["id"] not in before:
                continue
            target = _with_edits(target, before[target["id"]], record.targets[tag], generated[tag])
        targets[target["id"]] = target
        targeted.append(description.control)
    # A deletion outlasts a harvest in which its control does not show.
    generated |= {
        tag: each for tag, each in record.targets.items() if f"{name}-{tag}" not in before
    } | generated
    is_another_screen = len(record.targets) > 3 and all(new.descriptions[i].control is None for i in matched)
    moves = [(before[each], target) for each, target in targets.items() if each in before]
    stranded = []
    for target in [target for each, target in before.items() if each not in targets]:
        was = record.targets.get(target["id"].removeprefix(f"{name}-"))
        if was and _hash(target, _WORDING) == was.wording and not is_another_screen:
            continue  # Its control has gone, and nobody had touched it.
        if original := target.get(PARAPHRASE_OF):
            if original in targets and targets[original]["description"] == before[original]["description"]:
                targets[target["id"]] = _with_shapes(target, targets[original])
        elif is_same_picture:
            targets[target["id"]] = target
        elif not was and (moved := _relocated(target, moves, old_pixels, pixels)):
            targets[target["id"]] = moved
        else:
            stranded.append(target)

    own = new.fields | {"texts": texts_of(new.snapshot), "elements": elements_of(new.snapshot, targeted)}
    own["exhaustive"] = new.snapshot.exhaustive
    hashes = {field: _hash(own, [field]) for field in (*_OF_THE_PICTURE, *_EDITABLE)}
    edited = {
        field: old[field]
        for field, was in record.fields.items()
        if field in old and _hash(old, [field]) != was
    }
    outdated = (
        {} if is_same_picture else {field: edited.pop(field) for field in _OF_THE_PICTURE if field in edited}
    )
    lasting = ("labelled_by", "captured_at", "privacy_reviewed") if is_same_picture else ("labelled_by",)
    fields = old | own | edited | {field: old[field] for field in lasting if field in old}
    fields["attributes"] = old.get("attributes", {}) | own["attributes"]
    fields["targets"] = list(targets.values())
    fields[RECORD] = msgspec.to_builtins(Record(pixels_hash(pixels), hashes, generated))
    return Merged(
        fields, {"targets": stranded, **outdated, "exhaustive": False} if stranded or outdated else None
    )


def _identities(description: Description) -> tuple[str, str, str]:
    if (control := description.control) is None:
        return (short_hash(description.text),) * 3
    # A key may be only a position in a list, so it counts together with the row that it is in.
    row = next((folded(each.name) for each in control.containers if each.role in ("row", "listitem")), "")
    words = folded(words_of(control))
    return short_hash(description.text), short_hash(control.key, row), short_hash(words or control.key, row)


def _match(descriptions: Sequence[Description], record: Record) -> dict[int, str]:
    """Pair new targets with old ones by their descriptions, or else their keys, or else their words."""
    matched: dict[int, str] = {}
    identities = list(map(_identities, descriptions))
    for way in range(3):
        candidates: dict[str, tuple[list[int], list[str]]] = defaultdict(lambda: ([], []))
        for index in set(range(len(descriptions))) - matched.keys():
            candidates[identities[index][way]][0].append(index)
        for tag in record.targets.keys() - set(matched.values()):
            candidates[msgspec.structs.astuple(record.targets[tag])[way]][1].append(tag)
        matched |= {new[0]: old[0] for new, old in candidates.values() if len(new) == len(old) == 1}
    return matched


def _with_edits(target: Fields, edited: Fields, was: _Generated, now: _Generated) -> Fields:
    """Give the new target a person's words and fields, and their box too if the control has not moved."""
    result = _with_shapes(edited, edited if was.shapes == now.shapes else target)
    if _hash(edited, _WORDING) == was.wording:
        result |= {field: target[field] for field in _WORDING}
    elif short_hash(edited["description"]) == was.description:  # Only its kind is theirs.
        result["description"] = target["description"]
    return result | {"attributes": edited.get("attributes", {}) | target["attributes"]}


def _with_shapes(target: Fields, source: Fields) -> Fields:
    kept = {field: value for field, value in target.items() if field not in _SHAPES or field in source}
    return kept | {field: source[field] for field in _SHAPES if field in source}


def _relocated(
    target: Fields, moves: list[tuple[Fields, Fields]], old: Pixels | None, new: Pixels
) -> Fields | None:
    """Find a person's own target on the new picture: on the control that it was on, or by its pixels."""
    if target.get("absent"):
        return target
    if not target.get("box") or target.get("polygon") or target.get("boxes"):
        return None
    box = FrameBox(*target["box"])
    for was, now in moves:
        if was.get("box") and now.get("box") and _overlap(box, FrameBox(*was["box"])) >= _LEAST_OVERLAP:
            return target if was["box"] == now["box"] else _with_shapes(target, now)
    if old is None:
        return None
    left, top = max(int(box.x1), 0), max(int(box.y1), 0)
    if not (patch := old[top : int(box.y2) + 1, left : int(box.x2) + 1]).size:
        return None
    for x, y in _places_of(patch, new, left, top):
        return target | {"box": [box.x1 + x - left, box.y1 + y - top, box.x2 + x - left, box.y2 + y - top]}
    return None


def _places_of(patch: Pixels, picture: Pixels, left: int, top: int) -> Iterator[tuple[int, int]]:
    """Yield where a patch now is: where it was, or the one other place that looks like it."""
    height, width = patch.shape[:2]
    if np.array_equal(patch, picture[top : top + height, left : left + width]):
        yield left, top
    elif height <= picture.shape[0] and width <= picture.shape[1]:
        differences = cv2.matchTemplate(picture, patch, cv2.TM_SQDIFF) / patch.size
        rows, columns = np.nonzero(differences <= _MOST_DIFFERENCE**2)
        if len(rows) and np.ptp(rows) <= 2 and np.ptp(columns) <= 2:
            yield int(np.median(columns)), int(np.median(rows))


def _overlap(one: FrameBox, other: FrameBox) -> float:
    both = FrameBox(*map(max, one[:2], other[:2]), *map(min, one[2:], other[2:]))
    shared = 0 if both.empty else both.width * both.height
    return shared / (one.width * one.height + other.width * other.height - shared or 1)


def _hash(fields: Fields, names: Sequence[str]) -> str:
    """Hash some fields, whichever tool wrote them last: 5 and 5.0 are alike, and so are empty and missing."""

    def plain(value: object) -> object:
        if isinstance(value, dict):
            return sorted((key, plain(item)) for key, item in value.items() if item)
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return float(value) if isinstance(value, int) else value

    return short_hash(plain({name: fields.get(name) for name in names}))
