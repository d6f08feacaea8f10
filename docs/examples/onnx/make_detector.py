"""A stand-in for a trained detector, in YOLOv8's layout: it finds cells that are red, green or blue."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

SIDE, CELL = 640, 16


def detector() -> onnx.ModelProto:
    centres = np.arange(CELL / 2, SIDE, CELL)
    x, y = (axis.ravel() for axis in np.meshgrid(centres, centres))
    constants = {
        "excess": (2 * np.eye(3, dtype=np.float32) - 1).reshape(3, 3, 1, 1),
        "flat": np.array([1, 3, -1]),
        "boxes": np.array([[x, y, np.full_like(x, CELL), np.full_like(x, CELL)]], np.float32),
    }
    nodes = [
        helper.make_node("AveragePool", ["images"], ["cells"], kernel_shape=[CELL] * 2, strides=[CELL] * 2),
        helper.make_node("Conv", ["cells", "excess"], ["signed"]),
        helper.make_node("Relu", ["signed"], ["grid"]),
        helper.make_node("Reshape", ["grid", "flat"], ["scores"]),
        helper.make_node("Concat", ["boxes", "scores"], ["output0"], axis=1),
    ]
    graph = helper.make_graph(
        nodes,
        "colours",
        [helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, [1, 3, SIDE, SIDE])],
        [helper.make_tensor_value_info("output0", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, {"names": "{0: 'red', 1: 'green', 2: 'blue'}"})
    return model


if __name__ == "__main__":
    onnx.save(detector(), "detector.onnx")
