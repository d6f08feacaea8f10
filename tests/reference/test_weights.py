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

from drawn import squares_corpus
from harness import ROOT, real_corpus, screengauge, workspace
from screengauge import open_checks
from screengauge.agents.agent_file import read_agent
from screengauge.agents.embeddings import load_tokenizer
from screengauge.errors import AgentError, ScreengaugeError
from screengauge_reference.weights import find_perception_weights

SWAPPED = 'text_weights = "auto" gave other weights'


def build(tmp_path, text):
    (tmp_path / "agent.toml").write_text(text, "utf-8")
    return read_agent(tmp_path / "agent.toml").prepare(lambda message: None).build(workspace(tmp_path))[0]


@pytest.fixture
def makers_layout(tmp_path, pp_ocr):
    """The text models as their makers lay them out: the characters in a file beside the recogniser."""
    folder = tmp_path / "my weights"
    for part in ("det", "rec"):
        (folder / part).mkdir(parents=True)
    shutil.copy(pp_ocr.detector.path, folder / "det/inference.onnx")
    recogniser = onnx.load(pp_ocr.recogniser.path)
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
def hub(tmp_path_factory, tmp_path, spec, makers_layout):
    """Run commands with "auto" weights, on a fresh machine whose hub refuses the first few requests."""
    refusals = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = makers_layout / ("det" if "_det_" in self.path else "rec") / self.path.rsplit("/")[-1]
            body = b"" if (refusals and refusals.pop()) or not file.is_file() else file.read_bytes()
            self.send_response(200 if body else 403)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    def run(*arguments, refused=0):
        refusals[:] = [True] * refused
        return screengauge(
            *(*arguments, "--agent", tmp_path / "a.toml"),
            HF_ENDPOINT=f"http://127.0.0.1:{server.server_port}",
            HF_HUB_CACHE=str(tmp_path_factory.mktemp("hub")),
        )

    (tmp_path / "a.toml").write_text(
        f"text_models = 'pp-ocr'\nmeaning_weights = '{spec.embedding.tokenizer.path.parent}'"
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        yield run
        server.shutdown()


def test_the_makers_hub_comes_first_and_a_failed_download_is_said_and_gets_no_verdict(tmp_path, hub):
    corpus = real_corpus(tmp_path / "corpus", ["neverball-001"])
    for run, refused, source in (("a", 0, "huggingface.co/PaddlePaddle"), ("b", 99, "rapidocr/")):
        arguments = "run", "grounding", corpus, "--out", tmp_path / run, "--paths", "marks", "--json"
        result = json.loads((done := hub(*arguments, refused=refused)).stdout)
        assert result["header"]["models"][0]["source"].startswith(source)
        assert ("using RapidOCR's export" in done.stderr) == bool(refused)
        assert result["by_kind"]["text"]["marks"]["rate"] == 1
    screengauge("baseline", tmp_path / "a", "--out", tmp_path / "baseline.json")
    done = screengauge("gate", tmp_path / "b", "--baseline", tmp_path / "baseline.json", "--json")
    [check] = json.loads(done.stdout)["checks"]
    assert (done.returncode, check["verdict"]) == (3, "no verdict")
    assert SWAPPED in check["reason"]


def test_a_failed_download_gets_no_verdict_in_replay(tmp_path, hub):
    session = shutil.copytree(ROOT / "corpus" / "sessions" / "openttd-date", tmp_path / "session")
    assert hub("rerecord", session).returncode == 0
    hub("run", "replay", session, "--out", tmp_path / "run", refused=99)
    [row] = open_checks(tmp_path / "run").rows.iter_rows(named=True)
    assert (row["outcome"], SWAPPED in row["reply"]) == ("error", True)


def test_a_download_that_fails_for_one_side_gets_no_ratio(tmp_path, hub):
    corpus = squares_corpus(tmp_path / "corpus", 1, (320, 200))
    hub(
        *("run", "latency", corpus, "--out", tmp_path / "run", "--against", tmp_path / "a.toml"),
        *("--calls", "perceive", "--processes", 2, "--values", 1),
        refused=3,  # The parent asks for each side, and then the first process asks.
    )
    [row] = open_checks(tmp_path / "run").rows.iter_rows(named=True)
    assert (row["outcome"], SWAPPED in row["reply"]) == ("error", True)


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (["models/A_det.onnx", "models/PP-OCRv6_det_small.onnx"], "PP-OCRv6_det_small.onnx"),
        (["models/A_det.onnx", "moved/ch_PP-OCRv6_det_small_2.onnx"], "ch_PP-OCRv6_det_small_2.onnx"),
        (["models/PP-OCRv7_det.onnx"], "PP-OCRv7_det.onnx"),
        (["models/cls.onnx"], None),
    ],
)
def test_rapidocrs_models_are_found_in_another_version_of_it(tmp_path, monkeypatch, files, found):
    for name in ("rapidocr-9.dist-info/METADATA", "rapidocr/rec.onnx", *(f"rapidocr/{f}" for f in files)):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("Name: rapidocr\nVersion: 9\n")
    monkeypatch.syspath_prepend(tmp_path)
    if found:
        assert (
            find_perception_weights("rapidocr", {}, print, small=False).detector.source == f"rapidocr/{found}"
        )
    else:
        with pytest.raises(AgentError, match=r"no text model named .* or set text_weights"):
            find_perception_weights("rapidocr", {}, print, small=False)


def test_token_ids_are_the_same_under_any_version_of_tokenizers(tmp_path, spec):
    token_ids = load_tokenizer(spec.embedding.tokenizer.path)
    assert token_ids("New Game") == [101, 2047, 2208, 102]  # Not padded.
    assert token_ids("word " * 300) == [101, *[2773] * 126, 102]
    assert token_ids("Caf\xe9 \u4e2d tuxkart 42") == [101, 7668, 1746, 10722, 2595, 6673, 2102, 4413, 102]
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(AgentError, match="is not a tokenizer"):
        load_tokenizer(tmp_path / "tokenizer.json")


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
