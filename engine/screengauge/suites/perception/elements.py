"""A frame's labelled elements, and the marks that find them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screengauge.corpus.schema import LabelledFrame
from screengauge.geometry import FrameBox, Size, box_array, point_array, shared_sides
from screengauge.protocol import Mark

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
    boxes, repeats = box_array(each.box for each in labelled), set[int]()
    shared, united = _shared_and_united(boxes, boxes)
    same = (shared > 0) & (shared >= _SAME_ELEMENT_IOU * united)
    for later, earlier in np.argwhere(np.tril(same, -1)).tolist():
        if earlier not in repeats:
            repeats.add(later)
    return [each for i, each in enumerate(labelled) if i not in repeats]


def finders(elements: Sequence[Element], marks: Sequence[Mark]) -> list[int]:
    """Give each element's mark, as its place in ``marks``, or -1. The best pairs go first.

    A mark finds only one element, and needs less overlap if its click point is inside that.
    """
    labels = box_array(element.box for element in elements)
    shared, united = _shared_and_united(labels, box_array(mark.box for mark in marks))
    iou = np.divide(shared, united, out=np.zeros_like(shared), where=shared > 0)
    (x1, y1, x2, y2), (x, y) = labels.T[..., None], point_array(mark.click for mark in marks).T
    fits = iou >= np.where((x1 <= x) & (x < x2) & (y1 <= y) & (y < y2), _LEAST_IOU, _ENOUGH_IOU)
    found, taken = [-1] * len(elements), set[int]()
    for i, j in np.argwhere(fits)[np.argsort(-iou[fits], kind="stable")].tolist():
        if found[i] < 0 and j not in taken:
            found[i] = j
            taken.add(j)
    return found


def _shared_and_united(
    first: NDArray[np.float64], second: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give the areas of the intersection and of the union of each pair of boxes."""
    across, down = shared_sides(first, second)
    first_areas, second_areas = ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (first, second))
    return across * down, first_areas[:, None] + second_areas - across * down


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
