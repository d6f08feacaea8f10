import json
import shutil

import pytest
from msgspec.structs import replace

from harness import ROOT, screengauge
from screengauge import (
    Action,
    FrameBox,
    Perception,
    RightAction,
    ScreengaugeError,
    TextLine,
    TrueText,
    Truth,
    blame,
)
from screengauge.sessions.reading import read_recording, read_recordings
from screengauge.stats.blame_rules import failures

SESSIONS = ROOT / "corpus" / "sessions"
YEAR = read_recording(SESSIONS / "openttd-year")
TICK, TRUTH = YEAR.ticks[0], YEAR.truths()[0]
RIGHT, SEEN = TICK.actions[0], TICK.observation
WRONG = replace(RIGHT, point=(600, 300))
MISREAD = replace(SEEN, texts=tuple(replace(t, text=t.text.replace("1950", "1953")) for t in SEEN.texts))
BLIND = replace(SEEN, marks=tuple(mark for mark in SEEN.marks if not TRUTH.actions[0].box.holds(mark.click)))
GOLD, FIFTY = TrueText("Gold:", FrameBox(50, 0, 90, 9)), TrueText("50", FrameBox(100, 0, 120, 9))
REFUTED = {"verifications": ("refuted",)}


def reading(text, width=9):
    return {"observation": Perception((), (TextLine(text, FrameBox(0, 0, width, 9)),))}


def did(action):
    return {"actions": (action,), "received": (action,)}


@pytest.mark.parametrize(
    ("changes", "truth", "cause"),
    [
        ({}, TRUTH, None),
        ({"observation": MISREAD}, TRUTH, None),
        ({"actions": (), "received": (), "verifications": ()}, TRUTH, None),
        ({"game": "ended"}, TRUTH, None),
        (did(WRONG), None, None),
        (did(WRONG), TRUTH, "grounding"),
        (did(WRONG) | {"observation": MISREAD, "step": "zoom in"}, TRUTH, "perception"),
        (did(WRONG) | {"observation": BLIND}, TRUTH, "perception"),
        (did(replace(WRONG, mark=None)) | {"observation": BLIND}, TRUTH, "grounding"),
        (did(WRONG) | {"step": "zoom in"}, TRUTH, "plan"),
        (did(WRONG) | {"step": TICK.step.upper()}, TRUTH, "grounding"),
        ({"actions": (), "received": (), "step": "", "done": True}, TRUTH, "plan"),
        (did(replace(WRONG, target="the grass")), TRUTH, "action choice"),
        (did(replace(RIGHT, button=3)), TRUTH, "action choice"),
        (did(Action("key", text="Escape")), TRUTH, "action choice"),
        ({}, Truth(actions=()), "action choice"),
        (did(replace(WRONG, target="")), TRUTH, "unknown"),
        (did(WRONG), Truth(actions=(RightAction(box=FrameBox(0, 0, 500, 99)),)), "unknown"),
        ({"received": (WRONG,)}, None, "execution"),
        ({"received": ()} | REFUTED, TRUTH, "execution"),
        ({"received": (), "game": "crashed"}, None, "game"),
        (REFUTED, TRUTH, "game"),
        (REFUTED | {"received": None}, TRUTH, "unknown"),
        (
            REFUTED | did(Action("type")) | {"received": ()},
            Truth(actions=(RightAction("type"),)),
            "execution",
        ),
        (REFUTED | did(Action("wait")) | {"received": ()}, Truth(actions=(RightAction("wait"),)), "unknown"),
        (did(WRONG) | {"observation": replace(SEEN, texts=())}, TRUTH, "grounding"),
        (did(WRONG) | {"observation": Perception(())}, TRUTH, "grounding"),
        *(
            (REFUTED | reading(text), Truth(texts=(TrueText("5"),)), "perception")
            for text in ("-5", "5,000", "1.5")
        ),
        (REFUTED | reading("Gold: 5."), Truth(texts=(TrueText("5"),)), "unknown"),
        (REFUTED | reading("1500", 300), Truth(texts=(FIFTY,)), "perception"),
        (REFUTED | reading("Gold: 50", 300), Truth(texts=(GOLD, FIFTY)), "unknown"),
        (REFUTED, None, "unknown"),
        (REFUTED, Truth(texts=(TrueText("1950"),)), "unknown"),
        (REFUTED, Truth(texts=(TrueText("195"),)), "perception"),
        (REFUTED | {"observation": MISREAD}, Truth(texts=(TrueText("1950"),)), "perception"),
    ],
)
def test_each_rule_on_a_real_tick(changes, truth, cause):
    found = failures("s", [replace(TICK, **changes)], {0: truth} if truth else {})
    assert [failure.cause for failure in found] == ([cause] if cause else [])


def test_retries_and_what_follows_are_one_failure_and_a_new_fault_is_another():
    changes = [did(WRONG), did(WRONG), {"step": "next"}, did(WRONG) | {"step": "next"}, {"received": ()}, {}]
    ticks = [replace(TICK, tick=i, **each) for i, each in enumerate([*changes, did(WRONG)])]
    found = failures("s", ticks, dict.fromkeys(range(7), TRUTH))
    assert [(f.tick, f.last_tick, f.cause) for f in found] == [
        (0, 3, "grounding"),
        (4, 4, "execution"),
        (6, 6, "grounding"),
    ]


def test_a_crash_another_target_and_a_step_left_undone_are_told_apart():
    def found(*changes):
        ticks = [replace(TICK, tick=i, **each) for i, each in enumerate(changes)]
        return [(f.tick, f.cause) for f in failures("s", ticks, dict.fromkeys(range(9), TRUTH))]

    assert found(did(WRONG), {"actions": (), "game": "crashed"}) == [(0, "grounding"), (1, "game")]
    aims = [did(replace(WRONG, target=target)) | {"step": ""} for target in "aab"]
    assert found(*aims) == [(0, "action choice"), (2, "action choice")]
    assert found(did(WRONG), {}, did(WRONG) | {"step": "next"}) == [(0, "grounding")]


@pytest.mark.parametrize("wording", ["{} please", "Could you click {}?"])
def test_politeness_changes_nothing_on_the_shipped_sessions(wording):
    def found(ticks, truths):
        return [(each.tick, each.last_tick, each.cause) for each in failures("s", ticks, truths)]

    causes = []
    for recording in read_recordings(SESSIONS)[1].values():
        polite = [
            replace(
                tick,
                step=tick.step and wording.format(tick.step),
                actions=tuple(replace(each, target=wording.format(each.target)) for each in tick.actions),
            )
            for tick in recording.ticks
        ]
        plain = found(recording.ticks, recording.truths())
        assert plain == found(polite, recording.truths())
        causes += [cause for *_, cause in plain]
    assert sorted(causes) == ["grounding"] * 12 + ["plan"]


def test_without_labels_the_cause_is_unknown(tmp_path):
    shutil.copytree(SESSIONS, tmp_path / "s", ignore=shutil.ignore_patterns("labels.jsonl"))
    result = blame(tmp_path / "s")
    assert (result.labelled_ticks, result.causes["unknown"].rate) == (0, 1)


def test_one_session_has_no_interval_and_bad_labels_are_named(tmp_path):
    folder = shutil.copytree(YEAR.folder, tmp_path / "s")
    assert {(share.low, share.high) for share in blame(folder).causes.values()} == {(0, 1)}
    for text, words in {
        '{"tick": 0}\n\n{"tick": 0}': ":3: tick 0 is labelled twice",
        '{"tick": 99}': ":1: tick 99 is not in the recording",
        '{"tick": 0, "actions": [{"box": [5, 5, 1, 9]}]}': ":1: not a label.*with some area",
    }.items():
        (folder / "labels.jsonl").write_text(text)
        with pytest.raises(ScreengaugeError, match=words):
            blame(folder)


def test_each_failures_evidence_is_one_click_away(tmp_path, browser):
    result = json.loads(screengauge("blame", SESSIONS, "--json", "--out", tmp_path / "b.html").stdout)
    assert sum(share["count"] for share in result["causes"].values()) == len(result["failures"])
    assert len({failure["session"] for failure in result["failures"]}) == 9
    page = browser.new_page()
    page.goto((tmp_path / "b.html").as_uri())
    for failure in result["failures"]:
        page.get_by_role("button", name=f"{failure['session']}, tick {failure['tick']}").click()
        assert failure["evidence"] in page.inner_text("#caption")
        assert (page.locator("#picture image").count(), page.locator("#picture .truth").count()) >= (1, 1)
