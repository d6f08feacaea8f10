"""What the page may read and change. Each change is checked, and saved at once."""

import hashlib
import math
from pathlib import Path

import msgspec

from screengauge.corpus.editing import Fields, Line, editing, encoded, plain_name, read_lines
from screengauge.corpus.loading import image_path
from screengauge.corpus.records import parse
from screengauge.corpus.schema import LabelledFrame, Provenance
from screengauge.errors import InputError
from screengauge.geometry import FrameBox, Size
from screengauge.images import StoredFrame, encode, lossless
from screengauge.replacing import replace_file

_EDITABLE = ("scene_class", "targets", "texts", "elements", "exhaustive", "privacy_reviewed")


class Edits:
    def __init__(self, file: Path, by: str) -> None:
        self._file, self._by = file, by

    def frames(self) -> list[Fields]:
        return list(map(_shown, read_lines(self._file)))

    def picture(self, name: str) -> bytes:
        """The pixels that an agent would get, whatever the file says of rotation or colour."""
        return encode(
            StoredFrame(image_path(self._file.parent, _find(read_lines(self._file), name).labels)), "png"
        )

    def save(self, name: str, revision: str, changes: Fields) -> Fields:
        with editing(self._file) as lines:
            line = _find(lines, name, revision)
            fields = line.fields | {field: changes[field] for field in _EDITABLE if field in changes}
            for target in fields["targets"]:
                target.setdefault("id", _new_id(name, lines, fields["targets"]))
            _respell(fields, lines)
            frame = _checked(fields)
            if frame != line.labels:
                hands = [*filter(None, (line.provenance.labelled_by or "").split(" + ")), self._by]
                fields["labelled_by"] = " + ".join(dict.fromkeys(hands))
            line.fields.update(fields)
            return _shown(line._replace(labels=frame))

    def black_out(self, name: str, revision: str, corners: FrameBox) -> Fields:
        """In the image itself, for good. Labels of what was there go too, since they may quote it."""
        folder = self._file.parent
        with editing(self._file) as lines:
            line = _find(lines, name, revision)
            old, box = image_path(folder, line.labels), corners.clipped(Size(*line.labels.size))
            if box.empty:
                raise InputError("the area is empty")
            pixels = StoredFrame(old).pixels.copy()
            pixels[int(box.y1) : math.ceil(box.y2), int(box.x1) : math.ceil(box.x2)] = 0
            suffix, data = lossless(pixels)
            ours = old.resolve().is_relative_to(folder.resolve())
            new = (
                old.parent if ours else folder
            ) / f"{plain_name(name)}-{hashlib.sha256(data).hexdigest()[:8]}{suffix}"
            replace_file(new, data)
            for each in [
                each for each in lines if image_path(folder, each.labels).resolve() == old.resolve()
            ]:
                each.fields.update(
                    image=new.resolve().relative_to(folder.resolve()).as_posix(), privacy_reviewed=False
                )
                each.fields.update(_without_hidden(each, box))
        if ours and old.resolve() != new.resolve():
            old.unlink()
        return _shown(_find(read_lines(self._file), name))

    def discard(self, name: str, revision: str) -> None:
        """Its image goes too, if that is in the corpus's folder and is no other frame's."""
        folder = self._file.parent
        with editing(self._file) as lines:
            lines.remove(line := _find(lines, name, revision))
        image, others = (
            image_path(folder, line.labels),
            {image_path(folder, each.labels).resolve() for each in lines},
        )
        if image.resolve().is_relative_to(folder.resolve()) and image.resolve() not in others:
            image.unlink(missing_ok=True)


def _without_hidden(line: Line, black: FrameBox) -> Fields:
    """Text goes if it is touched, and any other box if it is mostly hidden."""
    shown, kept = _shown(line), {}
    for field, most in {"texts": 0, "targets": 0.5, "elements": 0.5}.items():
        kept[field] = labels = list[Fields]()
        for label in shown[field]:
            boxes = [*filter(None, [label.get("box"), *label.get("boxes", ())])]
            if (left := [box for box in boxes if _hidden(box, black) <= most]) == boxes:
                labels.append(label)
            elif left:
                labels.append(label | {"box": left[0], "boxes": left[1:]})
    return kept


def _shown(line: Line) -> Fields:
    """Labels keep the user's own fields, and have ours in lower case whichever way they were written."""
    fields = line.fields | {
        "revision": _revision(line),
        "privacy_reviewed": _typed(line.fields)[1].privacy_reviewed,
    }
    for field in ("targets", "texts", "elements"):
        pairs = zip(line.fields.get(field, ()), msgspec.to_builtins(getattr(line.labels, field)), strict=True)
        fields[field] = [
            {k: v for k, v in raw.items() if k.strip().lower() not in ours} | ours for raw, ours in pairs
        ]
    return fields | {"id": line.labels.id, "size": line.labels.size, "exhaustive": line.labels.exhaustive}


def _revision(line: Line) -> str:
    return hashlib.sha256(encoded(line.fields)).hexdigest()[:16]


def _find(lines: list[Line], name: str, revision: str | None = None) -> Line:
    line = next((line for line in lines if line.labels.id == name), None)
    if line is None or revision not in (None, _revision(line)):
        raise InputError("another page or command has changed this frame; it is now shown as they left it")
    return line


def _new_id(frame: str, lines: list[Line], own: list[Fields]) -> str:
    taken = {target.id for line in lines for target in line.labels.targets} | {
        target.get("id") for target in own
    }
    return next(name for number in range(1, len(taken) + 2) if (name := f"{frame}-{number}") not in taken)


def _respell(fields: Fields, lines: list[Line]) -> None:
    """A corpus may not have both "Menu" and "menu"."""
    classes = {line.labels.scene_class.casefold(): line.labels.scene_class for line in lines}
    kinds = {t.kind.casefold(): t.kind for line in lines for t in line.labels.targets if t.kind}
    named = [(fields, "scene_class", classes), *((target, "kind", kinds) for target in fields["targets"])]
    for owner, field, known in named:
        if isinstance(name := owner.get(field), str):
            owner[field] = known.setdefault(name.strip().casefold(), name.strip())


def _typed(fields: Fields) -> tuple[LabelledFrame, Provenance]:
    try:
        return parse(text := encoded(fields).decode(), LabelledFrame), parse(text, Provenance)
    except ValueError as error:
        raise InputError(str(error)) from error


def _checked(fields: Fields) -> LabelledFrame:
    frame = _typed(fields)[0]
    boxes = [*(t.box for t in frame.targets), *(t.box for t in frame.texts), *(e.box for e in frame.elements)]
    if any(FrameBox(*box).clipped(Size(*frame.size)).empty for box in boxes if box):
        raise InputError("a box is empty, or outside the frame")
    if not all(target.description.strip() for target in frame.targets):
        raise InputError("a target needs a description")
    return frame


def _hidden(corners: tuple[float, float, float, float], black: FrameBox) -> float:
    box = FrameBox(*corners)
    both = FrameBox(*map(max, box[:2], black[:2]), *map(min, box[2:], black[2:]))
    return 0 if both.empty else both.width * both.height / (box.width * box.height)
