"""Write harvested frames to a corpus as they come, on a thread of their own."""

import json
import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from screengauge.apps.snapshot import Pixels
from screengauge.atomic_write import replace_file
from screengauge.collect.harvest.labels import NOTE
from screengauge.collect.harvest.merging import RECORD, Harvested, merge, pixels_hash, record_of
from screengauge.corpus.editing import Fields, encoded, locked, read_lines, safe_file_name
from screengauge.corpus.labels import read_manifest
from screengauge.corpus.retired_ids import RetiredIds
from screengauge.corpus.schema import Target
from screengauge.errors import ImageError, InputError, UsageError
from screengauge.images import StoredFrame, encode_pixels

HARVESTED = "harvested.txt"
"""The id of every frame that was written, so that one whose line is deleted by hand does not come back."""
_MOST_WAITING = 8


class HarvestWriter:
    """Adds frames to a corpus, or renews them. A kill at any moment leaves a sound corpus.

    Attributes:
        written: By id, the fields of the frames that it has written.
        spared: The frames that it left as they were, since a person had changed their pictures.
        earlier: The frames that it made, to keep labels that are true only of an old picture.
    """

    def __init__(self, corpus: Path) -> None:
        if corpus.is_file():
            raise UsageError(f"--out: expected a corpus or a new folder, and {corpus} is a file")
        self._folder, self._file = corpus, corpus / "frames.jsonl"
        self._frames: dict[str, Fields] = {}
        self._encoded: dict[str, bytes] = {}
        self._stamp: tuple[int, int, int] | None = None
        self._read()
        read_manifest(self._file)
        self.written: dict[str, Fields] = {}
        self.spared: list[str] = []
        self.earlier: list[str] = []
        self._waiting: queue.Queue[Harvested | None] = queue.Queue(_MOST_WAITING)
        self._thread = ThreadPoolExecutor(1)
        self._writing = self._thread.submit(self._write_all)

    def spelling_of(self, game: str) -> str:
        """Give the corpus's own spelling of a game's name."""
        known = (fields["game"] for fields in self._frames.values())
        return next((name for name in known if name.casefold() == game.casefold()), game)

    def others_of(self, game: str) -> list[str]:
        """List a game's frames from earlier harvests that this one has not come to."""
        harvested = (
            name for name, fields in self._frames.items() if fields["game"] == game and RECORD in fields
        )
        return [name for name in harvested if name not in self.written and name not in self.spared]

    def put(self, frame: Harvested | None) -> None:
        while not self._writing.done():
            with suppress(queue.Full):
                return self._waiting.put(frame, timeout=0.1)
        return self._writing.result()

    def close(self) -> None:
        """Wait until all is on disk."""
        with self._thread:
            self.put(None)
            self._writing.result()

    def _write_all(self) -> None:
        while True:
            batch = [self._waiting.get()]
            batch += [self._waiting.get() for _ in range(self._waiting.qsize())]
            if frames := [frame for frame in batch if frame]:
                self._write(frames)
            if batch[-1] is None:
                return

    def _write(self, batch: list[Harvested]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with locked(self._file):
            self._read()
            retired, log = RetiredIds(self._folder), self._folder / HARVESTED
            known = set(log.read_text("utf-8").split()) if log.exists() and self._file.exists() else set()
            deleted = retired.frames | (known - self._frames.keys())
            targets, images = self._target_ids(), self._images()
            for frame in batch:
                if frame.fields["id"] not in deleted:
                    self._renew(frame, retired)
            add_note(self._folder, NOTE)
            gone = targets - self._target_ids()
            replace_file(self._file, b"".join(self._encoded.values()))
            self._stamp = self._stamp_now()
            retired.retire((), gone)
            replace_file(log, "".join(f"{name}\n" for name in sorted(known | self.written.keys())).encode())
            for image in images - self._images():
                if (path := (self._folder / image).resolve()).is_relative_to(self._folder.resolve()):
                    path.unlink(missing_ok=True)

    def _renew(self, frame: Harvested, retired: RetiredIds) -> None:
        name, pixels = frame.fields["id"], frame.snapshot.pixels
        old = self._frames.get(name, {})
        old_pixels = self._pixels(old) if old else None
        old_hash = None if old_pixels is None else pixels_hash(old_pixels)
        if old_hash not in (None, record_of(old).pixels):  # A new picture would show what was blacked out.
            self.spared.append(name)
            return
        fields, left_behind = merge(frame, old, old_pixels, retired.targets)
        original = self._frames.get(fields.get("duplicate_of", ""))
        # With the views in another order, two frames would each be said to repeat the other.
        if original is None or original.get("duplicate_of") == name:
            fields.pop("duplicate_of", None)
        if old_hash != (new_hash := record_of(fields).pixels):
            fields["image"] = f"{safe_file_name(fields['game'])}/{name}-{new_hash[:6]}.png"
            (self._folder / fields["image"]).parent.mkdir(exist_ok=True)
            replace_file(self._folder / fields["image"], encode_pixels(pixels, "png"))
        self._set({"id": name, "image": fields["image"]} | fields)
        self.written[name] = fields
        if left_behind:
            kept = {key: value for key, value in old.items() if key not in (RECORD, "texts", "elements")}
            earlier = f"{name}-earlier-{record_of(old).pixels[:6]}"
            while earlier in self._frames or earlier in retired.frames:
                earlier += "x"
            self._set(kept | left_behind | {"id": earlier})
            self.earlier.append(earlier)

    def _pixels(self, fields: Fields) -> Pixels | None:
        try:
            return StoredFrame(self._folder / fields["image"].replace("\\", "/")).pixels
        except ImageError:
            return None

    def _set(self, fields: Fields) -> None:
        self._frames[fields["id"]], self._encoded[fields["id"]] = fields, encoded(fields)

    def _read(self) -> None:
        """Read the corpus, if anything else has changed it."""
        if (stamp := self._stamp_now()) == self._stamp:
            return
        self._frames, self._encoded = {}, {}
        for line in read_lines(self._file) if stamp else ():
            if line.labels.id in self._frames:
                raise InputError(f"{self._file}:{line.number}: duplicate frame id {line.labels.id!r}")
            targets = [_lower_case(target) for target in line.fields["targets"]]
            self._set(line.fields | {"id": line.labels.id, "targets": targets})
        self._stamp = stamp

    def _stamp_now(self) -> tuple[int, int, int] | None:
        if not self._file.exists():
            return None
        status = self._file.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _target_ids(self) -> set[str]:
        return {target["id"] for fields in self._frames.values() for target in fields["targets"]}

    def _images(self) -> set[str]:
        return {fields["image"] for fields in self._frames.values()}


def add_note(corpus: Path, note: str) -> None:
    """Add a sentence to the datasheet, unless it has it."""
    file = corpus / "manifest.json"
    manifest: Fields = json.loads(file.read_text("utf-8-sig")) if file.exists() else {"format_version": 1}
    key = next((key for key in manifest if key.strip().lower() == "notes"), "notes")
    if note not in manifest.setdefault(key, []):
        manifest[key].append(note)
        replace_file(file, json.dumps(manifest, indent=2, ensure_ascii=False).encode() + b"\n")


def _lower_case(target: Fields) -> Fields:
    """Spell our own fields of a target as we write them."""
    return {
        key.lower() if key.lower() in Target.__struct_fields__ else key: value
        for key, value in target.items()
    }
