"""The user's own ONNX files in the reference pipeline."""

import runpy
import shutil
from unittest.mock import Mock

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from drawn import squares_corpus
from harness import EXAMPLES, STARTER, workspace
from screengauge import Frame, ScreengaugeError, run_grounding
from screengauge.agents.agent_file import read_agent
from screengauge.errors import AgentError
from screengauge.images import StoredFrame
from screengauge_reference import inference
from screengauge_reference.element_detection import ElementDetector
from screengauge_reference.inference import Model, Runtime
from screengauge_reference.providers import provider_names, working_providers
from screengauge_reference.settings import ReferenceSettings
from screengauge_reference.weights import WeightFile

colour_detector = runpy.run_path(str(EXAMPLES / "onnx" / "make_detector.py"))["detector"]


def perceiver(tmp_path, **settings):
    files = {
        name: str(tmp_path / value)
        for name, value in settings.items()
        if str(value).endswith((".onnx", ".txt"))
    }
    return (
        read_agent({"text_weights": "rapidocr"} | settings | files)
        .perception(print)
        .build(workspace(tmp_path))[0]
    )


def constant_detector(file, output, kind=np.float32, metadata=None, masks=False, **saving):
    outputs = {"output0": [output]} | ({"output1": np.zeros((1, 32, 8, 8))} if masks else {})
    element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
    graph = helper.make_graph(
        [helper.make_node("Identity", [f"stored {name}"], [name]) for name in outputs],
        "constant",
        [helper.make_tensor_value_info("images", element, [1, 3, "height", "width"])],
        [helper.make_tensor_value_info(name, element, None) for name in outputs],
        [numpy_helper.from_array(np.array(value, kind), f"stored {name}") for name, value in outputs.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, metadata or {})
    onnx.save(model, file, **saving)


def test_the_example_finds_what_it_is_made_for(tmp_path, spec):
    onnx.save(colour_detector(), tmp_path / "detector.onnx")
    (tmp_path / "a.toml").write_text(
        (EXAMPLES / "onnx" / "agent.toml").read_text() + 'text_weights = "rapidocr"'
    )
    result = run_grounding(squares_corpus(tmp_path / "corpus"), tmp_path / "a.toml", paths="marks")
    assert result.rows["outcome"].to_list() == ["hit"] * 6
    assert result.rows.filter(target="0-red")["reply"][0].endswith(": red")
    assert "element detector" in [model.role for model in result.header.models]


# A 1280x720 frame is halved and lies 140 pixels down in the 640 square. The second box repeats the first.
V8 = np.array([[100, 200, 40, 20, 0.1, 0.9], [101, 200, 40, 20, 0.8, 0], [300, 300, 9, 9, 0.1, 0.1]])
V5 = np.insert(V8, 4, 1, axis=1)
END_TO_END = [[80, 190, 120, 210, 0.9, 3], [81, 190, 121, 210, 0.8, 0], [0, 0, 0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("layout", "output", "kind"),
    [("yolov8", V8.T, np.float32), ("yolov5", V5, np.float32), ("end-to-end", END_TO_END, np.float16)],
)
def test_each_layout_maps_back_to_the_frame_and_another_is_refused(tmp_path, spec, layout, output, kind):
    constant_detector(tmp_path / "d.onnx", output, kind)
    precision = "fp16" if kind is np.float16 else "fp32"
    agent = perceiver(tmp_path, element_detector="d.onnx", element_layout=layout, precision=precision)
    marks = agent.perceive(StoredFrame(squares_corpus(tmp_path, 1, colours=[]) / "0.png")).marks
    assert [mark.box for mark in marks] == [(160, 100, 240, 140)]
    for other in {"yolov8", "yolov5", "end-to-end"} - {layout}:
        with pytest.raises(AgentError, match="is not element_layout"):
            perceiver(tmp_path, element_detector="d.onnx", element_layout=other)
    with pytest.raises(AgentError, match="precision 'int8' is not available"):
        perceiver(tmp_path, element_detector="d.onnx", element_layout=layout, precision="int8")


def grid(*columns):
    """A box for each of 400 cells, as a centre and a size, and then these values."""
    x, y = np.mgrid[16:640:32, 16:640:32].reshape(2, -1)
    return np.column_stack([x, y, *(np.full(400, value) for value in (40, 20, *columns))])


def detector_of(file, layout):
    settings = ReferenceSettings(element_layout=layout)
    return ElementDetector(
        Model("element detector", WeightFile(file, str(file)), Runtime(settings)), settings
    )


TWO_CLASSES = {"names": "{0: 'button', 1: 'icon'}"}
AS_CORNERS = grid(0, 0) + np.pad(grid()[:, :2], ((0, 0), (2, 2)))
OTHER_HEADS = {
    "oriented, by its task": (grid(0, 0, 0.1).T, {"metadata": {"task": "obb"}}),
    "oriented, by its names": (grid(0, 0, 0.1).T, {"metadata": TWO_CLASSES}),
    "oriented, by its angle": (grid(0, 0, np.pi / 4).T, {}),
    "oriented, by a negative angle": (grid(0, 0, -0.2).T, {}),
    "oriented, end to end": ([[100, 200, 40, 20, 0.9, 2, 0.5]], {}),
    "oriented, end to end, with nothing found": (np.zeros((300, 7)), {}),
    "pose": (grid(0, 100, 200, 0.5).T, {}),
    "pose, by its task": (np.zeros((300, 57)), {"metadata": {"task": "pose"}}),
    "segmentation, by its coefficients": (grid(0, *[0.1, -0.1] * 16).T, {}),
    "segmentation, by its masks": (grid(0, *[0.1] * 32).T, {"masks": True}),
    "classification": (np.full(10, 0.1), {}),
    "RT-DETR": ([[0.5, 0.5, 0.1, 0.1, 0.9, 1]] * 300, {}),
    "RT-DETR, with wide boxes": ([[0.2, 0.2, 0.3, 0.3, 0.9, 0]] * 300, {}),
    "RT-DETR, with every class's score": ([[0.5, 0.5, 0.1, 0.1, 0.9, 0.1, 0.1]] * 300, {}),
    "RT-DETR, by its head": (np.zeros((300, 6)), {"metadata": {"head": "RTDETRDecoder"}}),
    "end to end, with centres and sizes": (grid(0.9, 2), {}),
    "end to end, with the class first": ([[80, 190, 120, 210, 3, 0.9]], {}),
    "end to end, transposed": (np.array(END_TO_END * 100).T, {}),
    "YOLOv8, transposed": (grid(0.1, 0.1), {"metadata": TWO_CLASSES}),
    "YOLOv5, transposed": (grid(0.1, 0.1, 0.1).T, {"metadata": TWO_CLASSES}),
    "YOLOv8, with corners": (AS_CORNERS.T, {}),
    "offsets within a cell": ([[0.4, 0.6, 2.1, 1.3, 0.1, 0.1, 0.1]] * 400, {}),
}


@pytest.mark.parametrize(("output", "extras"), OTHER_HEADS.values(), ids=OTHER_HEADS)
def test_another_head_is_refused_under_every_layout(tmp_path, output, extras):
    constant_detector(tmp_path / "d.onnx", output, **extras)
    for layout in ("yolov8", "yolov5", "end-to-end"):
        with pytest.raises(AgentError, match=r"d\.onnx .*element_layout.*: \w"):
            detector_of(tmp_path / "d.onnx", layout)


@pytest.mark.parametrize(
    ("layout", "output", "metadata"),
    [
        ("yolov8", grid(0, 0.01).T, TWO_CLASSES | {"task": "detect", "head": "Detect"}),
        ("yolov5", grid(0.01, 0.1, 0.9), TWO_CLASSES),
        ("yolov5", grid(0.01, 1), {}),
        ("end-to-end", np.zeros((300, 6)), {}),
        ("end-to-end", [[80, 190, 120, 210, 0.01, 0]] * 300, {}),
    ],
)
def test_a_detector_that_finds_nothing_still_fits_only_its_own_layout(tmp_path, layout, output, metadata):
    constant_detector(tmp_path / "d.onnx", output, metadata=metadata)
    assert detector_of(tmp_path / "d.onnx", layout).detect(Frame(np.zeros((36, 64, 3), np.uint8))) == []
    for other in {"yolov8", "yolov5", "end-to-end"} - {layout}:
        with pytest.raises(AgentError, match="is not element_layout"):
            detector_of(tmp_path / "d.onnx", other)


def test_a_layout_that_shows_only_on_a_real_frame_stops_the_run(tmp_path, spec):
    constant_detector(tmp_path / "d.onnx", [[0.2, 0.2, 0.3, 0.3, 0.9, 0]])
    model = onnx.load(tmp_path / "d.onnx")
    del model.graph.node[:]
    model.graph.node.append(helper.make_node("ReduceMax", ["images"], ["brightest"], keepdims=0))
    model.graph.node.append(helper.make_node("Mul", ["stored output0", "brightest"], ["output0"]))
    onnx.save(model, tmp_path / "d.onnx")
    agent = {"element_detector": str(tmp_path / "d.onnx"), "element_layout": "end-to-end"}
    with pytest.raises(ScreengaugeError, match="its boxes are not in pixels"):
        run_grounding(squares_corpus(tmp_path / "c"), agent | {"text_weights": "rapidocr"}, paths="marks")


def test_weights_in_a_separate_file_are_in_the_digest(tmp_path, spec):
    digests = set()
    for shift in (0, 1):
        (tmp_path / "weights").unlink(missing_ok=True)
        saving = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
        constant_detector(tmp_path / "d.onnx", (V8 + np.array([shift, 0, 0, 0, 0, 0])).T, **saving)
        models = perceiver(tmp_path, element_detector="d.onnx").declared.models
        digests |= {model.sha256 for model in models if model.role == "element detector"}
    assert len(digests) == 2


@pytest.mark.parametrize("fixed", [False, True])
def test_own_text_models_with_a_list_of_characters(tmp_path, spec, pp_ocr, fixed):
    detector, recogniser = (
        onnx.load(pp_ocr.detector.path),
        onnx.load(pp_ocr.recogniser.path),
    )
    characters = recogniser.metadata_props.pop().value.splitlines()
    (tmp_path / "keys.txt").write_bytes("\r\n".join([*characters, ""]).encode("utf-8-sig"))
    for name, model, shape in (("det", detector, (736, 1280)), ("rec", recogniser, (48, 320))):
        for dimension, side in zip(
            model.graph.input[0].type.tensor_type.shape.dim[2:], shape * fixed, strict=False
        ):
            dimension.dim_value = side
        onnx.save(model, tmp_path / f"{name}.onnx")
    agent = perceiver(tmp_path, text_detector="det.onnx", text_recogniser="rec.onnx", characters="keys.txt")
    lines = {line.text: line.box for line in agent.perceive(StoredFrame(STARTER / "flare/002.webp")).texts}
    usual = {
        line.text: line.box
        for line in perceiver(tmp_path).perceive(StoredFrame(STARTER / "flare/002.webp")).texts
    }
    assert lines["Randomize"] == pytest.approx(usual["Randomize"], abs=6)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"text_detector": "rec.onnx"}, "the text detector"),
        ({"element_detector": "rec.onnx"}, "the element detector|is not element_layout"),
        ({"text_recogniser": "gone.onnx"}, "gone.onnx does not exist"),
        ({"provider": "DirectML"}, "provider 'DirectML' is not available"),
    ],
)
def test_a_file_in_the_wrong_place_stops_the_build(tmp_path, pp_ocr, settings, cause):
    shutil.copy(pp_ocr.recogniser.path, tmp_path / "rec.onnx")
    with pytest.raises(AgentError, match=cause):
        perceiver(tmp_path, **settings)


def test_a_provider_that_takes_no_node_stops_the_build(tmp_path, spec, monkeypatch):
    """Azure's is in the CPU's wheel. It starts, its session names it first, and it runs nothing."""
    monkeypatch.setattr(inference, "installed_providers", lambda: ["AzureExecutionProvider"])
    if hasattr(inference.import_onnxruntime().InferenceSession, "get_provider_graph_assignment_info"):
        cause = "Azure.* left the work of the text recogniser .* to CPUExecutionProvider"
    else:
        cause = "install version 1.24 or later"
    with pytest.raises(AgentError, match=cause):
        perceiver(tmp_path, provider="azure")


@pytest.mark.parametrize(
    ("on_device", "on_cpu", "named"),
    [
        (["Conv", "Relu", "MatMul"], ["Shape", "Gather"], "CUDAExecutionProvider"),
        (["Conv", "Relu"], ["MatMulInteger"], "CUDAExecutionProvider+CPUExecutionProvider"),
        (["Relu", "Add"], ["QLinearConv"], "CPUExecutionProvider"),
        (["Relu"], [], "CUDAExecutionProvider"),
    ],
)
def test_a_provider_is_named_for_the_products_that_it_runs(on_device, on_cpu, named):
    assigned = [("CUDAExecutionProvider", operator) for operator in on_device]
    assigned += [("CPUExecutionProvider", operator) for operator in on_cpu]
    assert provider_names(working_providers(assigned)) == named


def test_a_call_that_fails_on_its_provider_is_not_tried_again_on_another(tmp_path, monkeypatch):
    constant_detector(tmp_path / "d.onnx", V8.T)
    runtime = Runtime(ReferenceSettings())
    session, failure = (
        runtime.session(onnx.load(tmp_path / "d.onnx")),
        runtime.library.capi._pybind_state.EPFail,
    )

    monkeypatch.setattr(
        session, "_sess", Mock(wraps=session._sess, run=Mock(side_effect=failure("no memory")))
    )
    with pytest.raises(failure):
        session.run(None, {"images": np.zeros((1, 3, 8, 8), np.float32)})
