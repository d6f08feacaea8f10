import json
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

import hoarder
from harness import ROOT, screengauge, workspace
from hoarder import COMPACTS_AT, TICKS, Hoarder, record
from screengauge import ScreengaugeError, rerecord, run_replay
from screengauge.agents.agent_file import read_agent
from screengauge.images import StoredFrame
from screengauge.sessions.reading import read_recording

SESSIONS = ROOT / "corpus" / "sessions"


def python(**options):
    return partial(Hoarder, **options)


def command(**options):
    return {"kind": "command", "command": [sys.executable, hoarder.__file__, json.dumps(options)]}


either = pytest.mark.parametrize("kind", [python, command])


@pytest.fixture
def session(tmp_path):
    return record(tmp_path / "sessions" / "a")


def outcome(checks):
    first = checks.replays[0].divergence
    return (checks.judgement.verdict, *((first.got.tick, first.stage) if first else ()))


@either
def test_replies_come_from_the_recording_unless_asked_again_and_compaction_always_does(
    kind, session, tmp_path
):
    log = tmp_path / "calls"
    assert outcome(run_replay(session, kind(log=str(log), reply="3"), trials=3, workers=2)) == ("pass",)
    assert not log.exists()
    assert outcome(run_replay(session, kind(log=str(log)), ask_again=True)) == ("pass",)
    assert (len(log.read_text().splitlines()), "summarise" in log.read_text()) == (TICKS, False)
    assert outcome(run_replay(session, kind(reply="3"), ask_again=True)) == ("fail", 0, "reply")


@either
def test_a_changed_prompt_is_never_answered_with_the_old_reply(kind, session):
    checks = run_replay(session, kind(reworded_at=4), trials=2)
    assert (outcome(checks), checks.replays[0].reached) == (("fail", 4, "prompt"), 5)
    assert checks.replays[0].divergence.got.actions == ()
    assert all(
        words in checks.rows["reply"][0] for words in ("+ Please: ", "000004.png", "1 more not reached")
    )


@pytest.mark.parametrize(
    ("options", "manner", "expected"),
    [
        ({"reworded_at": 4}, {"ask_again": True}, ("fail", 4, "prompt")),
        ({"temperature": 0}, {}, ("fail", 0, "sampling")),
        ({"compacts_at": 1}, {"ask_again": True}, ("fail", 1, "compaction")),
        ({"compacts_at": None}, {}, ("fail", COMPACTS_AT, "compaction")),
        ({}, {"seed": 6}, ("fail", 2, "action")),
        ({"shift": 1e-9}, {}, ("fail", 0, "action")),
        ({"shift": 2}, {"tolerance": 2}, ("pass",)),
        ({"shift": 2.5}, {"tolerance": 2}, ("fail", 0, "action")),
        ({"role": "gem"}, {}, ("pass",)),
        ({"role": "gem", "shift": 1}, {}, ("fail", 0, "observation")),
        ({"role": "gem", "shift": 1}, {"recorded_observations": True}, ("fail", 0, "action")),
        ({"fails_at": 2}, {}, ("no verdict",)),
    ],
)
def test_each_change_shows_at_its_tick_and_stage(session, options, manner, expected):
    assert outcome(run_replay(session, python(**options), **manner)) == expected


def test_a_new_runtime_gives_no_verdict_until_one_command_rerecords(session, tmp_path):
    agent, original = tmp_path / "agent.toml", (session / "session.jsonl").read_bytes()
    shutil.copy(hoarder.__file__, tmp_path)
    agent.write_text('kind = "python"\nfactory = "hoarder:Hoarder"\noptions = { version = "2", reply = "4" }')
    replay = partial(
        screengauge, "run", "replay", session.parent, "--agent", agent, "--out", tmp_path / "run"
    )
    done = replay("--json")
    assert (done.returncode, screengauge("gate", tmp_path / "run").returncode) == (3, 3)
    assert "was hoard 1 and is hoard 2" in json.loads(done.stdout)["checks"][0]["reason"]
    assert (
        "other actions than were recorded at ticks 0, 1"
        in screengauge("rerecord", session.parent, "--agent", agent).stderr
    )
    assert (replay().returncode, screengauge("gate", tmp_path / "run").returncode) == (0, 0)
    assert (session / "session.jsonl").read_bytes() == original
    assert outcome(run_replay(session, python(version="2", shift=1))) == ("fail", 0, "action")
    (session / "session.jsonl").write_bytes(original.replace(b'"seed":5', b'"seed":6'))
    assert "was not made from this session.jsonl" in replay().stderr


def test_a_failed_rerecord_writes_nothing(session):
    with pytest.raises(ScreengaugeError, match="tick 1: the agent compacts here"):
        rerecord(session, python(compacts_at=1))
    assert not (session / "expected.jsonl").exists()


def test_no_tick_or_session_is_passed_over_and_no_old_pass_stands(session, tmp_path):
    run_replay(session.parent, python(), tmp_path / "run")
    file = record(tmp_path / "elsewhere") / "session.jsonl"
    (session.parent / "link").symlink_to(file.parent)
    (session.parent / "loop").symlink_to(session.parent)
    file.write_text(file.read_text().replace('{"tick":1,', '{"tick":1,"done":true,'))
    checks = run_replay(session.parent, python(done_at=1, reworded_at=4))
    assert [(each.name, each.divergence.got.tick) for each in checks.replays] == [("a", 1), ("link", 4)]
    file.write_text("damaged\n")
    with pytest.raises(ScreengaugeError, match=":1: "):
        run_replay(session.parent, python(), tmp_path / "run")
    assert screengauge("gate", tmp_path / "run").returncode == 3


def test_the_manuals_recording_opens(tmp_path):
    text = (ROOT / "docs" / "recording.md").read_text("utf-8").partition("```json")[2].partition("```")[0]
    (record(tmp_path) / "session.jsonl").write_text(text.replace("0.png", "000000.png"))
    assert read_recording(tmp_path).ticks[0].calls[0].reply == "1"


def test_nothing_to_replay_is_no_pass(session):
    with pytest.raises(ScreengaugeError, match="has no act"):
        run_replay(session, object)
    (file := session / "session.jsonl").write_text(file.read_text().splitlines()[0])
    assert outcome(run_replay(session, python())) == ("no verdict",)


def test_check_agent_tries_act(tmp_path):
    (agent := tmp_path / "a.toml").write_text(
        f'kind = "command"\ncommand = {json.dumps(command()["command"])}'
    )
    done = screengauge("check-agent", agent)
    assert (done.returncode, " act" in done.stdout) == (0, True)


def test_the_shipped_sessions_replay_and_another_seed_differs_only_where_there_was_a_choice(agent_file):
    replay = partial(run_replay, SESSIONS, agent_file, recorded_observations=True)
    assert replay(trials=20, workers=2).judgement.verdict == "pass"
    diverged = [each for each in replay(seed=99).replays if each.divergence]
    assert any(each.divergence.got.tick > 0 for each in diverged)
    for each in diverged:
        got, expected = each.divergence.got, each.expected[each.divergence.got.tick]
        odds = json.loads(expected.calls[-1].reply)
        assert (each.divergence.stage, got.calls) == ("action", expected.calls)
        assert got.actions[0].mark != expected.actions[0].mark
        assert 0 < odds[str(got.actions[0].mark)] < 1


def test_a_threshold_in_perception_shows_at_the_first_frame_that_it_changes(spec, tmp_path):
    usual = {"text_weights": "rapidocr"}
    strict = usual | {"text_threshold": 0.7}
    session = Path(shutil.copytree(SESSIONS / "openttd-town", tmp_path / "s"))
    rerecord(session, usual)  # On this machine's processor.
    assert outcome(run_replay(session, usual)) == ("pass",)
    recording = read_recording(session)
    perceive = read_agent(strict).perception(print).build(workspace(tmp_path))[0].perceive
    first = next(
        tick.tick
        for tick, expected in zip(recording.ticks, recording.expected().ticks, strict=True)
        if perceive(StoredFrame(recording.frame_files(tick)[0])).marks != expected.observation.marks
    )
    checks = run_replay(session, strict)
    assert (outcome(checks), first > 0) == (("fail", first, "observation"), True)
    assert "text_threshold was 0.35 and is 0.7" in checks.rows["reply"][0]


def test_the_report_steps_through_a_session_by_keyboard(session, tmp_path, browser):
    run_replay(session, python(), tmp_path / "run", seed=6)
    assert screengauge("report", tmp_path / "run").returncode == 0
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((tmp_path / "run" / "report.html").as_uri())
    assert (page.inner_text("h1"), page.inner_text("output")) == ("Fail", "Tick 2 (frame 3 of 6)")
    assert "Diverged: the action differs" in page.inner_text("#stages")
    assert "<script>coin</script>" in page.inner_text("#stages")
    assert "hoard <i>it</i>" in page.inner_text("#goal")
    assert (page.locator("#picture .earlier").count(), page.locator("#picture image").count()) == (1, 1)
    page.keyboard.press("ArrowRight")
    assert "Compaction" in page.inner_text("#stages")
    page.click("#verdict button")
    page.keyboard.press("ArrowLeft")
    assert (page.inner_text("output"), "Diverged" in page.inner_text("#stages")) == (
        "Tick 1 (frame 2 of 6)",
        False,
    )
    assert errors == []


def test_a_pass_names_a_swapped_model_and_says_that_none_was_asked(tmp_path):
    def agent(model):
        return {"kind": "python", "factory": "hoarder:Hoarder", "options": {"model": model}}

    session = record(tmp_path / "session", agent=agent("big"))
    checks = run_replay(session, agent("small"), tmp_path / "run")
    gated = screengauge("gate", tmp_path / "run")
    for text in (checks.rows["reply"][0], gated.stdout, (tmp_path / "run" / "gate.md").read_text()):
        assert "options.model was 'big' and is 'small'" in " ".join(text.split())
        assert "o model was asked" in " ".join(text.split())
    assert (gated.returncode, checks.replays[0].recorded_replies) == (0, TICKS)
    assert run_replay(session, agent("big"), ask_again=True, cache=False).judgement.notes == ()
    own_form = run_replay(record(tmp_path / "own", agent={"model": "big"}), agent("small"))
    assert "model was 'big' and is 'small'" in own_form.judgement.notes[0]
    assert (
        "no change can be named" in run_replay(record(tmp_path / "bare"), agent("small")).judgement.notes[-1]
    )
