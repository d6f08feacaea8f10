"""A corpus whose labels and images have all been checked."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import msgspec

from screengauge.corpus.labels import read_labels
from screengauge.corpus.schema import LabelledFrame
from screengauge.errors import CorpusError, ImageError
from screengauge.geometry import FrameBox, Size
from screengauge.images import read_image


@dataclass(frozen=True)
class CorpusFrame:
    labels: LabelledFrame
    image: Path
    image_sha256: str


@dataclass(frozen=True)
class Corpus:
    folder: Path
    frames: list[CorpusFrame]

    @property
    def digest(self) -> str:
        """Of labels and image bytes: not of file names, line order, or how the JSON was written."""
        digest = hashlib.sha256()
        for frame in sorted(self.frames, key=lambda frame: frame.labels.id):
            digest.update(
                msgspec.json.encode(msgspec.structs.replace(frame.labels, image=frame.image_sha256))
            )
        return digest.hexdigest()

    @property
    def overhanging(self) -> int:
        """How many target boxes reach past their frame. Only the part inside can be hit."""
        return sum(
            FrameBox(*target.box).clipped(Size(*frame.labels.size)) != target.box
            for frame in self.frames
            for target in frame.labels.targets
        )


def load_corpus(
    location: Path, threads: int = 1, on_progress: Callable[[int, int], None] = lambda done, total: None
) -> Corpus:
    """Decode every image, since nothing less finds a corrupt one, and raise all problems together."""
    labels = read_labels(location)
    folder = labels.file.parent
    problems = list(labels.problems)
    frames = []
    executor = ThreadPoolExecutor(threads)
    try:
        checks = {line: executor.submit(_check_image, folder, frame) for line, frame in labels.frames.items()}
        for done, (line, check) in enumerate(checks.items(), 1):
            try:
                frames.append(check.result())
            except ImageError as error:
                problems.append((line, str(error)))
            on_progress(done, len(checks))
    finally:
        executor.shutdown(cancel_futures=True)
    if problems:
        raise CorpusError([f"{labels.file}:{line}: {cause}" for line, cause in sorted(problems)])
    return Corpus(folder, frames)


def _check_image(folder: Path, frame: LabelledFrame) -> CorpusFrame:
    path = folder / frame.image.replace("\\", "/")
    image = read_image(path)
    found = Size(image.pixels.shape[1], image.pixels.shape[0])
    if found != frame.size:
        raise ImageError(f"image {path} is {found}, but the frame's size says {Size(*frame.size)}")
    return CorpusFrame(frame, path, image.sha256)
