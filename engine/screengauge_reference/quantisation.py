"""Static int8 for the text recogniser, calibrated on the lines that it is really given."""

import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import onnx
import tomli_w
from numpy.typing import NDArray

from screengauge.errors import AgentError
from screengauge.protocol import Frame
from screengauge_reference.options import ReferenceOptions
from screengauge_reference.perception import Perceiver
from screengauge_reference.text_recognition import free_height
from screengauge_reference.weights import PerceptionWeights

_LINES_A_FRAME = 25
_PER_CHANNEL_OPSET = 13


def write_quantised_agent(
    options: ReferenceOptions, weights: PerceptionWeights, frames: Iterable[Frame], folder: Path
) -> None:
    """Write to ``folder`` a recogniser calibrated on ``frames``, and agent files with and without it."""
    lines = _calibration_lines(Perceiver(options, weights), frames)
    (folder / "recogniser.onnx").write_bytes(_quantised_recogniser(weights.recogniser.path, lines))
    defaults = ReferenceOptions().recorded(grounds=True)
    changed = {
        name: value for name, value in options.recorded(grounds=True).items() if value != defaults[name]
    }
    fp32 = {"kind": "reference"} | _without_nulls(changed) | {"precision": "fp32"}
    int8 = fp32 | {"text_recogniser": "recogniser.onnx"}
    del int8["precision"]
    if characters := weights.characters:
        (folder / characters.path.name).write_bytes(characters.path.read_bytes())
        int8["characters"] = characters.path.name
    for name, settings in (("fp32", fp32), ("int8", int8)):
        (folder / f"{name}.toml").write_text(tomli_w.dumps(settings), "utf-8")


def _without_nulls(table: dict[str, object]) -> dict[str, object]:
    """Leave out each ``None``, for which TOML has no value."""
    return {k: _without_nulls(v) if isinstance(v, dict) else v for k, v in table.items() if v is not None}


def _quantised_recogniser(file: Path, lines: list[NDArray[Any]]) -> bytes:
    """Quantise the 1x1 convolutions, which are most of its time. The others lose more than they save."""
    from onnxruntime import quantization  # By now telemetry is off.

    model = onnx.load(file)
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
            raise AgentError(f"{file} has no fp32 1x1 convolutions to quantise")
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


def _calibration_lines(perceiver: Perceiver, frames: Iterable[Frame]) -> list[NDArray[Any]]:
    lines: list[NDArray[Any]] = []
    for frame in frames:
        given: list[NDArray[Any]] = []
        perceiver.recogniser.inputs = given
        perceiver.perceive_afresh(frame)
        lines += given[:: len(given) // _LINES_A_FRAME + 1]
    if not lines:
        raise AgentError("no text was found on the frames to calibrate on; choose others with --on")
    return lines
