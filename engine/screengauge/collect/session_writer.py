"""Add captured frames to a corpus, as one session, if they differ enough from all that it has."""

from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from screengauge.atomic_write import replace_file
from screengauge.corpus.editing import Fields, append, read_lines, safe_file_name
from screengauge.corpus.loading import image_path
from screengauge.corpus.near_duplicates import MOST_CHANGE, ThumbnailIndex, thumbnail
from screengauge.corpus.retired_ids import RetiredIds
from screengauge.errors import UsageError
from screengauge.images import StoredFrame, lossless

UNLABELLED = "unlabelled"


class SessionWriter:
    def __init__(
        self, corpus: Path, game: str, session: str, by: str, most_change: float = MOST_CHANGE
    ) -> None:
        self._file, self._seen = corpus / "frames.jsonl", ThumbnailIndex(most_change)
        self._fields = {"game": game, "session": session, "captured_by": by}
        frames = [line.labels for line in read_lines(self._file)] if self._file.exists() else []
        self._ids = {frame.id for frame in frames} | RetiredIds(corpus).frames
        for option, name in (("game", game), ("session", session)):
            if not 0 < len(name.strip()) <= 200:
                raise UsageError(f"--{option}: expected a name of up to 200 characters, found {name!r}")
            known = (getattr(frame, option) for frame in frames)  # The corpus's own spelling wins.
            alike = (each for each in known if each.casefold() == name.strip().casefold())
            self._fields[option] = next(alike, name.strip())
        for frame in frames:
            if frame.game == self._fields["game"]:
                self._seen.add(frame.id, thumbnail(StoredFrame(image_path(corpus, frame)).pixels))

    def repeated(self, pixels: NDArray[np.uint8]) -> str | None:
        """Return the id of a frame that this one nearly repeats, if there is one."""
        return self._seen.original_of(thumbnail(pixels))

    def keep(
        self, pixels: NDArray[np.uint8], geometry: Fields, scene_class: str = UNLABELLED, effort: int = 1
    ) -> Fields:
        """Write a frame's image and its line, and return the line's fields."""
        now = datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
        game, session = (safe_file_name(self._fields[field]) for field in ("game", "session"))
        suffix, data = lossless(pixels, effort)
        (self._file.parent / game).mkdir(parents=True, exist_ok=True)
        for number in count(1):
            name = f"{session}-{number:03}"
            if name not in self._ids and not (self._file.parent / game / f"{name}{suffix}").exists():
                break
        image = f"{game}/{name}{suffix}"
        replace_file(self._file.parent / image, data)
        fields: Fields = {"id": name, "image": image, "size": pixels.shape[1::-1], **self._fields}
        fields |= {"scene_class": scene_class, "captured_at": now, "geometry": geometry}
        append(self._file, fields := fields | {"privacy_reviewed": False, "targets": []})
        self._ids.add(name)
        self._seen.add(name, thumbnail(pixels))
        return fields
