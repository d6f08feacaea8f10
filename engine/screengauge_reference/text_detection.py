"""Find lines of text with a differentiable-binarisation detector (PP-OCR). Screen text is upright."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge.agents.views import fitted, reduced, resized
from screengauge.errors import AgentError
from screengauge.geometry import Size, box_array
from screengauge.protocol import Frame
from screengauge_kernels.edges import regions
from screengauge_kernels.windows import padded
from screengauge_reference.edges import EDGE_PIXELS, Edges
from screengauge_reference.inference import Model
from screengauge_reference.text_windows import CELL, STRIDE, busy_cells, windows_over

_FAINT_PROBABILITY, _TEXT_PROBABILITY = 0.2, 0.3
"""A line reaches as far as the first, and is scored where it is over the second."""
_UNSHRINK_RATIO = 1.44
_WHOLE_PIXELS, _NARROWED_PIXELS, _NARROWEST, _MOST_PIXELS = 550_000, 460_800, 0.5, 2_000_000


def detected_size(frame: Size, scale: float) -> Size:
    """Choose the detector's input size. A large frame loses up to half its width before any height.

    Rows tell one line from the next, while a line of narrow glyphs is still a line. Beyond the ceiling,
    games mostly draw their text larger too.
    """
    pixels = frame.width * frame.height
    narrowing = 1 if pixels <= _WHOLE_PIXELS else max(_NARROWED_PIXELS / pixels, _NARROWEST)
    ceiling = min(1, math.sqrt(_MOST_PIXELS / (pixels * narrowing)))
    scales = max(scale * narrowing, min(scale, _NARROWEST)), scale
    return Size(*(max(1, round(side * each * ceiling)) for side, each in zip(frame, scales, strict=True)))


def check_detector(model: Model) -> None:
    size = model.input_size(Size(STRIDE, STRIDE))
    if (shape := model.probe(size)[0].shape) != (1, 1, size.height, size.width):
        raise AgentError(
            f"the text detector {model.file.path} gives {list(shape)} for a {size} image; "
            "expected [1, 1, height, width], each pixel's probability of being text"
        )


def detect_text(model: Model, frame: Frame, scale: float, threshold: float) -> NDArray[np.float64]:
    """Find lines' boxes in frame pixels, with a margin round the glyphs. ``threshold`` is on a mean."""
    if all(fixed := model.input_size(Size(0, 0))):
        view = fitted(frame, fixed)
        width, height = view.shown.size
        whole = np.pad(view.shown.pixels, [(0, fixed.height - height), (0, fixed.width - width), (0, 0)])
        return view.rows_to_frame(_boxes(_probability(model, whole)[:height, :width], threshold))
    view = resized(frame, detected_size(frame.size, scale), sharp=True)
    # Padded to the detector's stride, not stretched: resampling blurs small bitmap fonts.
    width, height = view.shown.size
    pixels = cv2.copyMakeBorder(
        view.shown.pixels, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REPLICATE
    )
    probability = np.zeros(pixels.shape[:2], np.float32)
    busy = busy_cells(Edges(reduced(frame, EDGE_PIXELS).shown.pixels), view.shown.size)
    for left, top, right, bottom in windows_over(busy):
        (rows, kept_rows), (columns, kept_columns) = (
            _context(top, bottom, busy.shape[0]),
            _context(left, right, busy.shape[1]),
        )
        kept = kept_rows, kept_columns
        probability[rows, columns][kept] = _probability(model, pixels[rows, columns])[kept]
    return view.rows_to_frame(_boxes(probability[:height, :width], threshold))


def _probability(model: Model, pixels: cv2.typing.MatLike) -> NDArray[np.float32]:
    blob = cv2.dnn.blobFromImage(pixels, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
    return np.asarray(model.run(blob)[0][0, 0], np.float32)


def _context(start: int, stop: int, limit: int) -> tuple[slice, slice]:
    """Give the pixels to run for these cells, and where in them the cells lie."""
    length = padded(stop - start, limit)
    first = min(max(start - 1, 0), limit - length)
    return slice(first * CELL, (first + length) * CELL), slice((start - first) * CELL, (stop - first) * CELL)


def _boxes(probability: NDArray[np.float32], threshold: float) -> NDArray[np.float64]:
    boxes = []
    for x1, y1, x2, y2, _ in regions((probability > _FAINT_PROBABILITY).view(np.uint8)).tolist():
        width, height, core = x2 - x1, y2 - y1, probability[y1:y2, x1:x2]
        core = core[core > _TEXT_PROBABILITY]
        if min(width, height) >= 3 and core.size and core.mean() >= threshold:
            # The detector marks a shrunken core of each line.
            margin = _UNSHRINK_RATIO * width * height / (2 * (width + height))
            boxes.append((x1 - margin, y1 - margin, x2 + margin, y2 + margin))
    return box_array(boxes)
