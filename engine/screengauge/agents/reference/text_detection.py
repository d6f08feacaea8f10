"""Find lines of text with a differentiable-binarisation detector (PP-OCR). Screen text is upright."""

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge.agents.reference.edges import Edges
from screengauge.agents.reference.inference import Model
from screengauge.agents.reference.text_windows import CELL, STRIDE, busy_cells, cheapest_windows, padded
from screengauge.agents.views import fitted, resized
from screengauge.contract import Frame
from screengauge.errors import AgentError
from screengauge.geometry import Size, box_array
from screengauge_kernels.edges import regions

_TEXT_PROBABILITY = 0.3
_UNSHRINK_RATIO = 1.6


def check_detector(model: Model) -> None:
    size = model.input_size(Size(STRIDE, STRIDE))
    if (shape := model.probe(size).shape) != (1, 1, size.height, size.width):
        raise AgentError(
            f"the text detector {model.file.path} gives {list(shape)} for a {size} image; "
            "expected [1, 1, height, width], each pixel's probability of being text"
        )


def detect_text(
    model: Model, frame: Frame, edges: Edges, scale: float, threshold: float
) -> NDArray[np.float64]:
    """Boxes in frame pixels, each with a margin round its glyphs. ``threshold`` is on a line's mean."""
    if all(fixed := model.input_size(Size(0, 0))):
        view = fitted(frame, fixed)
        width, height = view.shown.size
        whole = np.pad(view.shown.pixels, [(0, fixed.height - height), (0, fixed.width - width), (0, 0)])
        return view.rows_to_frame(_boxes(_probability(model, whole)[:height, :width], threshold))
    view = resized(frame, Size(*(max(1, round(side * scale)) for side in frame.size)))
    # Padded to the detector's stride, not stretched: resampling blurs small bitmap fonts.
    width, height = view.shown.size
    pixels = cv2.copyMakeBorder(
        view.shown.pixels, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REPLICATE
    )
    probability = np.zeros(pixels.shape[:2], np.float32)
    busy = busy_cells(edges, view.shown.size)
    for left, top, right, bottom in cheapest_windows(busy):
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
    """The pixels to run for these cells, and where in them the cells lie."""
    length = padded(stop - start, limit)
    first = min(max(start - 1, 0), limit - length)
    return slice(first * CELL, (first + length) * CELL), slice((start - first) * CELL, (stop - first) * CELL)


def _boxes(probability: NDArray[np.float32], threshold: float) -> NDArray[np.float64]:
    boxes = []
    for x1, y1, x2, y2, _ in regions((probability > _TEXT_PROBABILITY).view(np.uint8)).tolist():
        width, height, core = x2 - x1, y2 - y1, probability[y1:y2, x1:x2]
        if min(width, height) >= 3 and core[core > _TEXT_PROBABILITY].mean() >= threshold:
            # The detector marks a shrunken core of each line.
            margin = _UNSHRINK_RATIO * width * height / (2 * (width + height))
            boxes.append((x1 - margin, y1 - margin, x2 + margin, y2 + margin))
    return box_array(boxes)
