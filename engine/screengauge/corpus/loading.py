"""A corpus whose labels and images have all been checked."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from screengauge.corpus.attributes import without_attributes
from screengauge.corpus.labels import Labels, read_labels
from screengauge.corpus.near_duplicates import near_duplicate_groups, near_duplicates
from screengauge.corpus.schema import LabelledFrame
from screengauge.errors import ImageError, InputError, Problem
from screengauge.geometry import Size
from screengauge.images import THUMBNAIL_SHAPE, StoredFrame, Thumbnail, thumbnail
from screengauge.store import NO_STORE, Store, key_of
from screengauge.version import code_digest


@dataclass(frozen=True)
class CorpusFrame:
    labels: LabelledFrame
    image: Path
    image_sha256: str
    thumbnail: Thumbnail | None = field(compare=False)
    """Its thumbnail, if checking the image meant decoding it."""
    first_target: int
    """The index of its first target in ``Labels.targets``."""


@dataclass(frozen=True)
class Corpus:
    labels: Labels
    frames: list[CorpusFrame]
    threads: int = field(compare=False)
    """How many threads decode its images."""
    store: Store = field(compare=False)
    _by_frame: dict[str, Thumbnail] = field(default_factory=dict, init=False, compare=False, repr=False)
    """The thumbnails that were made after the check, by frame, so that no image is decoded twice."""

    @property
    def folder(self) -> Path:
        return self.labels.file.parent

    def near_duplicates(self, abandoned: Callable[[], bool] = lambda: False) -> dict[str, str]:
        """Map each frame that nearly repeats another to that one."""
        return near_duplicates(self._thumbnails(abandoned).items()) | self.labels.duplicates

    def near_duplicate_groups(self) -> dict[str, str]:
        """Map each frame to a name that it shares with its near-duplicates, with theirs, and so on."""
        return near_duplicate_groups(self._thumbnails(lambda: False), self.labels.duplicates)

    def lacks_thumbnail(self, frame: CorpusFrame) -> bool:
        return frame.thumbnail is None and frame.labels.id not in self._by_frame

    def keep_thumbnail(self, frame: CorpusFrame, image_sha256: str, small: Thumbnail) -> None:
        """Take a frame's thumbnail from whoever has decoded its image, which had this digest."""
        self._by_frame[frame.labels.id] = small
        self.store.put(_cache_key(image_sha256), small.tobytes())

    def _thumbnails(self, abandoned: Callable[[], bool]) -> dict[str, Thumbnail]:
        def add(frame: CorpusFrame) -> None:
            if self.lacks_thumbnail(frame) and not abandoned():
                image = StoredFrame(frame.image)
                self.keep_thumbnail(frame, image.digest, thumbnail(image.pixels))

        with ThreadPoolExecutor(self.threads) as decoding:
            list(decoding.map(add, filter(self.lacks_thumbnail, self.frames)))
        checked = {frame.labels.id: frame.thumbnail for frame in self.frames if frame.thumbnail is not None}
        known = checked | self._by_frame
        return {frame.labels.id: known[frame.labels.id] for frame in self.frames if frame.labels.id in known}

    @cached_property
    def digest(self) -> str:
        """A digest of labels and images: not of attributes, file names, line order, or the JSON's form."""
        digest = hashlib.sha256()
        for frame in sorted(self.frames, key=lambda frame: frame.labels.id):
            labels = msgspec.structs.replace(frame.labels, image=frame.image_sha256)
            digest.update(without_attributes(msgspec.json.encode(labels)))
        return digest.hexdigest()


def load_corpus(
    location: Path,
    threads: int = 1,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    split: str | None = None,
    store: Store = NO_STORE,
) -> Corpus:
    """Check every image, and raise all problems together."""
    corpus, problems = inspect_corpus(location, threads, on_progress, split, store)
    if problems:
        raise InputError.listing(corpus.labels.file, problems)
    return corpus


def inspect_corpus(
    location: Path,
    threads: int,
    on_progress: Callable[[int, int], None],
    split: str | None = None,
    store: Store = NO_STORE,
) -> tuple[Corpus, list[Problem]]:
    """Return a corpus of the frames whose images can be used, and all that is wrong."""
    by_line: dict[int, LabelledFrame] = {}
    labels = read_labels(location, by_line, split)
    problems = list(labels.problems)
    frames, targets = [], 0
    executor = ThreadPoolExecutor(threads)
    try:
        folder = labels.file.parent
        checks = [executor.submit(_check_image, folder, frame, store) for frame in by_line.values()]
        for done, ((line, frame), check) in enumerate(zip(by_line.items(), checks, strict=True), 1):
            try:
                frames.append(CorpusFrame(frame, *check.result(), targets))
            except ImageError as error:
                problems.append((line, str(error)))
            targets += len(frame.targets)
            on_progress(done, len(checks))
    finally:
        executor.shutdown(cancel_futures=True)
    return Corpus(labels, frames, threads, store), problems


def image_path(folder: Path, frame: LabelledFrame) -> Path:
    return folder / frame.image.replace("\\", "/")


def _check_image(folder: Path, frame: LabelledFrame, store: Store) -> tuple[Path, str, Thumbnail | None]:
    path = image_path(folder, frame)
    image = StoredFrame(path)
    if image.size != frame.size:
        cause = f"image {path} is {image.size}, but the frame's size says {Size(*frame.size)}"
        if image.upright_size == frame.size:
            cause += "; a corpus ignores EXIF rotation, so save the image upright"
        raise ImageError(cause)
    if known := store.get(_cache_key(image.digest)):  # These very bytes have been decoded before.
        return path.absolute(), image.digest, np.frombuffer(known, np.uint8).reshape(THUMBNAIL_SHAPE).copy()
    if (pixels := image.verify()) is None:
        return path.absolute(), image.digest, None
    store.put(_cache_key(image.digest), (small := thumbnail(pixels)).tobytes())
    return path.absolute(), image.digest, small


def _cache_key(image_sha256: str) -> str:
    return f"images/{key_of(code_digest(), image_sha256)}"
