"""Reading and changing a corpus for the labelling page. Each change is checked, and saved at once."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from screengauge.atomic_write import replace_file
from screengauge.collect.labelling.blackout import TEXT_FIELDS, BlackOut
from screengauge.collect.labelling.frame_index import FrameIndex, Frames
from screengauge.collect.labelling.pictures import file_stamp, thumbnail, verified_size
from screengauge.collect.labelling.spelling import changes_a_name, respell
from screengauge.corpus.batches import parse
from screengauge.corpus.editing import Fields, FrameLine, encoded, locked, safe_file_name
from screengauge.corpus.label_checks import has_area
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
    """The corpus while it is being changed."""

    def __init__(self, frames: Frames, retired: RetiredIds) -> None:
        self.lines, self.revisions, self.retired = dict(frames.lines), frames.revisions, retired
        self.changed, self.notes = set[str](), list[str]()
        self.new_image: tuple[Path, bytes] | None = None
        self.old_image: Path | None = None

    def line(self, name: str, revision: str) -> FrameLine:
        """Return a frame, and refuse it unless it is still as the page saw it."""
        if self.revisions.get(name) != revision:
            raise RefusedError(f"another page or command has changed {name}")
        return self.lines[name]

    def put(self, name: str, fields: Fields) -> None:
        """Replace all the fields of a frame."""
        self.lines[name] = FrameLine(self.lines[name].number, fields, *_typed(fields))
        self.changed.add(name)

    def target_ids(self) -> set[str]:
        return {target.id for line in self.lines.values() for target in line.labels.targets}


class LabelEditor:
    def __init__(self, file: Path, by: str) -> None:
        self.file, self._folder, self._by, self._index = file, file.parent, by, FrameIndex(file)

    def frames(self, names: Sequence[str] = ()) -> list[Fields]:
        """Return every frame, or those of ``names`` that exist, with their labels."""
        lines, revisions = self._index.read()
        return [self._whole(lines[name], revisions[name]) for name in names or lines if name in lines]

    def revisions(self) -> list[tuple[str, str, str | None]]:
        """List each frame's id, its revision, and the stamp of its image, so that a page sees what is new."""
        lines, revisions = self._index.read()
        return [(name, revisions[name], file_stamp(self._path(line))) for name, line in lines.items()]

    def fault(self, name: str) -> str | None:
        """Say why a frame's image cannot be labelled, if it cannot."""
        try:
            if line := self._index.read().lines.get(name):
                self._check_image(line)
        except RefusedError as error:
            return str(error)
        return None

    def picture(self, name: str) -> bytes:
        """Encode the pixels that an agent would get, whatever the file says of rotation or colour."""
        return encode(StoredFrame(self._path(self._index.read().lines[name])), "png")

    def thumbnail(self, name: str) -> bytes:
        return thumbnail(self._path(self._index.read().lines[name]))

    def review(self, revisions: Mapping[str, str], approved: bool) -> Fields:
        """Approve frames, or withdraw their approval, in one write.

        Returns the new ``revisions`` of those that now are as asked, and why each other one was ``refused``.
        """
        refused = {}
        with self._changing() as draft:
            for name, revision in revisions.items():
                try:
                    line = draft.line(name, revision)
                    if approved:
                        self._check_image(line)
                    if line.provenance.privacy_reviewed != approved:
                        draft.put(name, line.fields | {"privacy_reviewed": approved})
                except RefusedError as error:
                    refused[name] = str(error)
        done = {name: draft.revisions[name] for name in revisions if name not in refused}
        return {"revisions": done, "refused": refused}

    def save(self, name: str, revision: str, changes: Fields) -> Fields:
        """Replace some of a frame's fields. A target that has no id is given one that was never used."""
        with self._changing() as draft:
            line = draft.line(name, revision)
            after = _editable(line) | {field: changes[field] for field in _EDITABLE if field in changes}
            taken = draft.target_ids() | draft.retired.targets
            for target in (target for target in after["targets"] if "id" not in target):
                target["id"] = _new_id(name, taken)
                taken.add(target["id"])
            frame, provenance = _typed(line.fields | after)
            self._check(line, frame)
            if provenance.privacy_reviewed and not line.provenance.privacy_reviewed:
                self._check_image(line)
            if changes_a_name(_editable(line), after):
                _respell_throughout(draft, line, after)
            if frame != line.labels:
                labellers = [*filter(None, (line.provenance.labelled_by or "").split(" + ")), self._by]
                after["labelled_by"] = " + ".join(dict.fromkeys(labellers))
            if (frame, provenance) != (line.labels, line.provenance):
                draft.put(name, line.fields | after)
        return self._outcome(draft, name)

    def black_out(self, name: str, revision: str, corners: FrameBox) -> Fields:
        """Black out an area of the image for good, and delete the labels there, since they may quote it."""
        with self._changing() as draft:
            old, folder = self._path(draft.line(name, revision)).resolve(), self._folder.resolve()
            sharing = [line for line in draft.lines.values() if self._path(line).resolve() == old]
            size, *_ = map(self._check_image, sharing)
            if corners.clipped(size).empty:
                raise RefusedError("the area is empty")
            black = BlackOut(StoredFrame(old).pixels, corners)
            suffix, data = lossless(black.pixels)
            stem = f"{safe_file_name(name)}-{hashlib.sha256(data).hexdigest()[:8]}"
            new = (old.parent if old.is_relative_to(folder) else folder) / f"{stem}{suffix}"
            if new != old:
                draft.new_image, draft.old_image = (new, data), old
            replaced = {"image": new.relative_to(folder).as_posix(), "privacy_reviewed": False}
            for line in sharing:
                draft.put(line.labels.id, line.fields | black.surviving(_editable(line)) | replaced)
            draft.notes.append(black.warning(name, list(map(_for_page, draft.lines.values()))))
        return self._outcome(draft, name)

    def discard(self, name: str, revision: str) -> Fields:
        """Delete a frame. Its image goes too, if that is in the corpus's folder and is no other frame's."""
        with self._changing() as draft:
            gone = draft.line(name, revision)
            del draft.lines[name]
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
        return self._outcome(draft, name)

    @contextmanager
    def _changing(self) -> Iterator[_Draft]:
        """Write what the block changed, in an order that leaves a sound corpus after a kill at any step."""
        with locked(self.file):
            draft = _Draft(self._index.read(), RetiredIds(self._folder))
            before = draft.target_ids()
            yield draft
            discarded = draft.revisions.keys() - draft.lines.keys()
            if not draft.changed and not discarded:
                return
            try:
                if draft.new_image:
                    replace_file(*draft.new_image)
                draft.retired.retire(discarded, before - draft.target_ids())
                draft.revisions = self._index.write(draft.lines.values()).revisions
            except OSError:
                draft.retired.restore(before)
                raise
            if (old := draft.old_image) and old.is_relative_to(self._folder.resolve()):
                try:
                    old.unlink(missing_ok=True)
                except OSError as error:
                    draft.notes.append(f"{old} could not be deleted: {error.strerror}. Delete it.")
            draft.retired.restore(draft.target_ids())

    def _outcome(self, draft: _Draft, name: str) -> Fields:
        """Return the frame as it now is, the ``others`` that changed with it, and ``notes`` to show."""
        frames = {
            each: self._whole(draft.lines[each], draft.revisions[each])
            for each in draft.changed | {name}
            if each in draft.lines
        }
        return frames.pop(name, {}) | {"others": list(frames.values()), "notes": draft.notes}

    def _whole(self, line: FrameLine, revision: str) -> Fields:
        return _for_page(line) | {"revision": revision, "image_stamp": file_stamp(self._path(line))}

    def _path(self, line: FrameLine) -> Path:
        return image_path(self._folder, line.labels)

    def _check_image(self, line: FrameLine) -> Size:
        """Return the image's size. Refuse it unless a place on the page is the same place in it."""
        try:
            size = verified_size(self._path(line))
        except ImageError as error:
            raise RefusedError(f"{self.file}:{line.number}: {error}") from error
        if size != line.labels.size:
            raise RefusedError(
                f"{self.file}:{line.number}: the image is {size}, but the frame's size says "
                f'{Size(*line.labels.size)}; correct "size" before drawing, blacking out or approving'
            )
        return size

    def _check(self, line: FrameLine, frame: LabelledFrame) -> None:
        """Refuse the faults that an edit brings. Those that were there may be mended one at a time."""
        if boxes := _boxes(frame) - _boxes(line.labels):
            size = self._check_image(line)
            if any(box.clipped(size).empty for box in boxes):
                raise RefusedError("a box is empty, or outside the frame")
        for target in (target for target in frame.targets if target not in line.labels.targets):
            if not target.description.strip():
                raise RefusedError("a target needs a description")
            if target.polygon and not has_area(target.polygon, target.box or (0, 0, *frame.size)):
                raise RefusedError("a polygon must have some area inside its target's box, and the frame")


def _respell_throughout(draft: _Draft, line: FrameLine, after: Fields) -> None:
    others = {name: _editable(each) for name, each in draft.lines.items() if each is not line}
    if respelt := respell(_editable(line), after, others):
        draft.notes.append(f"A name has one spelling, so it was corrected on {first_few(respelt)} too.")
    for name in respelt:
        draft.put(name, draft.lines[name].fields | others[name])


def _for_page(line: FrameLine) -> Fields:
    """Return a frame for the page. Labels keep the user's own fields, and have ours in lower case."""
    frame = {field: getattr(line.labels, field) for field in LabelledFrame.__struct_fields__}
    for sort in TEXT_FIELDS:
        pairs = zip(line.fields.get(sort, ()), msgspec.to_builtins(frame[sort]), strict=True)
        frame[sort] = [
            {k: v for k, v in raw.items() if k.strip().lower() not in ours} | ours for raw, ours in pairs
        ]
    return frame | {"privacy_reviewed": line.provenance.privacy_reviewed}


def _editable(line: FrameLine) -> Fields:
    shown = _for_page(line)
    return {field: shown[field] for field in _EDITABLE}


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
