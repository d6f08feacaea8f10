"""Fuse lines of text, the marking network's controls, and objects into marks: one for each thing."""

from collections.abc import Sequence

import numpy as np

from screengauge.geometry import FrameBox, Size, box_array
from screengauge.protocol import Frame, Mark, TextLine
from screengauge_reference.marking import Control
from screengauge_reference.numbering import numbered
from screengauge_reference.overlap import Boxes, coverage, unsuppressed
from screengauge_reference.text_lines import ReadLine

_ROW_ASPECT = 9
_HELD_SHARE, _UNFRAMED_REACH = 0.6, 3
_TALLEST_HOLDER = 5
"""In heights of a line. Anything taller is a panel or a picture, and the line is not its caption."""
_LEAST_CAPTIONED, _LEAST_BLANK = 0.55, 0.55
_LEAST_BARE = {"box": 0.45, "checkbox": 0.3, "icon": 0.4, "item": 0.45}
_FAINTEST_INK = 20
_WEAKEST_OBJECT, _MOST_CONSIDERED = 0.45, 500
_PROSE_WORDS = 8
_SMALL_CONTROL, _FRAGMENT_SHARE = 70, 0.5


def fuse(
    lines: Sequence[ReadLine],
    controls: Sequence[Control],
    patches: Boxes,
    size: Size,
    most: int,
    *,
    marks_prose: bool = True,
) -> tuple[Mark, ...]:
    """Make marks of the text, and of up to ``most`` controls with no caption. Objects fill any room left.

    ``patches`` are rows of a box and a strength. Prose is a long line that no control holds.
    """
    captioned, bare = _captioned(lines, controls, size, marks_prose)
    bare = [each for each in bare if each.confidence >= _LEAST_BARE[each.form]]
    marks = captioned + [
        Mark(0, box, box.centre, "icon" if form == "item" else form, confidence=confidence)
        for box, form, confidence in _whole(bare, controls)[:most]
    ]
    small = [mark for mark in marks if mark.text or max(mark.box.width, mark.box.height) < _SMALL_CONTROL]
    objects = _objects(patches, box_array(mark.box for mark in small), size)
    return numbered(marks + objects[: max(most - len(marks), 0)])


def visible(controls: Sequence[Control], frame: Frame) -> list[Control]:
    """Leave out controls in which nothing is drawn, as in the gap between two rules, but for sure fields."""
    return [
        each
        for each in controls
        if (each.form != "item" and each.confidence >= _LEAST_BLANK) or not _is_blank(frame, each.box)
    ]


def _is_blank(frame: Frame, box: FrameBox) -> bool:
    x1, y1, x2, y2 = map(int, box)
    inside = frame.pixels[y1 + 2 : y2 - 1, x1 + 2 : x2 - 1]
    return bool(inside.size) and np.abs(inside.astype(np.int16) - inside[0, 0]).max() < _FAINTEST_INK


def fuse_detected(
    lines: Sequence[TextLine], elements: Sequence[Mark], size: Size, most: int
) -> tuple[Mark, ...]:
    """Make marks of the lines, and of the elements from the user's detector that no caption stands for.

    A line takes the smallest element that holds it alone.
    """
    boxes = box_array(mark.box for mark in elements)
    holds = coverage(box_array(line.box for line in lines), boxes) > _HELD_SHARE
    captioned = []
    for line, holders in zip(lines, holds & (holds.sum(axis=0) == 1), strict=True):
        frames = [
            elements[j].box for j in np.flatnonzero(holders).tolist() if _can_hold(elements[j].box, line)
        ]
        holder = min(frames, key=lambda box: box.width * box.height, default=None)
        captioned.append(_line_mark(line, holder, "box", size))
    taken = coverage(boxes, box_array(mark.box for mark in captioned)).max(axis=1, initial=0) > 0.9
    rest = [mark for mark, covered in zip(elements, taken, strict=True) if not covered]
    return numbered(captioned + rest[:most])


def _captioned(
    lines: Sequence[ReadLine], controls: Sequence[Control], size: Size, marks_prose: bool
) -> tuple[list[Mark], list[Control]]:
    """Make a mark of each line, or of the controls within it. Also give the controls that have no text."""
    text_boxes, boxes = box_array(each.line.box for each in lines), box_array(each.box for each in controls)
    held = coverage(text_boxes, boxes)
    marks, used = [], set[int]()
    for i in np.argsort(text_boxes[:, 0], kind="stable").tolist():
        line = lines[i].line
        touching = [j for j in np.flatnonzero(held[i]).tolist() if _can_hold(controls[j].box, line)]
        holders = [j for j in touching if held[i, j] > _HELD_SHARE]
        level = [j for j in touching if controls[j].box.y1 < line.box.centre.y < controls[j].box.y2]
        parts = {
            j: lines[i].words_within(controls[j].box) for j in level if j not in holders and j not in used
        }
        parts = {j: text for j, text in parts.items() if text}
        holder = next((j for j in holders if j not in used), None)
        if holder is None and (whole := [j for j, text in parts.items() if text == line.text]):
            holder, parts = whole[0], {}
        used.update(holders, parts, [] if holder is None else [holder])
        links = {j: text for j, text in parts.items() if controls[j].confidence >= _LEAST_CAPTIONED}
        if holder is not None:
            marks.append(_line_mark(line, controls[holder].box, controls[holder].form, size))
            continue
        words, linked = len(line.text.split()), sum(len(text.split()) for text in links.values())
        if linked < words and (marks_prose or words < _PROSE_WORDS):
            marks.append(_line_mark(line, None, "item", size))
        marks += [Mark(0, controls[j].box, controls[j].box.centre, "text", text) for j, text in links.items()]
    on_text = coverage(boxes, text_boxes).sum(axis=1) > 0.45
    return marks, [each for j, each in enumerate(controls) if j not in used and not on_text[j]]


def _whole(bare: list[Control], controls: Sequence[Control]) -> list[Control]:
    """Leave out what is a fragment of a surer control that it lies on."""
    boxes, others = box_array(each.box for each in bare), box_array(each.box for each in controls)
    surer = np.less.outer([each.confidence for each in bare], [each.confidence for each in controls])
    alike = np.maximum(coverage(boxes, others), coverage(others, boxes).T) > _FRAGMENT_SHARE
    return [bare[i] for i in np.flatnonzero(~(alike & surer).any(axis=1)).tolist()]


def _can_hold(box: FrameBox, line: TextLine) -> bool:
    return box.height < line.box.height * _TALLEST_HOLDER


def _line_mark(line: TextLine, holder: FrameBox | None, form: str, size: Size) -> Mark:
    x1, y1, x2, y2 = (holder or line.box).joined(line.box).clipped(size)
    if form != "box":  # Nothing shows where such a control ends, so its mark stays near its text.
        reach = _UNFRAMED_REACH * line.box.height
        x1, x2 = max(x1, line.box.x1 - reach), min(x2, line.box.x2 + reach)
    role = "text" if holder is None else "row" if x2 - x1 > _ROW_ASPECT * (y2 - y1) else "button"
    return Mark(0, FrameBox(x1, y1, x2, y2), line.box.centre, role, line.text)


def _objects(patches: Boxes, taken: Boxes, size: Size) -> list[Mark]:
    """Make marks of the strongest patches that are clear of other marks, and of each other's middles."""
    patches = patches[patches[:, 4] > _WEAKEST_OBJECT]
    patches = patches[np.argsort(-patches[:, 4], kind="stable")[:_MOST_CONSIDERED]]
    patches = patches[coverage(patches[:, :4], taken).sum(axis=1) < 0.15]
    centres = (patches[:, :2] + patches[:, 2:4]) / 2
    reach = (patches[:, 2:4] - patches[:, :2]).clip(20, 48) / 2
    alone = unsuppressed(np.hstack([centres - reach, centres + reach]), 0.15)
    boxes = ((FrameBox(*corners).clipped(size), strength) for *corners, strength in patches[alone].tolist())
    return [Mark(0, box, box.centre, "object", confidence=strength) for box, strength in boxes]
