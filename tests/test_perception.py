"""The perception suite."""

import json

import pytest

from conftest import real_corpus, screengauge, starter_frames, write_labels
from screengauge import Mark, Perception, ScreengaugeError, TextLine, run_perception
from screengauge.corpus.lines import readings
from screengauge.corpus.schema import TextLabel
from screengauge.geometry import FrameBox
from scripted import MARKED, UNMARKED, frame, scripted

LOAD, SAVE, QUIT = ("Load Game", (0, 0, 100, 20)), ("Save", (110, 0, 150, 20)), ("Quit", (0, 22, 40, 42))


@pytest.mark.parametrize(
    ("labels", "found", "edits"),
    [
        ([LOAD], [("LOADGAME", (-3, -4, 104, 24))], [0]),
        ([LOAD], [("Game", (55, 0, 100, 20)), ("Load", (0, 1, 45, 21))], [0]),
        ([LOAD, SAVE], [("Load Game Save", (0, 0, 150, 20))], [0, 0]),
        ([LOAD, SAVE], [("Load", (0, 0, 45, 20)), ("Game Save", (55, 0, 150, 20))], [0, 0]),
        ([LOAD, QUIT], [("Load Game\nQuit", (0, 0, 100, 42))], [0, 0]),
        ([LOAD, QUIT], [("Load Game", (0, -5, 100, 26)), ("Quit", (0, 17, 40, 47))], [0, 0]),
        ([LOAD], [("Load Game Save", (0, 0, 150, 20))], [0]),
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
