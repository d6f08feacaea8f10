"""The perception suite."""

import json

import pytest

from harness import real_corpus, screengauge, starter_frames, write_labels
from screengauge import Mark, Perception, ScreengaugeError, TextLine, gate, run_perception
from screengauge.corpus.schema import TextLabel
from screengauge.corpus.text_matching import readings, real_lines
from screengauge.geometry import FrameBox
from scripted import MARKED, UNMARKED, frame, scripted

LOAD, SAVE, QUIT = ("Load Game", (0, 0, 100, 20)), ("Save", (110, 0, 150, 20)), ("Quit", (0, 22, 40, 42))
GOLD, FIFTY, WIDE = ("Gold:", (50, 0, 100, 20)), ("50", (110, 0, 130, 20)), (0, 0, 300, 20)


@pytest.mark.parametrize(
    ("labels", "found", "edits"),
    [
        ([LOAD], [("LOADGAME", (-3, -4, 104, 24))], [0]),
        ([LOAD], [("Game", (55, 0, 100, 20)), ("Load", (0, 1, 45, 21))], [0]),
        ([LOAD, SAVE], [("Load Game Save", (0, 0, 150, 20))], [0, 0]),
        ([LOAD, SAVE], [("Load", (0, 0, 45, 20)), ("Game Save", (55, 0, 150, 20))], [0, 0]),
        ([LOAD, QUIT], [("Load Game\nQuit", (0, 0, 100, 42))], [0, 0]),
        ([LOAD, QUIT], [("Load Game", (0, -5, 100, 26)), ("Quit", (0, 17, 40, 47))], [0, 0]),
        ([LOAD], [("Load Game Save", (0, 0, 150, 20))], [4]),
        ([FIFTY], [("1500", WIDE)], [2]),
        ([FIFTY], [("-50", WIDE)], [1]),
        ([GOLD, FIFTY], [("Gold: 50", WIDE)], [0, 0]),
        ([GOLD, FIFTY], [("Go1d:50", WIDE)], [1, 0]),
        ([GOLD, FIFTY], [("Gold; 50", WIDE)], [1, 0]),
        ([GOLD, FIFTY], [("Gold50", WIDE)], [1, 0]),
        ([GOLD, FIFTY], [("Gold: 150", WIDE)], [1, 1]),
        ([GOLD, FIFTY], [("Gold: 1 50", WIDE)], [1, 1]),
        ([GOLD, FIFTY], [("Gold150", WIDE)], [1, 1]),
        ([GOLD, FIFTY], [("150", WIDE)], [5, 1]),
        ([GOLD, FIFTY], [("Gold: 500", WIDE)], [0, 1]),
        ([GOLD, FIFTY], [("zq Gold: qz", WIDE), ("zq 50 qz", WIDE)], [5, 2]),
        ([("1005", GOLD[1]), ("5", FIFTY[1])], [("1005", WIDE)], [0, 1]),
        ([LOAD, QUIT], [("Load Game", (5, 0, 100, 42)), ("Quit", (0, 0, 90, 42))], [0, 0]),
        ([("Caf\xe9", LOAD[1])], [("Cafe\u0301", LOAD[1])], [0]),
        ([LOAD, SAVE], [("Load Gane Save", (0, 0, 150, 20))], [1, 0]),
        ([LOAD], [("Load", (0, 0, 45, 20))], [4]),
        ([("10", (0, 0, 20, 20))], [("100", (0, 0, 24, 20))], [1]),
        ([("3.5", (0, 0, 30, 20))], [("35", (0, 0, 30, 20))], [1]),
        ([LOAD], [("Load Game", (0, 50, 100, 70))], [8]),
        ([LOAD], [("Load Game", (0, 0, 1000, 1000))], [8]),
        ([QUIT], [("x" * 99, QUIT[1])], [4]),
    ],
)
def test_pieces_and_joins_are_no_error_and_misreadings_are(labels, found, edits):
    lines = [TextLine(text, FrameBox(*box)) for text, box in found]
    assert [reading.edits for reading in readings([TextLabel(*label) for label in labels], lines)] == edits


def test_junk_round_the_shipped_lines_is_never_a_reading_and_their_own_text_always_is():
    for labels in ([TextLabel(**text) for text in each.get("texts", ())] for each in starter_frames()):
        boxes = [FrameBox(*label.box) for label in labels]
        wide = [FrameBox(b.x1 - 3 * b.height, b.y1, b.x2 + 3 * b.height, b.y2) for b in boxes]
        junk = [TextLine(f"q7z {label.text} z7q", box) for label, box in zip(labels, wide, strict=True)]
        exact = [TextLine(label.text, box) for label, box in zip(labels, boxes, strict=True)]
        assert all(reading.edits for reading in readings(labels, junk))
        assert all(real_lines(labels, exact, list(readings(labels, exact))))


class Reader:
    def __init__(self, invented):
        self.invented = invented

    def perceive(self, frame):
        lines = [
            TextLine("Lo", (0, 0, 20, 10)),
            TextLine("ad", (20, 0, 40, 10)),
            TextLine(" ", (0, 50, 9, 60)),
        ]
        return Perception((), lines + [TextLine("Load", (50, 50, 90, 60))] * self.invented)


def test_invented_lines_cost_precision_on_exhaustive_frames_and_fail_the_gate(tmp_path):
    texts = [{"text": "Load", "box": [0, 0, 40, 10]}]
    frames = [frame(tmp_path, f"f{i}", texts=texts, exhaustive=i > 0) for i in range(21)]
    corpus = write_labels(tmp_path, [*frames, frame(tmp_path, "unread", exhaustive=True)])
    shown = []
    for invented in (0, 2):
        agent = {"kind": "python", "factory": Reader, "options": {"invented": invented}}
        shown.append(json.loads(run_perception(corpus, agent, tmp_path / str(invented)).to_json())["text"])
    assert [(each["recall"], each["precision"], each["precision_n"]) for each in shown] == [
        (1, 1, 40),
        (1, 0.5, 80),
    ]
    judgement = gate(tmp_path / "2", tmp_path / "0")
    assert [check.name for check in judgement.checks if check.verdict == "fail"] == ["text_precision"]


class Seer:
    def perceive(self, frame):
        if frame.pixels[0, 0, 0] == 13:
            raise ValueError("blinded")
        boxes = [(11, 11, 31, 31), (12, 10, 32, 30), (0, 0, 100, 100), (69, 69, 71, 71)]
        marks = [Mark(i, box, FrameBox(*box).centre) for i, box in enumerate(boxes)]
        return Perception(
            marks, [TextLine("Quil", (40, 0, 80, 10)), TextLine("Load", (40, 20, 80, 50))], "MENU"
        )


def test_every_measure(tmp_path):
    texts = [{"text": "Quit", "box": [40, 0, 80, 10]}, {"text": "Load", "box": [40, 20, 80, 50]}]
    elements = [{"box": MARKED}, {"box": UNMARKED, "role": "icon"}]
    absent = {"description": "gone", "box": None, "absent": True}
    frames = [
        frame(tmp_path, "a", "it", "the same again", absent, texts=texts, elements=elements, exhaustive=True),
        frame(tmp_path, "b", "it", scene_class="hud"),
        frame(tmp_path, "c", "it", grey=13),
    ]
    result = run_perception(write_labels(tmp_path, frames), Seer)
    shown = json.loads(result.to_json())
    assert (shown["text"]["recall"], shown["text"]["cer"]) == (1 / 2, pytest.approx(1 / 8))
    # Neither a box round everything nor a speck finds an element, and a second mark on one is false.
    assert (shown["elements"]["n"], shown["elements"]["recall"], shown["elements"]["precision"]) == (
        4,
        2 / 4,
        1 / 4,
    )
    assert shown["scene_class"]["accuracy"] == 1 / 3
    assert [shown["by_kind"][kind]["text"]["recall"] for kind in ("small text", "large text")] == [0, 1]
    assert shown["by_scene_class"]["hud"]["elements"]["recall"] == 1
    assert shown["first_error"] == "frame c: ValueError: blinded"


def test_what_is_not_labelled_or_not_given_is_not_a_rate_of_zero(tmp_path):
    corpus = write_labels(tmp_path, [frame(tmp_path, "a", "it")])
    shown = json.loads(run_perception(corpus, scripted(tmp_path / "log")).to_json())
    assert (shown["text"], shown["scene_class"], "precision" in shown["elements"]) == (None, None, False)
    with pytest.raises(ScreengaugeError, match="has no perceive"):
        run_perception(corpus, scripted(tmp_path / "log", lacks=["perceive"]))


def test_halving_the_detectors_scale_fails_the_gate_and_small_text_is_the_cause(tmp_path, agent_file):
    read = [frame["id"] for frame in starter_frames() if frame.get("texts") and frame["split"] == "tuning"]
    corpus, halved = real_corpus(tmp_path / "corpus", read), tmp_path / "halved.toml"
    halved.write_text(agent_file.read_text() + "detector_scale = 0.5")
    for name, file in (("before", agent_file), ("after", halved)):
        done = screengauge("run", "perception", corpus, "--agent", file, "--out", tmp_path / name)
        assert "text recall" in done.stdout
        assert max(map(len, done.stdout.splitlines())) <= 80
    assert screengauge("gate", tmp_path / "before", "--baseline", tmp_path / "before").returncode == 0
    assert screengauge("gate", tmp_path / "after", "--baseline", tmp_path / "before").returncode == 1
    screengauge("report", tmp_path / "after")
    assert "Cause: small text" in (tmp_path / "after" / "report.html").read_text("utf-8")
