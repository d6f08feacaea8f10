"""Reading and changing a corpus for the labelling page. Each change is checked, and saved at once."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from screengauge.atomic_write import replace_file
from screengauge.collect.labelling.blackout import TEXT_FIELDS, BlackOut
from screengauge.collect.labelling.spelling import respell
from screengauge.corpus.batches import parse
from screengauge.corpus.editing import (
    Fields,
    FrameLine,
    encoded,
    locked,
    read_lines,
    safe_file_name,
    write_lines,
)
from screengauge.corpus.loading import image_path
from screengauge.corpus.retired_ids import RetiredIds
from screengauge.corpus.schema import LabelledFrame, Provenance, target_boxes
from screengauge.errors import ImageError, InputError, first_few
from screengauge.geometry import FrameBox, Size
from screengauge.images import StoredFrame, encode, lossless

_EDITABLE = ("scene_class", "targets", "texts", "elements", "exhaustive", "privacy_reviewed")


class RefusedError(InputError):
    """The change itself cannot be made, so sending it again will not help."""


class _Draft:
    """The corpus while one of its frames is being changed."""

    def __init__(self, file: Path, name: str, revision: str) -> None:
        self.lines, self.retired = _by_id(file), RetiredIds(file.parent)
        if name not in self.lines or _revision(self.lines[name]) != revision:
            raise RefusedError(f"another page or command has changed {name}")
        self.name, self.changed, self.notes = name, set[str](), list[str]()
        self.new_image: tuple[Path, bytes] | None = None
        self.old_image: Path | None = None

    def put(self, name: str, fields: Fields) -> None:
        """Replace all the fields of a frame."""
        self.lines[name] = FrameLine(self.lines[name].number, fields, *_typed(fields))
        self.changed.add(name)

    def target_ids(self) -> set[str]:
        return {target.id for line in self.lines.values() for target in line.labels.targets}

    def outcome(self) -> Fields:
        """Return the frame as it now is, the ``others`` that changed with it, and ``notes`` to show."""
        frame = _for_page(self.lines[self.name]) if self.name in self.lines else {}
        others = [_for_page(self.lines[name]) for name in self.changed - {self.name}]
        return frame | {"others": others, "notes": self.notes}


class LabelEditor:
    def __init__(self, file: Path, by: str) -> None:
        self._file, self._folder, self._by = file, file.parent, by

    def frames(self, shown: str | None = None) -> list[Fields]:
        """List every frame. The one ``shown``, or the first, has a ``fault``: why its image is unusable."""
        lines = _by_id(self._file)
        frames = {name: _for_page(line) for name, line in lines.items()}
        if (shown := shown or next(iter(lines), "")) in lines:
            try:
                self._image(lines[shown])
                frames[shown]["fault"] = None
            except RefusedError as error:
                frames[shown]["fault"] = str(error)
        return list(frames.values())

    def picture(self, name: str) -> bytes:
        """Encode the pixels that an agent would get, whatever the file says of rotation or colour."""
        return encode(StoredFrame(self._path(_by_id(self._file)[name])), "png")

    def save(self, name: str, revision: str, changes: Fields) -> Fields:
        """Replace some of a frame's fields. A target that has no id is given one that was never used."""
        with self._changing(name, revision) as draft:
            line = draft.lines[name]
            after = _editable(line) | {field: changes[field] for field in _EDITABLE if field in changes}
            taken = draft.target_ids() | draft.retired.targets
            for target in (target for target in after["targets"] if "id" not in target):
                target["id"] = _new_id(name, taken)
                taken.add(target["id"])
            frame, provenance = _typed(line.fields | after)
            self._check(line, frame)
            others = {other: _editable(each) for other, each in draft.lines.items() if other != name}
            if respelt := respell(_editable(line), after, others):
                names = first_few(respelt)
                draft.notes.append(f"A name has one spelling, so it was corrected on {names} too.")
            for other in respelt:
                draft.put(other, draft.lines[other].fields | others[other])
            if frame != line.labels:
                labellers = [*filter(None, (line.provenance.labelled_by or "").split(" + ")), self._by]
                after["labelled_by"] = " + ".join(dict.fromkeys(labellers))
            if (frame, provenance) != (line.labels, line.provenance):
                draft.put(name, line.fields | after)
        return draft.outcome()

    def black_out(self, name: str, revision: str, corners: FrameBox) -> Fields:
        """Black out an area of the image for good, and delete the labels there, since they may quote it."""
        with self._changing(name, revision) as draft:
            old, folder = self._path(draft.lines[name]).resolve(), self._folder.resolve()
            sharing = [line for line in draft.lines.values() if self._path(line).resolve() == old]
            image, *_ = map(self._image, sharing)
            if corners.clipped(image.size).empty:
                raise RefusedError("the area is empty")
            black = BlackOut(image.pixels, corners)
            suffix, data = lossless(black.pixels)
            stem = f"{safe_file_name(name)}-{hashlib.sha256(data).hexdigest()[:8]}"
            new = (old.parent if old.is_relative_to(folder) else folder) / f"{stem}{suffix}"
            if new != old:
                draft.new_image, draft.old_image = (new, data), old
            replaced = {"image": new.relative_to(folder).as_posix(), "privacy_reviewed": False}
            for line in sharing:
                draft.put(line.labels.id, line.fields | black.surviving(_editable(line)) | replaced)
            draft.notes.append(black.warning(name, list(map(_for_page, draft.lines.values()))))
        return draft.outcome()

    def discard(self, name: str, revision: str) -> Fields:
        """Delete a frame. Its image goes too, if that is in the corpus's folder and is no other frame's."""
        with self._changing(name, revision) as draft:
            gone = draft.lines.pop(name)
            original = gone.labels.duplicate_of
            for line in [line for line in draft.lines.values() if line.labels.duplicate_of == name]:
                fields = line.fields | {"duplicate_of": original}
                if original in (None, line.labels.id):  # The first of its near-duplicates takes its place.
                    original = line.labels.id
                    del fields["duplicate_of"]
                draft.put(line.labels.id, fields)
            image = self._path(gone).resolve()
            if all(self._path(line).resolve() != image for line in draft.lines.values()):
                draft.old_image = image
        return draft.outcome()

    @contextmanager
    def _changing(self, name: str, revision: str) -> Iterator[_Draft]:
        """Write what the block changed, in an order that leaves a sound corpus after a kill at any step."""
        with locked(self._file):
            draft = _Draft(self._file, name, revision)
            before = draft.target_ids()
            yield draft
            discarded = {name} - draft.lines.keys()
            if not draft.changed and not discarded:
                return
            try:
                if draft.new_image:
                    replace_file(*draft.new_image)
                draft.retired.retire(discarded, before - draft.target_ids())
                write_lines(self._file, draft.lines.values())
            except OSError:
                draft.retired.restore(before)
                raise
            if (old := draft.old_image) and old.is_relative_to(self._folder.resolve()):
                try:
                    old.unlink(missing_ok=True)
                except OSError as error:
                    draft.notes.append(f"{old} could not be deleted: {error.strerror}. Delete it.")
            draft.retired.restore(draft.target_ids())

    def _path(self, line: FrameLine) -> Path:
        return image_path(self._folder, line.labels)

    def _image(self, line: FrameLine) -> StoredFrame:
        """Open the frame's image, and refuse it unless a place on the page is the same place in it."""
        try:
            image = StoredFrame(self._path(line))
        except ImageError as error:
            raise RefusedError(f"{self._file}:{line.number}: {error}") from error
        if image.size != line.labels.size:
            raise RefusedError(
                f"{self._file}:{line.number}: the image is {image.size}, but the frame's size says "
                f'{Size(*line.labels.size)}; correct "size" before drawing or blacking out'
            )
        return image

    def _check(self, line: FrameLine, frame: LabelledFrame) -> None:
        """Refuse the faults that an edit brings. Those that were there may be mended one at a time."""
        if boxes := _boxes(frame) - _boxes(line.labels):
            size = self._image(line).size
            if any(box.clipped(size).empty for box in boxes):
                raise RefusedError("a box is empty, or outside the frame")
        if any(
            not target.description.strip() and target not in line.labels.targets for target in frame.targets
        ):
            raise RefusedError("a target needs a description")


def _for_page(line: FrameLine) -> Fields:
    """Return a frame for the page. Labels keep the user's own fields, and have ours in lower case."""
    frame = {field: getattr(line.labels, field) for field in LabelledFrame.__struct_fields__}
    for sort in TEXT_FIELDS:
        pairs = zip(line.fields.get(sort, ()), msgspec.to_builtins(frame[sort]), strict=True)
        frame[sort] = [
            {k: v for k, v in raw.items() if k.strip().lower() not in ours} | ours for raw, ours in pairs
        ]
    return frame | {"revision": _revision(line), "privacy_reviewed": line.provenance.privacy_reviewed}


def _editable(line: FrameLine) -> Fields:
    shown = _for_page(line)
    return {field: shown[field] for field in _EDITABLE}


def _revision(line: FrameLine) -> str:
    return hashlib.sha256(encoded(line.fields)).hexdigest()[:16]


def _by_id(file: Path) -> dict[str, FrameLine]:
    lines, problems = dict[str, FrameLine](), []
    for line in read_lines(file):
        if (first := lines.setdefault(name := line.labels.id, line)) is not line:
            problems.append((line.number, f"duplicate frame id {name!r}, first used on line {first.number}"))
    if problems:
        raise InputError.listing(file, problems)
    return lines


def _new_id(frame: str, taken: set[str]) -> str:
    """Return the id after the highest, since a gap may be a target that was deleted by hand."""
    pattern = re.compile(rf"{re.escape(frame)}-([0-9]+)")
    highest = max((int(found[1]) for found in map(pattern.fullmatch, taken) if found), default=0)
    return f"{frame}-{highest + 1}"


def _boxes(frame: LabelledFrame) -> set[FrameBox]:
    boxes = [box for target in frame.targets for box in target_boxes(target)]
    boxes += [text.box for text in frame.texts] + [element.box for element in frame.elements]
    return {FrameBox(*box) for box in boxes}


def _typed(fields: Fields) -> tuple[LabelledFrame, Provenance]:
    try:
        return parse(text := encoded(fields).decode(), LabelledFrame), parse(text, Provenance)
    except ValueError as error:
        raise RefusedError(str(error)) from error
