import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from harness import STARTER, workspace
from screengauge.agents.agent_file import read_agent
from screengauge.images import StoredFrame
from screengauge_reference.inference import Runtime
from screengauge_reference.settings import ReferenceSettings


def mixer(channels=96, outputs=("y",), **first):
    rng = np.random.default_rng(0)
    shapes = {"w1": (192, channels, 1, 1), "b1": (192,), "w2": (channels, 192, 1, 1), "b2": (channels,)}
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["x", "w1", "b1"], ["wide"], **first),
            helper.make_node("Gelu", ["wide"], ["active"]),
            helper.make_node("Conv", ["active", "w2", "b2"], ["y"]),
        ],
        "mixer",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, channels, "h", "w"])],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        [
            numpy_helper.from_array(rng.normal(0, 0.1, shape).astype("f"), name)
            for name, shape in shapes.items()
        ],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)


@pytest.mark.parametrize(
    ("model", "products"),
    [
        (mixer(), 2),
        (mixer(48), 0),
        (mixer(strides=[2, 2]), 0),
        (mixer(pads=[1, 1, 1, 1]), 0),
        (mixer(outputs=("y", "active")), 0),
    ],
)
def test_only_a_plain_wide_mixer_is_rewritten_and_it_agrees_with_floats(model, products):
    runtime = Runtime(ReferenceSettings())
    rewritten = runtime.to_int8(model)
    assert sum(node.op_type == "DynamicQuantizeMatMul" for node in rewritten.graph.node) == products
    channels = model.graph.input[0].type.tensor_type.shape.dim[1].dim_value
    feed = {"x": np.random.default_rng(1).normal(size=(1, channels, 5, 7)).astype("f")}
    exact, rounded = (runtime.session(each).run(None, feed)[0] for each in (model, rewritten))
    assert np.linalg.norm(rounded - exact) < 0.03 * np.linalg.norm(exact)


def test_pp_ocr_runs_in_int8_unless_fp32_is_asked_for(spec, tmp_path):
    read = {}
    for asked, declared in ((None, "int8"), ("INT8", "int8"), ("fp32", "fp32")):
        settings = {"text_weights": "rapidocr", "precision": asked, "reader_certainty": 1}
        agent = read_agent(settings).perception(print).build(workspace(tmp_path))[0]
        assert [model.precision for model in agent.declared.models] == [declared, "int8", "int8"]
        read[declared] = {line.text for line in agent.perceive(StoredFrame(STARTER / "flare/002.webp")).texts}
    assert "Randomize" in read["int8"] & read["fp32"]
