"""Write the trained networks as the int8 ONNX files that the reference agent loads."""

from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import nn

from screengauge.agents.onnx_runtime import import_onnxruntime
from screengauge_reference.marking import CELL
from training.lines import CHARACTERS
from training.networks import PIXEL_MEAN, PIXEL_SPREAD, Marker, Reader


def export_reader(network: Reader, batches: Iterable[NDArray[np.float32]], path: Path) -> None:
    """Write a model that takes one line. ``batches`` of lines give the ranges of its activations."""
    lines = [line[None] for batch in batches for line in batch]
    model = _in_int8(nn.Sequential(network, nn.Softmax(2)), lines, {3: "width"}, {1: "steps"})
    onnx.helper.set_model_props(model, {"character": "\n".join(CHARACTERS)})
    onnx.save(model, path)


def export_marker(network: Marker, crops: Iterable[NDArray[np.uint8]], path: Path) -> None:
    """Write a model that takes RGB bytes as they lie in memory, ``[1, height, width / 4, 12]``.

    Its first convolution is laid out to match, with the scaling of the pixels folded in.
    """
    network = deepcopy(network)
    first = network.get_submodule("down.0.0")
    convolution, norm, _ = first.children()
    weights = convolution.weight.detach().permute(0, 3, 1, 2).flatten(1, 2)[..., None] / PIXEL_SPREAD
    first[0] = nn.Conv2d(3 * CELL, len(weights), (CELL, 1), (CELL, 1), bias=False)
    first[0].weight = nn.Parameter(weights.contiguous())
    norm.running_mean += PIXEL_MEAN * weights.sum((1, 2, 3))
    inputs = [crop.reshape(1, len(crop), -1, 3 * CELL).transpose(0, 3, 1, 2).astype("f") for crop in crops]
    model = _in_int8(network, inputs, {2: "height", 3: "cells"}, {2: "rows", 3: "columns"})
    _take_bytes(model.graph)
    onnx.save(model, path)


def _take_bytes(graph: onnx.GraphProto) -> None:
    """Replace the step that rounds the input to bytes. onnxruntime then uses the pixels with no copy."""
    (rounding,) = (node for node in graph.node if "pixels" in node.input)
    scale, zero = (
        onnx.numpy_helper.to_array(tensor)
        for name in rounding.input[1:]
        for tensor in graph.initializer
        if tensor.name == name
    )
    assert (scale, zero) == (1, 0), "the crops hold both black and white"
    rounding.CopyFrom(onnx.helper.make_node("Transpose", ["pixels"], rounding.output, perm=[0, 3, 1, 2]))
    shape: list[int | str] = [1, "height", "cells", 3 * CELL]
    graph.input[0].CopyFrom(onnx.helper.make_tensor_value_info("pixels", onnx.TensorProto.UINT8, shape))
    del graph.value_info[:]


def _in_int8(
    network: nn.Module, inputs: list[NDArray[np.float32]], free_in: dict[int, str], free_out: dict[int, str]
) -> onnx.ModelProto:
    """Export a network with all but its head in int8, calibrated on ``inputs``."""
    import_onnxruntime()  # It turns telemetry off.
    from onnxruntime import quantization

    with TemporaryDirectory() as scratch:
        exact, rounded = Path(scratch, "fp32.onnx"), Path(scratch, "int8.onnx")
        torch.onnx.export(
            network.eval(),
            (torch.from_numpy(inputs[0]),),
            exact,
            input_names=["pixels"],
            output_names=["scores"],
            dynamic_axes={"pixels": free_in, "scores": free_out},
            opset_version=17,
            dynamo=False,
        )
        feeds = ({"pixels": each} for each in inputs)
        nodes = [node.name for node in onnx.load(exact).graph.node]
        head = next(i for i, name in enumerate(nodes) if name.endswith("head/Conv"))
        quantization.quantize_static(
            exact,
            rounded,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            nodes_to_exclude=nodes[head:],
            per_channel=True,
            reduce_range=True,  # Without VNNI, 8-bit weights would overflow a sum.
            activation_type=quantization.QuantType.QUInt8,
        )
        return onnx.load(rounded)
