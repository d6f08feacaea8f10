"""Find a corpus's near-duplicates during a run, decoding as few images for that as can be."""

import importlib
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Self

from screengauge.corpus.loading import Corpus, CorpusFrame
from screengauge.images import Thumbnail


class DuplicateSearch:
    """A search that takes its thumbnails from the workers, until it is started in the background."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._background, self._over = corpus, ThreadPoolExecutor(1), Event()
        self._search: Future[dict[str, str]] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._over.set()
        self._background.shutdown()

    def wants(self, frame: CorpusFrame) -> bool:
        """Say whether a worker should send this frame's thumbnail."""
        return self._search is None and self._corpus.lacks_thumbnail(frame)

    def take(self, frame: CorpusFrame, small: Thumbnail | None) -> None:
        """Take what came of a wanted thumbnail. An agent that did not need one image may need none."""
        if small is None:
            self.start()
        else:
            self._corpus.keep_thumbnail(frame, frame.image_sha256, small)

    def start(self) -> Future[dict[str, str]]:
        """Decode the images that are left, and map each frame that nearly repeats another to that one."""
        if self._search is None:
            if any(map(self._corpus.lacks_thumbnail, self._corpus.frames)):
                # While it is being imported it changes sys.path, which a worker started just then would get.
                importlib.import_module("cv2")
            self._search = self._background.submit(self._corpus.near_duplicates, self._over.is_set)
        return self._search
