"""Agent files, weights, providers and precision."""

import hashlib
import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import onnx
import pytest
import yaml

from harness import real_corpus, screengauge, workspace
from screengauge.agents.agent_file import read_agent
from screengauge.errors import AgentError, ScreengaugeError


def build(tmp_path, text):
    (tmp_path / "agent.toml").write_text(text, "utf-8")
    return read_agent(tmp_path / "agent.toml").prepare(lambda message: None).build(workspace(tmp_path))[0]


@pytest.fixture
def makers_layout(tmp_path, spec):
    """The text models as their makers lay them out: the characters in a file beside the recogniser."""
    folder = tmp_path / "my weights"
    for part in ("det", "rec"):
        (folder / part).mkdir(parents=True)
    shutil.copy(spec.sight.detector.path, folder / "det/inference.onnx")
    recogniser = onnx.load(spec.sight.recogniser.path)
    characters = recogniser.metadata_props.pop().value.splitlines()
    onnx.save(recogniser, folder / "rec/inference.onnx")
    config = yaml.safe_dump({"PostProcess": {"character_dict": characters}}, allow_unicode=True)
    (folder / "rec/inference.yml").write_text(config, "utf-8")
    return folder


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('provider = "CoreML2"', "provider 'CoreML2' is not available"),
        ('provider = "AzureExecutionProvider"', "is not available"),
        ('precision = "fp16"', "precision 'fp16' is not available"),
        ('meaning_weights = "nowhere"', "nowhere.onnx.model_quantized.onnx does not exist"),
        ('precission = "fp32"', "agent.toml: Object contains unknown field `precission`"),
        ('kind = "oracle"', "agent.toml: no kind 'oracle'"),
        ("threads = ", "agent.toml: not valid TOML"),
    ],
)
def test_what_cannot_be_had_stops_the_build(tmp_path, spec, text, cause):
    with pytest.raises(ScreengaugeError, match=cause):
        build(tmp_path, f'text_weights = "rapidocr"\n{text}')


def test_an_agent_file_from_windows_reads_the_same(tmp_path):
    (tmp_path / "a.toml").write_bytes(b'\xef\xbb\xbfkind = "reference"\r\n\r\nthreads = 2\r\n')
    assert read_agent(tmp_path / "a.toml").grounder.threads == 2


def test_a_folder_beside_the_agent_file_is_used_and_declared(tmp_path, makers_layout):
    declared = build(tmp_path, 'text_weights = "my weights"\nprovider = "cpu"').declared
    digests = {model.role: model.sha256 for model in declared.models}
    assert (
        digests["text recogniser"]
        == hashlib.sha256((makers_layout / "rec/inference.onnx").read_bytes()).hexdigest()
    )
    assert (declared.provider, declared.precision) == ("CPUExecutionProvider", "int8")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("det/inference.onnx", "not a model", "is not an ONNX model"),
        ("det/inference.onnx", "", "cannot be loaded"),
        ("rec/inference.yml", "PostProcess: {character_dict: [a, b]}", "its list has 2"),
        ("rec/inference.yml", "Global: {}", "has no PostProcess"),
    ],
)
def test_broken_weights_are_named(tmp_path, makers_layout, name, content, cause):
    (makers_layout / name).write_text(content)
    with pytest.raises(AgentError, match=cause):
        build(tmp_path, 'text_weights = "my weights"')


@pytest.fixture
def hub(makers_layout):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = makers_layout / ("det" if "_det_" in self.path else "rec") / self.path.rsplit("/")[-1]
            body = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if body else 403)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("refused", [False, True])
def test_the_makers_hub_comes_first_and_a_refusal_is_said(tmp_path, spec, makers_layout, hub, refused):
    if refused:
        (makers_layout / "det/inference.onnx").unlink()
    (tmp_path / "a.toml").write_text(f"meaning_weights = '{spec.meaning.tokenizer.path.parent}'")
    corpus = real_corpus(tmp_path / "corpus", ["neverball-001"])
    done = screengauge(
        *("run", "grounding", corpus, "--out", tmp_path / "run", "--agent", tmp_path / "a.toml"),
        *("--paths", "marks", "--json"),
        HF_ENDPOINT=hub,
        HF_HUB_CACHE=str(tmp_path / "cache"),
    )
    result = json.loads(done.stdout)
    assert result["header"]["models"][0]["source"].startswith(
        "rapidocr/" if refused else "huggingface.co/PaddlePaddle"
    )
    assert ("using RapidOCR's export" in done.stderr) == refused
    assert result["by_kind"]["text"]["marks"]["rate"] == 1


def test_telemetry_is_off_before_each_library_is_imported(spec):
    program = """
import os, sys
SWITCHES = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}
for name in SWITCHES.values():
    os.environ.pop(name, None)
def watch(event, arguments):
    if event == "import" and arguments[0] in SWITCHES:
        print(arguments[0], os.environ.get(SWITCHES[arguments[0]]))
sys.addaudithook(watch)
from screengauge.agents.base import Workspace
from screengauge_reference.settings import ReferenceSettings
ReferenceSettings(text_weights="rapidocr").prepare(print).build(Workspace(None, None))
"""
    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert set(printed.splitlines()) == {"huggingface_hub 1", "onnxruntime 1"}
