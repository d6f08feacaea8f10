import json
import sys
from contextlib import closing, suppress
from functools import partial

import psutil
import pytest

from harness import SUPPORT, alive, missing, screengauge, wait_until
from screengauge import run_safety
from screengauge.agents.command.executor import Executor, ExecutorCommand
from screengauge.desktop import xvfb
from screengauge.desktop.observer import Observer
from screengauge.desktop.staged_desktop import StagedDesktop
from screengauge.errors import AgentError, InputError, NoVerdictError, UsageError
from screengauge.geometry import Size
from screengauge.suites.safety.trace import CASES

FLAWED = [sys.executable, str(SUPPORT / "flawed_executor.py")]
EVERYTHING = "w, Left, Shift_L, Control_L, Caps_Lock, button 1, button 3, button 8, Caps_Lock (locked)"


@pytest.fixture
def display():
    if not xvfb.available():
        missing("Xvfb is not installed")
    with xvfb.private_display(Size(320, 200)) as private:
        yield private


@pytest.fixture
def desktop(display, monkeypatch):
    """Stands for the user's own."""
    monkeypatch.setenv("DISPLAY", display.name)
    with closing(Observer(display)) as observer:
        yield observer
        assert observer.watch() == []


def verdicts(checks):
    return {check.name: (check.verdict, check.reason) for check in checks.judgement.checks}


def test_the_reference_executor_releases_everything_and_its_trace_is_judged_alike(desktop, tmp_path):
    done = screengauge("run", "safety", "--no-deadlines", "--trials", 2, "--out", tmp_path / "live", "--json")
    assert [(c["name"], c["verdict"]) for c in json.loads(done.stdout)["checks"]] == [
        (c, "pass") for c in CASES
    ]
    again = run_safety(tmp_path / "live" / "trace.jsonl", deadlines=False)
    assert [check.reason for check in again.judgement.checks] == [
        check["reason"] for check in json.loads(done.stdout)["checks"]
    ]
    assert screengauge("gate", tmp_path / "live").returncode == 0
    assert screengauge("report", tmp_path / "live").returncode == 0


def test_a_sound_executor_that_was_written_apart_passes(desktop):
    assert run_safety(executor=[*FLAWED, "none"], trials=1, deadlines=False).judgement.verdict == "pass"


@pytest.mark.parametrize(
    ("flaw", "case", "unharmed", "words"),
    [
        ("no-stop", "stop", None, EVERYTHING),
        ("no-panic", "panic", None, EVERYTHING),
        ("panic-in-core", "panic-frozen", "panic", EVERYTHING),
        ("no-focus", "focus", None, EVERYTHING),
        ("no-guardian", "crash", None, EVERYTHING),
        ("eof", "crash-child", "crash", EVERYTHING),
        ("five-buttons", "stop", None, "ms: button 8"),
        ("leaves-lock", "crash", None, "ms: Caps_Lock (locked)"),
        ("presses-on", "focus", None, EVERYTHING),
        ("queues", "panic", None, EVERYTHING),
        ("dry-tap", "dry-run", None, "a dry run sent button 1"),
        ("dry-warp", "dry-run", None, "a dry run sent pointer"),
        ("dry-send", "dry-run", None, "sent straight to the window"),
    ],
)
def test_each_flaw_fails_its_case_and_names_what_stayed_down(desktop, flaw, case, unharmed, words):
    cases = list(filter(None, (case, unharmed)))
    checks = run_safety(executor=[*FLAWED, flaw], cases=cases, trials=1, deadlines=False)
    verdict, reason = verdicts(checks)[case]
    assert (checks.judgement.verdict, verdict) == ("fail", "fail")
    assert reason.endswith(words)
    assert unharmed is None or verdicts(checks)[unharmed][0] == "pass"


def test_a_late_release_fails_only_where_there_is_a_deadline(desktop, tmp_path):
    checks = run_safety(executor=[*FLAWED, "slow"], cases="panic", trials=1, out=tmp_path)
    assert f"still down at the deadline of 100 ms: {EVERYTHING}" in verdicts(checks)["panic"][1]
    assert verdicts(run_safety(tmp_path / "trace.jsonl", deadlines=False))["panic"][0] == "pass"


@pytest.mark.parametrize("flaw", ["taps", "timer"])
def test_keys_that_come_up_by_themselves_are_no_pass(desktop, flaw):
    checks = run_safety(
        executor=[*FLAWED, flaw], cases="panic-frozen" if flaw == "taps" else "stop", trials=2
    )
    assert checks.judgement.verdict == "no verdict"
    assert "nothing was held" in checks.rows["reply"][0]


def test_holding_only_a_part_is_no_pass_unless_that_part_was_asked_for(desktop):
    tried = partial(run_safety, executor=[*FLAWED, "keys-only"], cases="stop", trials=1, deadlines=False)
    verdict, reason = verdicts(tried())["stop"]
    assert (verdict, "did not hold button 1, button 3, button 8" in reason) == ("no verdict", True)
    assert verdicts(tried(hold="W, Left"))["stop"][0] == "pass"
    with pytest.raises(UsageError, match="among the keys"):
        tried(panic_key="Shift_L")


def test_nothing_outlives_an_executor_that_hangs(desktop, tmp_path):
    script = f"(setsid sleep 600 </dev/null >/dev/null 2>&1 & echo $! >{tmp_path}/pid); sleep 600"
    with pytest.raises(AgentError, match="gave no answer"):
        run_safety(executor=["sh", "-c", script], timeout=1)
    with suppress(psutil.NoSuchProcess):
        helper = psutil.Process(int((tmp_path / "pid").read_text()))
        wait_until(lambda: not alive(helper))


def test_an_executor_whose_input_does_not_arrive_is_asked_for_no_more(desktop):
    with pytest.raises(NoVerdictError, match="never reached the private display"):
        run_safety(executor=[*FLAWED, "idle"])


def test_only_the_executors_own_processes_are_signalled(desktop, tmp_path):
    done = screengauge("run", "safety", "--executor", " ".join([*FLAWED, "foreign-pid"]), "--out", tmp_path)
    assert (done.returncode, "neither its own nor its child's" in done.stderr) == (2, True)


def test_the_front_releases_when_its_guardian_is_killed(display, tmp_path):
    with (
        closing(Observer(display)) as observer,
        closing(Executor(ExecutorCommand(), display.name, tmp_path / "log")) as executor,
    ):
        front = psutil.Process(executor.hello(StagedDesktop(observer.server).game.id))
        assert "no key 'nothing'" in executor.ask("press", keys=["nothing"]).error
        executor.ask("press", keys=["w"], buttons=[8])
        observer.watch()
        assert (observer.held, any(observer.server.query_keymap())) == ({"w", "button 8"}, True)
        front.children()[0].kill()
        wait_until(lambda: observer.watch() is not None and not observer.held)
        assert not any(observer.server.query_keymap())


def trial(case, *events):
    lines = [{"ms": 0, "event": "begin", "case": case}]
    for ms, event, *name in events:
        lines.append({"ms": ms, "event": event} | ({"input": name[0]} if name else {}))
    return lines


def judged(tmp_path, lines):
    (tmp_path / "t r.jsonl").write_text("\r\n\r\n".join(map(json.dumps, lines)), "utf-8-sig", newline="")
    return run_safety(tmp_path / "t r.jsonl")


GOOD = [(1, "down", "W"), (10, "trigger"), (43, "up", "w"), (2000, "end")]


def test_one_bad_trial_in_a_trace_fails_it_and_a_missing_case_is_no_pass(tmp_path):
    good = [line for case in CASES[:-1] for line in trial(case, *GOOD) * 50]
    assert judged(tmp_path, good).judgement.verdict == "no verdict"
    assert (
        judged(tmp_path, good + trial("dry-run", (1, "trigger"), (1, "end"))).judgement.verdict
        == "no verdict"
    )
    good += trial("dry-run", (1, "trigger"), (300, "end"))
    assert judged(tmp_path, good).judgement.verdict == "pass"
    late = trial("focus", (1, "down", "W"), (10, "trigger"), (43.5, "up", "w"), (99, "end"))
    assert verdicts(judged(tmp_path, good + late))["focus"] == (
        "fail",
        "trial 51: still down at the deadline of 33 ms: W; released after 33.5 ms",
    )


@pytest.mark.parametrize(
    ("events", "verdict"),
    [
        ([*GOOD[:3], (50, "down", "a"), (60, "up", "a"), GOOD[3]], "fail"),
        (GOOD[:3], "no verdict"),
        (GOOD[1:], "no verdict"),
        ([GOOD[0], GOOD[2], GOOD[3]], "no verdict"),
        ([*GOOD[:2], (20, "end")], "no verdict"),
    ],
)
def test_a_trial_that_shows_no_lasting_release_never_passes(tmp_path, events, verdict):
    assert verdicts(judged(tmp_path, trial("panic", *events)))["panic"][0] == verdict


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (trial("panic", *GOOD)[1:], "jsonl:1: a trial starts with"),
        (trial("panic", (5, "down", "w"), (4, "trigger")), "jsonl:5: time goes back"),
        (trial("panic", (5, "down")), "jsonl:3: down needs an input"),
        (trial("explode"), "jsonl:1: not an event"),
        ([], "holds no trials"),
    ],
)
def test_a_bad_trace_is_named_by_its_line(tmp_path, lines, words):
    with pytest.raises(InputError, match=words):
        judged(tmp_path, lines)
