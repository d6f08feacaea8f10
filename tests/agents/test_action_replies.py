"""Models' replies as the actions of the built-in loop."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from screengauge import Action, Decision, Mark
from screengauge.agents.conventions.catalogue import CONVENTIONS
from screengauge.agents.endpoint.action_replies import read_decision
from screengauge.agents.validation import as_decision
from screengauge.geometry import Size

MARKS = [Mark(1, (0, 0, 20, 20), (10, 10)), Mark(2, (40, 0, 60, 20), (50, 10))]
MIDDLE = 1000, 500


def read(reply, convention="thousand", marks=()):
    return read_decision(reply, CONVENTIONS[convention], Size(1000, 500), Size(2000, 1000), marks)


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        (
            '{"action": "click", "target": "Save", "point": [100, 200]}',
            Action("click", (200, 200), target="Save"),
        ),
        (
            '<think>{"action": "done"}</think>```json\n{"action": "move", "x": 1, "y": 2}```',
            Action("move", (2, 2)),
        ),
        (
            "Thought: it is (5, 5).\nAction: left_double(start_box='(100,200)')",
            Action("double_click", (200, 200)),
        ),
        ('{"action": "right_click", "coordinate": [100, 200]}', Action("click", (200, 200), 3)),
        ("pyautogui.click(100, 200)", Action("click", (200, 200))),
        ("(100, 200)", Action("click", (200, 200))),
        (r'{"action": "type", "text": "Zo\u00eb (1, 2)\n"}', Action("type", text="Zo\xeb (1, 2)\n")),
        ('{"action": "type", "text": 1042}', Action("type", text="1042")),
        ("type(content='done')", Action("type", text="done")),
        ("hotkey(key='ctrl c')", Action("key", text="ctrl+c")),
        ('{"action": "key", "text": "Control + a"}', Action("key", text="Control+a")),
        (
            '<tool_call>{"name": "computer", "arguments": {"action": "key", "keys": ["ctrl", "s"]}}'
            "</tool_call>",
            Action("key", text="ctrl+s"),
        ),
        ('{"action": "scroll", "dy": -300}', Action("scroll", MIDDLE, details={"dx": 0, "dy": -300})),
        ("scroll(direction='down')", Action("scroll", MIDDLE, details={"dx": 0, "dy": 400})),
        ('{"action": "drag", "point": [1, 2], "to": [3, 4]}', Action("drag", (2, 2), details={"to": [6, 4]})),
        ("wait()", Action("wait", details={"seconds": 1})),
    ],
)
def test_an_action_is_read(reply, action):
    assert read(reply) == Decision((action,))


def test_points_follow_the_convention_and_marks_their_numbers():
    assert read('{"action": "click", "point": [100, 200]}', "gemini").actions[0].point == (400, 100)
    assert read('{"action": "click", "point": [100, 200]}', "pixels").actions[0].point == (200, 400)
    dragged = Action("drag", (10, 10), details={"to": [50, 10]}, mark=1)
    assert read('{"action": "drag", "mark": 1, "to": 2}', marks=MARKS).actions == (dragged,)
    assert read('{"action": "click", "mark": 3}', marks=MARKS) == Decision()


def test_only_a_plain_word_of_done_ends_it():
    assert all(read(reply).done for reply in ('{"action": "done"}', "finished(content='x')", "DONE."))
    assert all(read(reply) == Decision() for reply in ("I am not done.", '{"action": "click"}', ""))


@given(
    st.lists(
        st.sampled_from([*'{}[](),:" 1', "action", "click", "drag", "scroll", "to", "1e999", "-", "type"])
    )
)
def test_any_reply_is_a_decision_that_can_be_recorded(pieces):
    as_decision(read("".join(pieces), marks=MARKS[: len(pieces) % 2]))
