"""Static int8 for the text recogniser, calibrated on the lines that it is really given."""

import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import onnx
from numpy.typing import NDArray

from screengauge.errors import AgentError
from screengauge.protocol import Frame
from screengauge_reference.perception import Perceiver
from screengauge_reference.settings import ReferenceBuilder
from screengauge_reference.text_recognition import free_height

_LINES_A_FRAME = 25
_PER_CHANNEL_OPSET = 13


def quantised_recogniser(part: ReferenceBuilder, frames: Iterable[Frame]) -> bytes:
    """Only its 1x1 convolutions, which are most of its time. The others lose more than they save."""
    lines = _lines(part, frames)
    from onnxruntime import quantization  # By now telemetry is off.

    model = onnx.load(part.sight.recogniser.path)
    free_height(model.graph)
    if max(each.version for each in model.opset_import if not each.domain) < _PER_CHANNEL_OPSET:
        model = onnx.version_converter.convert_version(model, _PER_CHANNEL_OPSET)
    with TemporaryDirectory(prefix="screengauge-") as scratch:
        folded, result = Path(scratch, "folded.onnx"), Path(scratch, "int8.onnx")
        onnx.save(model, result)
        quantization.quant_pre_process(result, folded, skip_symbolic_shape=True)
        graph = onnx.load(folded).graph
        shapes = {tensor.name: tuple(tensor.dims[2:]) for tensor in graph.initializer}
        chosen = [
            node.name for node in graph.node if node.op_type == "Conv" and shapes.get(node.input[1]) == (1, 1)
        ]
        if not chosen:
            raise AgentError(f"{part.sight.recogniser.path} has no fp32 1x1 convolutions to quantise")
        feeds = ({graph.input[0].name: line} for line in lines)
        logging.disable(logging.WARNING)  # It advises the folding that was just done.
        try:
            quantization.quantize_static(
                folded,
                result,
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                nodes_to_quantize=chosen,
                per_channel=True,
                reduce_range=True,  # Without VNNI, 8-bit weights would overflow a sum.
                activation_type=quantization.QuantType.QUInt8,
            )
        finally:
            logging.disable(logging.NOTSET)
        return result.read_bytes()


def _lines(part: ReferenceBuilder, frames: Iterable[Frame]) -> list[NDArray[Any]]:
    perceiver = Perceiver(part.chosen, part.sight)
    lines: list[NDArray[Any]] = []
    for frame in frames:
        given: list[NDArray[Any]] = []
        perceiver.recogniser.inputs = given
        perceiver.perceive_afresh(frame)
        lines += given[:: len(given) // _LINES_A_FRAME + 1]
    if not lines:
        raise AgentError("no text was found on the frames to calibrate on; choose others with --on")
    return lines
