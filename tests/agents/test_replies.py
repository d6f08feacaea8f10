"""A reply's answer is read, and never its reasoning."""

import json
import re
from itertools import product

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sample_replies as samples
from harness import ROOT, write_labels
from nightly import quick_and_nightly
from screengauge import score
from screengauge.agents.conventions.catalogue import CONVENTIONS
from screengauge.agents.conventions.fast_path import read_plain_places
from screengauge.agents.conventions.reading import place_row, read_answer, read_choice
from screengauge.agents.conventions.tables import read_places
from screengauge.geometry import Size
from screengauge.protocol import Usage

SHARED = ROOT.parent / "shared"
SCREEN = Size(800, 600)
RIGHT = (64, 48)


def place(reply, convention=CONVENTIONS["pixels"], size=SCREEN):
    answer = read_answer(reply, convention, size, size, Usage())
    return answer.point or ("bad_reply" if answer.unreadable else "abstained")


def mark(reply):
    choice = read_choice(reply, Usage())
    return "bad_reply" if choice.unreadable else choice.mark


def misread(read, replies, expected):
    return {reply: read(reply) for reply in replies if read(reply) != expected}


def joined(*parts):
    return map("".join, product(*parts))


def test_each_syntax_is_read():
    assert misread(place, samples.STRUCTURED_PLACES + samples.PLACES_IN_PROSE, RIGHT) == {}
    assert misread(mark, samples.STATED_MARKS + samples.MARKS_IN_PROSE, 7) == {}


def test_an_answer_outranks_the_numbers_round_it():
    assert (
        misread(place, joined(samples.PLACE_PREAMBLES, [*samples.STRUCTURED_PLACES, "(64, 48)"]), RIGHT) == {}
    )
    assert misread(place, joined(samples.STRUCTURED_PLACES, samples.PLACE_AFTERWORDS), RIGHT) == {}
    assert misread(mark, joined(samples.MARK_PREAMBLES, samples.STATED_MARKS), 7) == {}


def test_a_place_in_the_reasoning_never_stands_in_for_the_answer():
    rows = ["The row is (10, 30) to (790, 60). ", "The bar is at (400, 45).\n"]
    assert misread(place, joined(rows, samples.LATE_ANSWERS), RIGHT) == {}
    assert misread(place, joined(rows, samples.UNKNOWN_FORMS), "bad_reply") == {}


def test_a_refusal_that_names_a_place_is_no_click():
    cross = ["There is a cross at (700, 20)."]
    replies = [*joined(cross, " ", samples.REFUSALS), *joined(samples.REFUSALS, " ", cross)]
    assert misread(place, replies, "bad_reply") == {}
    assert not read_places(pl.Series(replies), None)["readable"].any()


@pytest.mark.parametrize("convention", ["pixels", "unit"])
def test_of_two_units_the_declared_one_is_read(tmp_path, convention):
    target = {"id": "cog", "description": "cog", "box": [60, 40, 68, 56]}
    frame = {"id": "f", "image": "f.png", "size": SCREEN, "game": "g", "session": "s", "scene_class": "menu"}
    corpus, file = write_labels(tmp_path, [frame | {"targets": [target]}]), tmp_path / "replies.jsonl"
    file.write_text(json.dumps({"target": "cog", "reply": samples.IN_TWO_UNITS[0]}))
    assert score(corpus, file, convention=convention).rows["outcome"].to_list() == ["hit"]
    assert misread(lambda reply: place(reply, CONVENTIONS[convention]), samples.IN_TWO_UNITS, RIGHT) == {}


def test_a_share_of_another_scale_is_passed_over():
    replies = ["(80, 80) (normalized: (0.08, 0.08))", "It is at (64, 48). Normalized to 0-1000: (80, 80)"]
    assert misread(lambda reply: place(reply, CONVENTIONS["thousand"]), replies, RIGHT) == {}


@pytest.mark.parametrize("between", ["", "time.sleep(1)\n", 'pyautogui.write("hello")\n', "# Go on\n"])
def test_a_script_gives_its_first_press_whatever_stands_between_its_steps(between):
    scripts = [between.join(f"pyautogui.{step}\n" for step in steps) for steps in samples.SCRIPTS]
    assert misread(place, [*scripts, *joined(["Do this:\n```python\n"], scripts, ["```"])], RIGHT) == {}


@pytest.mark.parametrize(("opening", "closing"), samples.REASONING_TAGS)
def test_reasoning_is_never_the_answer(opening, closing):
    for read, guesses, answer, right in (
        (place, samples.PLACE_GUESSES, "It is at (64, 48).", RIGHT),
        (mark, samples.MARK_GUESSES, "It is mark 7.", 7),
    ):
        # A chat template may write the opening tag, but not half of a fence.
        openings = [opening] if "```" in opening else [opening, ""]
        assert misread(read, joined(openings, guesses, [closing + answer]), right) == {}
        assert misread(read, joined(openings, guesses, [closing]), "bad_reply") == {}
        assert misread(read, joined([opening], guesses), "bad_reply") == {}


def test_saying_that_it_is_not_there_abstains():
    assert misread(place, samples.NOT_THERE, "abstained") == {}
    refusals = ["None", '{"found": false}', 'Mark 3 is a cross. {"mark": null}', "None of them."]
    assert misread(mark, refusals, None) == {}


def test_a_reply_in_doubt_is_a_bad_reply():
    assert misread(place, samples.NO_PLACE, "bad_reply") == {}
    assert misread(mark, samples.NO_MARK, "bad_reply") == {}


@quick_and_nightly("mebibytes", 2, 16)
@pytest.mark.parametrize(
    "filler",
    [
        "(1,",
        "[",
        '{"final_point":',
        '{"top_left":',
        "<think>a</think>",
        "<",
        " ",
        "1",
        "x=1 ",
        "(1, 2) ",
        "click(",
        "mark 1 ",
        "\\",
        "a",
    ],
)
def test_an_answer_after_megabytes_of_anything_is_read_or_refused(filler, mebibytes):
    runaway = filler * (mebibytes * 2**20 // len(filler))
    assert place(f"{runaway}\n```\nFinal answer: (64, 48)") in (RIGHT, "bad_reply")
    assert place(f"(1, 2) {runaway[: 2**16]}</think>(64, 48)") == RIGHT
    assert mark(f"{runaway[: 2**16]}\n```\nFinal answer: 7") in (7, "bad_reply")


PLAIN = [
    "(#, #)",
    "[#,#]",
    "[#, #, #, #]\n",
    '{"point_2d": [#, #]}',
    '{"x": #, "y": #}',
    '```json\n[\n\t{"bbox_2d": [#, #, #, #], "label": "@"}\n]\n```',
    '[{"point": [#, #], "label": "@"}]',
    "Action: click(start_box='(#,#)')",
    "click(point='<point># #</point>')",
    "pyautogui.click(x=#, y=#)",
    '{"thought": "@", "POINT": [#, #]}',
    "<answer>[#, #]</answer>",
    "<|box_start|>(#,#),(#,#)<|box_end|>",
    "The @ (#, #).",
    '<tool_call>\n{"name": "computer_use", '
    '"arguments": {"action": "left_click", "coordinate": [#, #]}}\n</tool_call>',
]
FRAGMENTS = st.sampled_from(
    [
        *(part for tags in samples.REASONING_TAGS for part in tags),
        *samples.PLACE_GUESSES,
        *samples.REFUSALS,
        *(text.replace("64", "5") for text in samples.LATE_ANSWERS + samples.IN_TWO_UNITS),
        *("input tap 1 2", "Normalized:", "If that fails:"),
        *re.findall(r" ?\S+", " ".join(samples.PLACES_IN_PROSE + samples.NO_PLACE).replace("64", "5")),
        *("Wait, no. ", "not ", "(1, 2)", "[3, 4]", "null", "<answer>", "...done thinking."),
        *("click(", '{"point":', '{"mark":', " or ", *"{}[]()\"':,=x7$\u201d\x01\n"),
    ]
)
TEXTS = st.lists(FRAGMENTS | st.text(max_size=3), max_size=3).map("".join)
NUMBERS = st.from_regex(r"-?[0-9]{1,4}(\.[0-9]{1,3})?", fullmatch=True)


@st.composite
def nearly_plain(draw):
    reply = draw(st.sampled_from(["", "<think>@</think>\n", "@\n", "@@. "])) + draw(st.sampled_from(PLAIN))
    return "".join(draw({"#": NUMBERS, "@": TEXTS}[sign]) if sign in "#@" else sign for sign in reply)


@settings(max_examples=300, deadline=None)
@given(st.lists(nearly_plain(), max_size=5))
def test_the_fast_path_agrees_with_the_full_reader(replies):
    assert read_places(pl.Series(replies, dtype=pl.String), None).rows() == [
        place_row(reply, None) for reply in replies
    ]


def test_plain_replies_take_the_fast_path():
    replies = joined(["", "<think>Is it (1, 2)?</think>\n"], PLAIN)
    replies = [*replies, 'The bar spans x=1 to x=9.\n{"x": #, "y": #}', "Thought: (1, 2)?\n" + PLAIN[7]]
    filled = pl.Series(reply.replace("#", "5").replace("@", "tab 2") for reply in replies)
    assert read_plain_places(filled).select("first", "second", "readable").unique().rows() == [(5, 5, True)]


@settings(max_examples=300, deadline=None)
@given(st.lists(FRAGMENTS, max_size=12).map("".join))
def test_nothing_before_the_end_of_the_reasoning_matters(reasoning):
    assert place(reasoning) != RIGHT
    assert mark(reasoning) != 64
    assert place(f"<think>{reasoning}</think></think>(64, 48)") == RIGHT


@pytest.mark.skipif(not SHARED.exists(), reason="the outside data is not beside the checkout")
def test_real_choices_of_gpt_4o_are_read():
    log = SHARED / "outside" / "screenspot-pro-omniparser" / "logs_sspro_omniv2.json"
    responses = [json.loads(line)["raw_response"] for line in log.read_text("utf-8").splitlines()]
    chosen = [each for each in responses if str(each["Click BBox ID"]).isdigit()]
    assert len(chosen) > 1500
    assert [mark(json.dumps(each)) for each in chosen] == [int(each["Click BBox ID"]) for each in chosen]
    assert {place(json.dumps(each)) for each in chosen} == {"bad_reply"}
