"""Find the image that a label file names. Such names are often from another machine, or another folder."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from screengauge.corpus.formats.detections import IMAGE_SUFFIXES
from screengauge.errors import ImageError

_USUAL_FOLDERS = ("images", "JPEGImages")
_UPLOAD_PREFIX = r"^[0-9a-f]{8}-"
"""What Label Studio puts before an uploaded file's name."""


class Finder:
    def __init__(self, source: Path, images: Path | None) -> None:
        home = source.absolute() if source.is_dir() else source.absolute().parent
        beside = [home.parent / name for name in _USUAL_FOLDERS]
        self.roots: Sequence[Path] = [images] if images else [home, *filter(Path.is_dir, beside)]

    def find(self, name: str) -> Path | None:
        """The file that shares most of the end of its path, in any letter case. It may lack its suffix."""
        path = Path(name.replace("\\", "/"))
        if exact := next((root / path for root in self.roots if (root / path).is_file()), None):
            return exact
        *folders, last = _folded(path) or [""]
        found = self._index.get(last) or self._index.get(re.sub(_UPLOAD_PREFIX, "", last), [])
        ranked = defaultdict(list)
        for file in found:
            pairs = zip(reversed(folders), reversed(_folded(file.parent)), strict=False)
            ranked[next((i for i, (a, b) in enumerate(pairs) if a != b), len(folders))].append(file)
        if len(best := ranked[max(ranked, default=0)]) > 1:
            raise ImageError(f"{name} could be {best[0]} or {best[1]}; say which folder with --images")
        return next(iter(best), None)

    @cached_property
    def _index(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        files = {
            file for root in self.roots for file in root.rglob("*") if file.suffix.lower() in IMAGE_SUFFIXES
        }
        for file in sorted(files):
            for key in {_folded(file)[-1], _folded(file.with_suffix(""))[-1]}:
                index[key].append(file)
        return index


def _folded(path: Path) -> list[str]:
    return [unicodedata.normalize("NFC", part).casefold() for part in path.parts]
