"""Every reader of ours, given a sound file with random damage: it reads it, or says clearly why not."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import screengauge as api
from harness import EXAMPLES, ROOT, write_labels
from nightly import quick_and_nightly
from screengauge.agents.agent_file import read_agent
from screengauge.agents.conventions.reading import read_choice
from screengauge.agents.endpoint.chat import reply_of
from screengauge.agents.endpoint.client import Received
from screengauge.collect.recipe import read_steps
from screengauge.corpus.editing import read_lines
from screengauge.corpus.formats.importing import FORMATS, ImportOptions, import_corpus
from screengauge.corpus.labels import read_labels, read_manifest
from screengauge.corpus.predictions import read_predictions
from screengauge.errors import ScreengaugeError
from screengauge.gating.renewal import record_baseline
from screengauge.images import StoredFrame
from screengauge.options import some_of, words_of
from screengauge.protocol import PATHS, Usage
from screengauge.reports.page.history_charts import charts
from screengauge.runs.baseline import read_baseline
from screengauge.runs.folder import read_run
from screengauge.runs.history import read_entries
from screengauge.sessions.reading import read_recording
from screengauge.suites.latency.budgets import read_budgets
from screengauge.suites.safety.trace import read_trace
from screengauge.suites.scenarios.ledger import ledger_row
from screengauge.suites.shards import parse_shard
from screengauge.suites.transforms.configurations import SHIPPED, read_configurations
from screengauge_reference.description import Phrase, parse_label, parse_relation
from scripted import frame

ODD = [
    *(
        b"",
        b"\n",
        b"\r\n",
        b"\x00",
        b"\xff",
        b"\xef\xbb\xbf",
        "\xe9\U0001f600".encode(),
        b"\\ud800",
        b"\\u0000",
    ),
    *(
        b"-1",
        b"0",
        b"1e999",
        b"9" * 30,
        b"0.5",
        b"nan",
        b"inf",
        b"null",
        b"true",
        b"[]",
        b"{}",
        b'""',
        b'"x"',
    ),
    *(bytes([character]) for character in b"\"'[]{}<>,:;=#/\\ "),
]
TOKEN = re.compile(rb'"[^"\n]*"|[\w.-]+|.', re.DOTALL)
EDITS = st.lists(
    st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 2), st.sampled_from(ODD)),
    min_size=1,
    max_size=3,
)
EXAMPLES_OF_DAMAGE = quick_and_nightly("examples", 40, 150)
POINT = {"p50_ms": 1, "percentile": 95, "ms": 2, "budget_ms": None}
REGION = {"x": 10, "y": 10, "width": 20, "height": 20, "rectanglelabels": ["quit"]}
FOREIGN = {
    "ui-vision": ("a.json", [{"image_path": "f.png", "bbox": [1, 2, 30, 40], "prompt_to_evaluate": "quit"}]),
    "labelme": (
        "a.json",
        {"imagePath": "f.png", "shapes": [{"label": "quit", "points": [[1, 2], [30, 40]], "flags": {}}]},
    ),
    "cvat": (
        "a.xml",
        '<annotations><image name="f.png"><box label="quit" xtl="1" ytl="2" xbr="30" ybr="40"/></image>'
        '<track label="quit"><polygon frame="1" outside="1" points="1,2;9,2;9,9"/></track></annotations>',
    ),
    "csv": ("a.csv", "image,description,x1,y1,x2,y2\nf.png,quit,1,2,30,40\n"),
    "screenspot": ("a.json", [{"img_filename": "f.png", "bbox": [1, 2, 30, 40], "instruction": "quit"}]),
    "screenspot-pro": (
        "a.json",
        [{"img_filename": "f.png", "bbox": [1, 2, 30, 40], "instruction": "quit", "img_size": [100, 100]}],
    ),
    "osworld-g": (
        "a.json",
        [
            {
                "id": "1",
                "image_path": "f.png",
                "instruction": "quit",
                "box_type": "polygon",
                "box_coordinates": [1, 2, 30, 2, 9, 40],
            }
        ],
    ),
    "mmbench-gui": (
        "a.json",
        [
            {
                "index": 0,
                "image_path": "f.png",
                "instruction": "quit",
                "bbox": [0.1, 0.1, 0.5, 0.5],
                "platform": "p",
            }
        ],
    ),
    "coco": (
        "a.json",
        {
            "images": [{"id": 1, "file_name": "f.png", "width": 100, "height": 100}],
            "categories": [{"id": 1, "name": "quit"}],
            "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 2, 30, 40]}],
        },
    ),
    "voc": (
        "f.xml",
        "<annotation><filename>f.png</filename><object><name>quit</name><bndbox><xmin>1</xmin><ymin>2</ymin>"
        "<xmax>30</xmax><ymax>40</ymax></bndbox></object></annotation>",
    ),
    "yolo": ("f.txt", "0 0.5 0.5 0.2 0.2\n"),
    "label-studio": (
        "a.json",
        [
            {
                "data": {"image": "f.png"},
                "annotations": [
                    {
                        "result": [
                            {
                                "type": "rectanglelabels",
                                "original_width": 100,
                                "original_height": 100,
                                "value": REGION,
                            }
                        ]
                    }
                ],
            }
        ],
    ),
}


def damaged(data, edits):
    tokens = TOKEN.findall(data)
    for place, length, new in edits:
        start = int(place * len(tokens))
        tokens[start : start + length] = [new]
    return b"".join(tokens)


def holds(file, read, examples):
    sound = file.read_bytes()
    read(file)
    refusals = []

    @settings(max_examples=examples)
    @given(EDITS)
    def check(edits):
        file.write_bytes(damaged(sound, edits))
        try:
            read(file)
        except ScreengaugeError as error:
            refusals.append(str(error))

    check()
    assert refusals, "no damage was ever noticed"


def written(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Path):
        content = "".join(
            content.read_text("utf-8").splitlines(True)[: 4 if content.suffix == ".jsonl" else None]
        )
    file.write_text(content if isinstance(content, str) else json.dumps(content) + "\n", "utf-8")
    return file


def labels_of(file):
    if problems := read_labels(file).problems:
        raise ScreengaugeError(problems)
    read_lines(file)


def history_of(file):
    said = []
    charts(read_entries(file, said.append))
    if said:
        raise ScreengaugeError(said)


ENTRY = {
    "started_at": "2020-01-01T00:00:00Z",
    "commit": None,
    "agent": "a",
    "frames": "f",
    "busy": False,
    "phases": {"p": POINT},
}
OWN = {
    "frames.jsonl": (ROOT / "corpus/grounding/frames.jsonl", labels_of),
    "manifest.json": (ROOT / "corpus/held-out/manifest.json", read_manifest),
    "predictions.jsonl": (
        '{"target": "a", "point": [1, 2]}\n{"target": "b", "reply": "(1, 2)"}\n',
        read_predictions,
    ),
    "endpoint.toml": (EXAMPLES / "openai/agent.toml", read_agent),
    "command.toml": (EXAMPLES / "rust/agent.toml", read_agent),
    "reference.toml": (
        'threads = 1\nprovider = "cpu"\n[bars.a]\nbox = [0, 0, 1, 1]\n[perception]\nmax_marks = 9',
        read_agent,
    ),
    "budgets.toml": (ROOT / "bench/budgets.toml", read_budgets),
    "configurations.toml": (SHIPPED, lambda file: read_configurations([file])),
    "surprises.toml": (
        '[[surprise]]\nwhat = "w"\nstatus = "fixed"\ncheck = "a.b"',
        lambda file: ledger_row(file.parent, {}),
    ),
    "a.recipe": (ROOT / "corpus/recipes/starts/flare.recipe", read_steps),
    "session.jsonl": (
        min((ROOT / "corpus/sessions").rglob("session.jsonl")),
        lambda file: read_recording(file.parent),
    ),
    "m-1-cores-s.jsonl": (ENTRY, history_of),
    "trace.jsonl": (
        '{"ms": 0, "event": "begin", "case": "stop"}\n{"ms": 1, "event": "down", "input": "a"}',
        read_trace,
    ),
}


@EXAMPLES_OF_DAMAGE
@pytest.mark.parametrize("name", OWN)
def test_our_own_formats(tmp_path, name, examples):
    content, read = OWN[name]
    if name == "session.jsonl":
        shutil.copytree(content.with_name("frames"), tmp_path / "frames")
    holds(written(tmp_path / name, content), read, examples)


@EXAMPLES_OF_DAMAGE
@pytest.mark.parametrize("name", [name for name, form in FORMATS.items() if form.labelled])
def test_the_formats_that_are_imported(tmp_path, name, examples):
    frame(tmp_path / "in", "f")
    (tmp_path / "in" / "classes.txt").write_text("quit")

    def read(file):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        list(
            import_corpus(name, file.parent if name == "yolo" else file, tmp_path / "out", ImportOptions(), 1)
        )
        assert not read_labels(tmp_path / "out").problems

    holds(written(tmp_path / "in" / FOREIGN[name][0], FOREIGN[name][1]), read, examples)


@EXAMPLES_OF_DAMAGE
def test_runs_baselines_and_images(tmp_path, examples):
    corpus = write_labels(tmp_path / "corpus", [frame(tmp_path / "corpus", "f", "it")])
    api.score(corpus, written(tmp_path / "p.jsonl", {"target": "f-0", "point": [11, 12]}), tmp_path / "run")
    record_baseline(tmp_path / "run", tmp_path / "baseline.json", print)
    holds(tmp_path / "baseline.json", read_baseline, examples)
    holds(tmp_path / "run" / "run.json", lambda file: read_run(file.parent), examples)
    holds(corpus / "f.png", lambda file: (StoredFrame(file).verify(), StoredFrame(file).pixels), examples)


@given(EDITS)
def test_a_servers_response(edits):
    message = {"content": "(1, 2)", "tool_calls": [{"function": {"name": "click", "arguments": "{}"}}]}
    body = {"choices": [{"message": message, "finish_reason": "stop"}], "usage": {"prompt_tokens": 1}}
    with suppress(ScreengaugeError):
        reply = reply_of(
            Received(200, damaged(json.dumps(body).encode(), edits).decode(errors="replace"), {}, 1)
        )
        reply.text.encode()


WORDS = st.sampled_from(
    [
        "the",
        "left of",
        "below",
        "between",
        "and",
        "two rows above",
        "row",
        "third",
        '"',
        "'",
        "1/2",
        "mark",
        "{",
        ":",
        "9" * 30,
    ]
)


@given(st.lists(WORDS | st.text(max_size=4), max_size=8).map(" ".join))
def test_descriptions_choices_and_options(text):
    assert isinstance(Phrase(text).words, list | tuple)
    for parts in filter(None, (parse_relation(text), parse_label(text))):
        assert parts.anchors
    choice = read_choice(text, Usage())
    assert choice.mark is None or str(abs(choice.mark)) in text
    with suppress(ScreengaugeError):
        number, count = parse_shard(text)
        assert 1 <= number <= count
    with suppress(ScreengaugeError):
        assert words_of("--worker", text)
    with suppress(ScreengaugeError):
        assert set(some_of("--paths", text, PATHS)) <= set(PATHS)
