"""Which labelled lines a reader got right. One rule serves screengauge and its peer."""

import unicodedata
from collections.abc import Sequence

from screengauge.contract import TextLine
from screengauge.corpus.schema import TextLabel
from screengauge.geometry import box_array
from screengauge_kernels.matching import coverage

_LEAST_OVERLAP = 0.4


def lines_read(labels: Sequence[TextLabel], found: Sequence[TextLine]) -> list[bool]:
    """A line is read when all its letters and digits appear, in order and unbroken, where it is.

    Case, spaces and punctuation are ignored, and so is reading a line in pieces or two lines as one.
    """
    found = sorted(found, key=lambda line: line.box.x1)
    true_boxes, found_boxes = box_array(label.box for label in labels), box_array(line.box for line in found)
    overlap = coverage(true_boxes, found_boxes).clip(coverage(found_boxes, true_boxes).T)
    return [
        _letters(label.text)
        in "".join(
            _letters(line.text) for line, share in zip(found, row, strict=True) if share >= _LEAST_OVERLAP
        )
        for label, row in zip(labels, overlap, strict=True)
    ]


def _letters(text: str) -> str:
    text = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    return "".join(filter(str.isalnum, text)) or text
