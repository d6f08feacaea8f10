"""Read detected lines with a CTC recogniser (PP-OCR)."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from statistics import fmean
from typing import Any, NamedTuple

import cv2
import numpy as np
import onnx
import yaml
from numpy.typing import NDArray

from screengauge.agents.views import View, cropped
from screengauge.errors import AgentError
from screengauge.geometry import FrameBox, Size
from screengauge.protocol import Frame, TextLine
from screengauge_reference.edges import FAINT_EDGE, Edges
from screengauge_reference.inference import Model, Runtime
from screengauge_reference.weights import PerceptionWeights

_HEIGHT, _STEP, _MAX_WIDTH = 48, 8, 3200
_QUICK_HEIGHT, _QUICK_WIDTH_SHARE, _QUICK_TRIM = 32, 0.85, 0.05
"""A line is read squat and a little narrow: as well as at the trained size, for three fifths of the cost."""
_MARGIN_SHARE = 0.17
"""How much of a detected box's height is margin, on each side."""
_WIDEST_SPACE = 1.25
"""In box heights. A wider gap parts two captions that were detected as one line."""
_LIKELY, _SURE = 0.5, 0.8
_FIRST_SYMBOL = "\u2100"
_ORNAMENT = re.compile(r"[\s<>|@\xab\xbb\xd7\u2039\u203a\u2190-\u27ff\u3008-\u300b]")


class _Glyph(NamedTuple):
    character: str
    probability: float
    x: float


class TextRecogniser:
    def __init__(self, weights: PerceptionWeights, runtime: Runtime, int8: bool) -> None:
        self.model = Model("text recogniser", weights.recogniser, runtime, free_height, int8)
        self._readings = lru_cache(maxsize=512)(self._read_pixels)
        self.inputs: list[NDArray[Any]] | None = None
        """Where it is a list, it collects what the model is given."""
        self._characters = ["", *_characters(weights, self.model), " "]
        self._fixed = self.model.input_size(Size(0, _HEIGHT))
        """A width of 0 is free."""
        classes = self.model.probe(self.model.input_size(Size(_HEIGHT, _HEIGHT)))[0].shape[-1]
        if classes == len(self._characters) - 1:
            self._characters.pop()  # It was trained without the space.
        if classes != len(self._characters):
            raise AgentError(
                f"{weights.recogniser.path} has {classes - 2} characters, but its list has "
                f"{len(self._characters) - 2}; give the model's own list as characters"
            )

    def forget(self) -> None:
        """Empty the cache by which identical pixels are read only once."""
        self._readings.cache_clear()

    def read(self, frame: Frame, detected: FrameBox) -> Iterator[TextLine]:
        """Read the captions in a detected box, each with a box close round its glyphs."""
        margin = _MARGIN_SHARE * min(detected.width, detected.height)
        view = cropped(frame, detected)
        for piece in _pieces(self._glyphs(view), _WIDEST_SPACE * detected.height, _dividers(view)):
            text = "".join(glyph.character for glyph in piece)
            # Icons are often detected, and then read as a doubtful character or two.
            if fmean(glyph.probability for glyph in piece) < (_LIKELY if len(text) > 2 else _SURE):
                continue
            reach = 0.35 * detected.height
            left, right = (
                max(detected.x1 + margin, piece[0].x - reach),
                min(detected.x2 - margin, piece[-1].x + reach),
            )
            box = FrameBox(left, detected.y1 + margin, right, detected.y2 - margin).clipped(frame.size)
            if not box.empty and any(character.isalnum() for character in text):
                yield TextLine(text, box)

    def _glyphs(self, view: View) -> list[_Glyph]:
        read = self._readings(view.shown.pixels.tobytes(), view.shown.size)
        glyphs = [
            glyph._replace(x=glyph.x + view.region.x1)
            for glyph in read
            if glyph.character < _FIRST_SYMBOL or glyph.probability >= _LIKELY
        ]
        # An arrow or an icon at either end is left for the element proposals to find.
        for end in (0, -1):
            while glyphs and _ORNAMENT.match(glyphs[end].character):
                glyphs.pop(end)
        return glyphs

    def _read_pixels(self, data: bytes, size: Size) -> list[_Glyph]:
        pixels = np.frombuffer(data, np.uint8).reshape(size.height, size.width, 3)
        height = self._fixed.height
        width = size.width / size.height * height
        if self.model.rewritten:
            trim = round(size.height * _QUICK_TRIM)
            pixels = pixels[trim : size.height - trim]
            width, height = width * _QUICK_WIDTH_SHARE, _QUICK_HEIGHT
        width = min(max(2, round(width / _STEP)) * _STEP, self._fixed.width or _MAX_WIDTH)
        return self._run(pixels, Size(width, height))

    def _run(self, pixels: NDArray[np.uint8], size: Size) -> list[_Glyph]:
        """Recognise one line alone, at its own width.

        A batch would pad short lines, which costs more than batching saves on a CPU, and would make a
        reading depend on its neighbours.
        """
        blob = cv2.dnn.blobFromImage(pixels, 1 / 127.5, size, mean=(127.5,) * 3, swapRB=True)
        if self._fixed.width:
            blob = np.pad(blob, [(0, 0), (0, 0), (0, 0), (0, self._fixed.width - size.width)])
        if self.inputs is not None:
            self.inputs.append(blob)
        probabilities = self.model.run(blob)[0][0]
        pitch = pixels.shape[1] / len(probabilities) * (blob.shape[3] / size.width)
        best = probabilities.argmax(axis=1)
        return [
            _Glyph(self._characters[best[i]], float(probabilities[i, best[i]]), (i + 0.5) * pitch)
            for i in np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0)).tolist()
        ]


def free_height(graph: onnx.GraphProto) -> bool:
    """Let PP-OCR take any height, by rewriting the pooling that flattens its last three rows.

    Squat lines have two. A pool of three rows with one of padding, which is not counted, flattens both.
    """
    pools = [node for node in graph.node if node.op_type == "AveragePool"]
    shapes = [list(item.ints) for node in pools for item in node.attribute if item.name == "kernel_shape"]
    dimensions = graph.input[0].type.tensor_type.shape.dim if graph.input else []
    if shapes != [[3, 2]] or len(dimensions) != 4 or dimensions[2].dim_value not in (0, _HEIGHT):
        return False
    pool = onnx.helper.make_node(
        "AveragePool", pools[0].input, pools[0].output, kernel_shape=[3, 2], strides=[3, 2], pads=[0, 0, 1, 0]
    )
    pools[0].CopyFrom(pool)
    dimensions[2].dim_param = "height"
    del graph.value_info[:]
    return True


def _dividers(view: View) -> list[float]:
    """Find where an upright edge runs through the margins too, as the border between two tabs does."""
    steps = Edges(view.shown.pixels).upright
    return [view.region.x1 + x for x in np.flatnonzero(steps.min(axis=0) > FAINT_EDGE).tolist()]


def _pieces(glyphs: list[_Glyph], widest_space: float, dividers: list[float]) -> list[list[_Glyph]]:
    pieces: list[list[_Glyph]] = []
    spaces: list[_Glyph] = []
    for glyph in glyphs:
        if glyph.character.isspace():
            spaces = [glyph]
            continue
        last = pieces[-1][-1].x if pieces else -math.inf
        if glyph.x - last <= widest_space and not (spaces and any(last < x < glyph.x for x in dividers)):
            pieces[-1] += [*spaces, glyph]
        else:
            pieces.append([glyph])
        spaces = []
    return [part for piece in pieces for part in _apart_if_icons(piece)]


def _apart_if_icons(piece: list[_Glyph]) -> list[list[_Glyph]]:
    """Split spaced characters, as a row of icons or keys is read. With a digit, it is likelier a count."""
    words = [
        list(word) for space, word in groupby(piece, lambda glyph: glyph.character.isspace()) if not space
    ]
    lengths, digits = list(map(len, words)), any(glyph.character.isdigit() for glyph in piece)
    return words if min(lengths) == 1 and max(lengths) <= 2 and not digits else [piece]


def _characters(weights: PerceptionWeights, model: Model) -> list[str]:
    if weights.characters is None:
        return model.metadata.get("character", "").splitlines()
    try:
        if weights.characters.path.suffix.lower() not in (".yml", ".yaml"):
            return weights.characters.path.read_text("utf-8-sig").removesuffix("\n").split("\n")
        config = yaml.load(weights.characters.path.read_bytes(), yaml.CBaseLoader)
        return list(config["PostProcess"]["character_dict"])
    except UnicodeDecodeError as error:
        raise AgentError(f"{weights.characters.path}: not UTF-8 text; save the file as UTF-8") from error
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise AgentError(f"{weights.characters.path} has no PostProcess.character_dict ({error})") from error
