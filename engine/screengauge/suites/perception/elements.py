"""A frame's labelled elements, and the marks that find them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from screengauge.corpus.schema import LabelledFrame
from screengauge.geometry import FrameBox, Size, box_array, point_array
from screengauge.protocol import Mark
from screengauge_kernels.matching import match_elements, match_to_earlier

_ENOUGH_IOU, _LEAST_IOU = 0.5, 0.1
_SAME_ELEMENT_IOU = 0.8


class Element(NamedTuple):
    id: str
    description: str
    kind: str | None
    box: FrameBox


def elements_of(frame: LabelledFrame) -> list[Element]:
    """List a frame's targets' boxes and its ``elements``. A box that is labelled twice is one element."""
    labelled = [each._replace(box=each.box.clipped(Size(*frame.size))) for each in _labelled(frame)]
    firsts = match_to_earlier(box_array(each.box for each in labelled), _SAME_ELEMENT_IOU)
    return [labelled[i] for i in np.unique(firsts)]


def finders(elements: Sequence[Element], marks: Sequence[Mark]) -> list[int]:
    """Give each element's mark, as its place in ``marks``, or -1."""
    boxes, clicks = box_array(mark.box for mark in marks), point_array(mark.click for mark in marks)
    found: list[int] = match_elements(
        box_array(e.box for e in elements), boxes, clicks, _ENOUGH_IOU, _LEAST_IOU
    ).tolist()
    return found


def _labelled(frame: LabelledFrame) -> Iterator[Element]:
    for target in frame.targets:
        first = [target.box] if target.box else []
        if target.polygon and not target.box:
            corners = point_array(target.polygon)
            first = [(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())]
        for i, box in enumerate([*first, *target.boxes]):
            yield Element(
                f"{target.id}#box-{i}" if i else target.id, target.description, target.kind, FrameBox(*box)
            )
    for i, element in enumerate(frame.elements):
        yield Element(
            f"{frame.id}#element-{i}", element.role or "element", element.role, FrameBox(*element.box)
        )
