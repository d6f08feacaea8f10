"""Run a float model's widest matrix products in int8, with no calibration.

Weights are rounded once, channel by channel. Activations are scaled by their own range in each call.
"""

from collections import defaultdict

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

_LARGEST_WEIGHT = 63
"""Seven bits: a processor without VNNI adds pairs of products in 16 bits, which eight would overflow."""
_FEWEST_CHANNELS = 96
"""With fewer, rearranging and rounding the input costs what the product saves."""
_FEWEST_CLASSES = 1000
_FUSED = "com.microsoft"


def convert_products_to_int8(graph: onnx.GraphProto) -> None:
    """Rewrite a graph that onnxruntime has folded. What does not match is left in floats."""
    rewriter, nodes = _Rewriter(graph), []
    for node in graph.node:
        if node.output[0] not in rewriter.replaced:
            nodes += rewriter.channel_mixer(node) or rewriter.classifier(node) or [node]
    used = {name for node in nodes for name in node.input}
    tensors = [tensor for name, tensor in rewriter.tensors.items() if name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors))


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.tensors = {tensor.name: tensor for tensor in graph.initializer}
        self.replaced: set[str] = set()
        self._readers: dict[str, list[NodeProto | None]] = defaultdict(list)
        for node in graph.node:
            for name in node.input:
                self._readers[name].append(node)
        for output in graph.output:
            self._readers[output.name].append(None)

    def channel_mixer(self, first: NodeProto) -> list[NodeProto]:
        """Rewrite a 1x1 convolution, GELU and another 1x1 convolution as products with the channels last."""
        gelu = self._only_reader(first, "Gelu")
        second = gelu and self._only_reader(gelu, "Conv")
        if not (gelu and second and self._is_pointwise(first) and self._is_pointwise(second)):
            return []
        widen, narrow = (self._array(node.input[1])[:, :, 0, 0].T for node in (first, second))
        if len(widen) < _FEWEST_CHANNELS:
            return []
        self.replaced |= {gelu.output[0], result := second.output[0]}
        rows, wide, active, mixed = (f"{result}/{step}" for step in ("rows", "wide", "active", "mixed"))
        nodes = [
            helper.make_node("Transpose", first.input[:1], [rows], perm=[0, 2, 3, 1]),
            self._product(rows, widen, first.input[2], wide),
            helper.make_node("Gelu", [wide], [active], domain=_FUSED),
            self._product(active, narrow, second.input[2], mixed),
        ]
        # With the shortcut added here, each transposition has one reader, and is fused into its neighbour.
        if (add := self._only_reader(second, "Add")) and first.input[0] in add.input:
            self.replaced.add(result := add.output[0])
            nodes.append(helper.make_node("Add", [rows, mixed], [mixed := f"{result}/rows"]))
        return [*nodes, helper.make_node("Transpose", [mixed], [result], perm=[0, 3, 1, 2])]

    def classifier(self, node: NodeProto) -> list[NodeProto]:
        """Rewrite the product that gives a score for each of thousands of characters."""
        add = self._only_reader(node, "Add") if node.op_type in ("MatMul", "FusedMatMul") else None
        if not (add and self._is_float(node.input[1], 2) and self._is_float(add.input[1], 1)):
            return []
        weights, options = self._array(node.input[1]), _attributes(node)
        transposed, scale = options.pop("transA", 0), options.pop("alpha", 1)
        if weights.shape[1] < _FEWEST_CLASSES or scale != 1 or any(options.values()):
            return []
        self.replaced.add(result := add.output[0])
        if not transposed:
            return [self._product(node.input[0], weights, add.input[1], result)]
        turn = helper.make_node("Transpose", node.input[:1], [f"{result}/rows"], perm=[0, 2, 1])
        return [turn, self._product(turn.output[0], weights, add.input[1], result)]

    def _product(self, rows: str, weights: NDArray[np.float32], bias: str, result: str) -> NodeProto:
        scales = np.maximum(np.abs(weights).max(axis=0) / _LARGEST_WEIGHT, 1e-12)
        arrays = {f"{result}/weights": np.round(weights / scales).astype(np.int8), f"{result}/scales": scales}
        self.tensors |= {name: numpy_helper.from_array(array, name) for name, array in arrays.items()}
        return helper.make_node("DynamicQuantizeMatMul", [rows, *arrays, "", bias], [result], domain=_FUSED)

    def _only_reader(self, node: NodeProto, kind: str) -> NodeProto | None:
        readers = self._readers[node.output[0]]
        return readers[0] if len(readers) == 1 and readers[0] and readers[0].op_type == kind else None

    def _is_pointwise(self, node: NodeProto) -> bool:
        if node.op_type != "Conv" or len(node.input) != 3 or not self._is_float(node.input[1], 4):
            return False
        plain = {"strides": [1, 1], "pads": [0] * 4, "group": 1}
        options = _attributes(node)
        return self.tensors[node.input[1]].dims[2:] == [1, 1] and all(
            options.get(name, value) == value for name, value in plain.items()
        )

    def _is_float(self, name: str, dimensions: int) -> bool:
        tensor = self.tensors.get(name)
        return tensor is not None and (tensor.data_type, len(tensor.dims)) == (tensor.FLOAT, dimensions)

    def _array(self, name: str) -> NDArray[np.float32]:
        return numpy_helper.to_array(self.tensors[name])


def _attributes(node: NodeProto) -> dict[str, object]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}
