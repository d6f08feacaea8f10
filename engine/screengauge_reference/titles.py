"""Titles: lines too tall for the marking network at full size, which it finds in a reduced frame."""

import numpy as np

from screengauge.geometry import box_array
from screengauge_reference.marking import Line
from screengauge_reference.overlap import coverage

REDUCTION, LEAST_CONFIDENCE = 4, 0.85
_SHORTEST = 80
"""The height of a box, in pixels at full size. Anything less is found well there."""
_WHOLE_SHARE, _PIECE_SHARE, _PIECE_HEIGHT_SHARE = 0.75, 0.6, 0.4


def with_titles(lines: list[Line], coarse: list[Line]) -> list[Line]:
    """Add the tall ones of the ``coarse`` lines that ``lines`` lacks, in place of any pieces of them."""
    tall = [line for line in coarse if line.box.height >= _SHORTEST]
    boxes = box_array(line.box for line in lines)
    known = coverage(box_array(line.box for line in tall), boxes).max(axis=1, initial=0) >= _WHOLE_SHARE
    titles = [tall[i] for i in np.flatnonzero(~known).tolist()]
    inside = coverage(boxes, box_array(title.box for title in titles)) > _PIECE_SHARE
    shares = np.divide.outer([line.box.height for line in lines], [title.box.height for title in titles])
    pieces = (inside & (shares > _PIECE_HEIGHT_SHARE)).any(axis=1)
    return titles + [lines[i] for i in np.flatnonzero(~pieces).tolist()]
