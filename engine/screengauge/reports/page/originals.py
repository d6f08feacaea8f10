"""The images that a run was measured on, and how to tell whether the files still hold them."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from screengauge.corpus.editing import labels_file, read_lines
from screengauge.corpus.labels import Labels, read_labels
from screengauge.corpus.loading import Corpus, CorpusFrame, image_path
from screengauge.corpus.schema import LabelledFrame
from screengauge.errors import InputError, UsageError
from screengauge.images import StoredFrame
from screengauge.runs.folder import Run
from screengauge.runs.header import Header
from screengauge.store import NO_STORE


class Original(NamedTuple):
    """An image's file, with whatever is known of the image that the run had."""

    file: Path
    sha256: str | None = None
    size: tuple[int, int] | None = None
    written_by: datetime | None = None
    """For want of a digest: a file that was written after this may hold another image."""

    def differs_from(self, image: StoredFrame) -> bool:
        return self.sha256 not in (None, image.digest) or self.size not in (None, image.size)

    def is_newer_than_the_run(self) -> bool:
        if self.sha256 or self.written_by is None:
            return False
        status = self.file.stat()  # A file that was renamed or copied into place may keep an old mtime.
        return max(status.st_mtime, status.st_ctime) > self.written_by.timestamp()


class CorpusImages(NamedTuple):
    """A run's frames by name: the labels of all, the images that a page may show, and why any are lacking."""

    labels: dict[str, LabelledFrame]
    originals: dict[str, Original]
    notes: list[str]


def written_by(header: Header, named: Path | None) -> datetime | None:
    """Find a time after which a run's images were not written, unless the user has ``named`` a copy."""
    if named:
        return None
    started = header.started_at
    return started if started.microsecond else started + timedelta(seconds=1)  # Once kept to the second.


def corpus_images(run: Run, named: Path | None, reviewed_only: bool) -> CorpusImages:
    """Find a run's frames, in the ``named`` folder or else where the run found them."""
    try:
        found = _corpus_originals(run, named)
    except (InputError, UsageError) as error:  # The second is for a split that the corpus no longer has.
        note = f"There are no pictures, and no map of the misses: {error}."
        return CorpusImages({}, {}, [f"{note} Name the corpus as it was with --corpus."])
    withheld = set()
    if reviewed_only:
        lines = read_lines(labels_file(named or Path(run.header.corpus_path)))
        withheld = {line.provenance.id for line in lines if not line.provenance.privacy_reviewed}
    return CorpusImages(
        {name: labels for name, (labels, _) in found.items()},
        {name: original for name, (_, original) in found.items() if name not in withheld},
        ["Frames that have had no privacy review have no picture, as --reviewed-only asks."]
        if withheld
        else [],
    )


def _corpus_originals(run: Run, named: Path | None) -> dict[str, tuple[LabelledFrame, Original]]:
    header, by_line = run.header, dict[int, LabelledFrame]()
    labels = read_labels(named or Path(header.corpus_path), by_line, header.split)
    if labels.digest != header.labels_digest:
        raise InputError(f"{labels.file} does not have the labels that this run was measured on")
    frames, limit = list(by_line.values()), written_by(header, named)
    digests = dict(run.rows.select("frame", "image_sha256").drop_nulls().unique("frame").iter_rows())
    if not digests and header.read_images:
        digests = _unchanged_digests(header, labels, frames)
    return {
        frame.id: (
            frame,
            Original(image_path(labels.file.parent, frame), digests.get(frame.id), frame.size, limit),
        )
        for frame in frames
    }


def _unchanged_digests(header: Header, labels: Labels, frames: list[LabelledFrame]) -> dict[str, str]:
    """Check a run whose rows have no digests. The header's shows that some image changed, and not which."""
    files = [image_path(labels.file.parent, frame) for frame in frames]
    with ThreadPoolExecutor(4) as threads:
        digests = list(threads.map(_sha256, files))
    found = [CorpusFrame(*each, None, 0) for each in zip(frames, files, digests, strict=True)]
    if Corpus(labels, found, 1, NO_STORE).digest != header.corpus_digest:
        raise InputError(f"an image of {labels.file} has changed since this run")
    return {frame.labels.id: frame.image_sha256 for frame in found}


def _sha256(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"image {file} cannot be read ({error.strerror})") from error
