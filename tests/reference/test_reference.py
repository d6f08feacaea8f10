"""The reference agent, with its real models."""

from itertools import combinations

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from harness import STARTER, workspace
from screengauge.agents.annotation import annotate, place_tags
from screengauge.corpus.labels import read_labels
from screengauge.corpus.text_matching import readings
from screengauge.geometry import FrameBox, Size, box_array
from screengauge.images import StoredFrame
from screengauge.protocol import Frame
from screengauge_reference.description import Phrase, parse_label, parse_relation
from screengauge_reference.overlap import coverage

BUTTONS = {
    name: (1300, 300 + 90 * i, 1600, 360 + 90 * i)
    for i, name in enumerate(["Start", "Options", "Credits", "Quit"])
}
BOXES = {
    name: (620, 310 + 70 * i, 650, 340 + 70 * i)
    for i, name in enumerate(["Music", "Fullscreen", "Subtitles"])
}
ICONS = {name: (300 + 80 * i, 60, 356 + 80 * i, 116) for i, name in enumerate(["plus", "lens", "pause"])}
BALLS = {"red": (420, 800, 490, 870), "green": (900, 760, 970, 830)}


@pytest.fixture(scope="module")
def dialog():
    image = Image.new("RGB", (1920, 1080), (40, 44, 52))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(30)
    for name, box in BUTTONS.items():
        draw.rectangle(box, (70, 80, 100), "white", 2)
        draw.text(FrameBox(*box).centre, name, "white", font, anchor="mm")
    for name, box in BOXES.items():
        draw.rectangle(box, "black", "white", 2)
        draw.text((380, box[1] + 15), name, "white", font, anchor="lm")
    for box in ICONS.values():
        draw.rectangle(box, (70, 80, 100))
    for box in [(310, 84, 346, 92), (324, 70, 332, 106), (473, 70, 483, 106), (493, 70, 503, 106)]:
        draw.rectangle(box, "white")
    draw.ellipse((389, 69, 417, 97), outline="white", width=4)
    draw.line((412, 92, 427, 107), "white", 5)
    for colour, box in BALLS.items():
        draw.ellipse(box, colour)
    return Frame(np.asarray(image))


def inside(point, box):
    return box[0] <= point.x < box[2] and box[1] <= point.y < box[3]


@pytest.mark.parametrize(
    ("description", "box"),
    [
        ('the "Credits" button', BUTTONS["Credits"]),
        ("leave the game", BUTTONS["Quit"]),
        ("change my preferences", BUTTONS["Options"]),
        ("the button below Options", BUTTONS["Credits"]),
        ("two buttons above Quit", BUTTONS["Options"]),
        ("the entry between Start and Credits", BUTTONS["Options"]),
        ("the box next to Fullscreen", BOXES["Fullscreen"]),
        ("the Subtitles checkbox", BOXES["Subtitles"]),
        ("the plus icon", ICONS["plus"]),
        ("the pause symbol", ICONS["pause"]),
        ("the green ball", BALLS["green"]),
        ("the red ball", BALLS["red"]),
    ],
)
def test_marks_go_by_wording_meaning_relation_and_looks(agent, dialog, description, box):
    perception = agent.perceive(dialog)
    assert inside(perception.marks[agent.marks(dialog, perception, description).mark - 1].click, box)


def test_each_control_has_one_mark_and_they_are_in_reading_order(agent, dialog):
    marks = agent.perceive(dialog).marks
    assert [mark.number for mark in marks] == list(range(1, len(marks) + 1))
    for boxes, roles in ((BUTTONS, {"button"}), (BOXES, {"checkbox", "icon"})):
        for box in boxes.values():
            (mark,) = (mark for mark in marks if inside(mark.click, box))
            assert mark.role in roles
    order = [mark.text for mark in marks if len(mark.text) > 2]
    assert order[:4] == ["Music", "Start", "Fullscreen", "Options"]


def test_direct_and_refine_answer_in_frame_pixels(agent, dialog):
    assert inside(agent.direct(dialog, "Quit").point, BUTTONS["Quit"])
    refined = agent.refine(dialog, "the box next to Fullscreen")
    assert inside(refined.point, BOXES["Fullscreen"])
    assert refined.point in refined.offered


@pytest.mark.parametrize("shape", [(720, 1280), (1, 1), (3, 900), (900, 3), (33, 47)])
def test_a_blank_frame_has_no_marks_and_no_answer(agent, shape):
    frame = Frame(np.full((*shape, 3), 90, np.uint8))
    perception = agent.perceive(frame)
    assert perception.marks == ()
    assert agent.marks(frame, perception, "Quit").mark is None
    assert agent.direct(frame, "Quit").point is None
    assert agent.refine(frame, "Quit").point is None


@pytest.mark.parametrize("shape", [(2, 2), (5, 700), (700, 5), (33, 47), (301, 403)])
def test_noise_of_any_size_is_answered(agent, shape):
    frame = Frame(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
    for description in ("the red star", "the second box between A and B", "third icon after Gold"):
        agent.marks(frame, agent.perceive(frame), description)
        point = agent.refine(frame, description).point
        assert point is None or inside(point, (0, 0, *frame.size))


@pytest.mark.parametrize(
    "description",
    ["?", '"', "left of", "between and", "终止游戏", "the the the " * 700, "checkbox for ", "5"],
)
def test_any_description_gets_a_mark(agent, dialog, description):
    assert agent.marks(dialog, agent.perceive(dialog), description).mark >= 1


def test_an_answer_does_not_depend_on_what_was_asked_before(agent, spec, tmp_path):
    frames = [Frame(StoredFrame(STARTER / name).pixels) for name in ("flare/002.webp", "supertux/011.webp")]
    agent.refine(frames[0], "pick a class")
    agent.refine(frames[1], "go to Options")
    assert agent.refine(frames[1], "start over") == spec.build(workspace(tmp_path)).refine(
        frames[1], "start over"
    )


def test_text_is_read_from_real_frames(agent):
    read_labels(STARTER, by_line := {})
    frames = [frame for frame in by_line.values() if frame.game == "flare" and frame.texts]
    found = (agent.perceive(Frame(StoredFrame(STARTER / frame.image).pixels)).texts for frame in frames)
    read = [
        not r.edits for frame, texts in zip(frames, found, strict=True) for r in readings(frame.texts, texts)
    ]
    assert sum(read) >= 0.85 * len(read)


def test_numbers_on_a_crowded_frame_stay_in_view_and_apart(agent):
    frame = Frame(StoredFrame(STARTER / "flare/004.webp").pixels)
    marks = agent.perceive(frame).marks
    assert len(marks) > 100
    tags = place_tags(marks, [Size(22, 14)] * len(marks), frame.size)
    assert all(tag.clipped(frame.size) == tag for tag in tags)
    assert max(coverage(box_array([a]), box_array([b])).item() for a, b in combinations(tags, 2)) < 0.2
    assert 0.01 < (annotate(frame, marks) != frame.pixels).any(axis=2).mean() < 0.1


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("the arrow just to the left of Volume", ("left", "Volume", 1)),
        ("the button right below Load.", ("below", "Load", 1)),
        ("third entry above Help", ("above", "Help", 3)),
        ("In the Speed row, click the plus", ("row", "Speed", 1)),
        ("the Edit button in the row of Ann Lee", ("row", "Ann Lee", 1)),
        ('"Game over screen"', None),
        ("the tree on the left of the screen", None),
        ("the X at the top right of the panel", None),
        ("the second slot in the top row", None),
    ],
)
def test_relations_are_found_and_places_are_not_taken_for_them(description, expected):
    parts = parse_relation(description)
    assert (parts and (parts.relation, parts.anchors[0].text, parts.steps)) == expected


def test_phrases():
    assert Phrase("Click Load Game in the File menu").literal == ("load", "game")
    assert Phrase("Leave the game").literal == ()
    assert Phrase("the second slot from the right").ordinal == -2
    assert parse_label("the slider for Music").anchors[0].text == "Music"
