"""Episodes in a real browser, a real X11 program and a real Godot game."""

import json
import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import psutil
import pytest
import tomli_w

import screengauge as api
from harness import COMMAND, ROOT, SUPPORT, alive, missing, wait_until
from model_server import ModelServer, completion, failure
from obedient import Obedient
from screengauge.desktop import xvfb
from screengauge.episodes import read_episode
from screengauge.images import StoredFrame
from screengauge.sessions.reading import read_recording
from task_plans import GONE, PRICE, at, obedient, task, write
from web_site import web_site

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The programs and the kills need it.")

DESK = ROOT / "tests" / "fixtures" / "tasks" / "desk.html"
DELETE = at("click", 60, 20)


@pytest.fixture(scope="module")
def site():
    if not shutil.which("chromium"):
        missing("chromium is not installed")
    with web_site() as made:
        made.pages["/"] = DESK.read_text("utf-8")
        made.app = {"url": f"{made.url}/", "view": "320x240"}
        yield made


@pytest.fixture(scope="module")
def played(site, tmp_path_factory):
    folder, text = tmp_path_factory.mktemp("played"), "Zo\xeb \u6771\u4eac \U0001f600"
    (folder / "checks.py").write_text("def gone(app):\n    return 'Order 1042' not in app.texts()\n")
    typing = [at("click", 60, 60), {"kind": "type", "text": "old"}, {"kind": "key", "text": "ctrl+a"}]
    with web_site() as other:
        fetch = f"fetch('{other.url}/stolen', {{mode: 'no-cors'}}).then(() => false, () => true)"
        file = write(
            folder,
            site.app,
            task("click", [DELETE]),
            task("boasts", []),
            task("late", [at("move", 1, 1), DELETE], steps=1),
            task("type", [*typing, {"kind": "type", "text": text}], {"js": f"field.value === '{text}'"}),
            task("double", [at("double_click", 60, 100)], {"js": "did.twice"}),
            task(
                "move",
                [at("move", 60, 100), {"kind": "wait", "details": {"seconds": 0}}],
                {"js": "did.hovered"},
            ),
            task("drag", [at("drag", 18, 142, details={"to": [200, 142]})], {"js": "slider.value == 100"}),
            task("scroll", [at("scroll", 200, 100, details={"dx": 0, "dy": 300})], {"js": "scrollY === 300"}),
            task("settles", [at("click", 60, 180)], {"js": "localStorage.visits == 1"}),
            task("nonsense", [at("click", 9000, 1), {"kind": "fly"}, DELETE], {"python": "checks:gone"}),
            task(
                "confined", [at("click", 40, 218)], {"js": f"order && {fetch}"}, page=f"/?away={other.url}/"
            ),
            task("elsewhere", [], {"js": "document.querySelector('#none').value"}),
            task("typo", [], {"js": "docment.title"}),
            task("raises", ["raise"], seed=1),
            task("hangs", ["hang"], seconds=1),
            task("no-browser", ["kill the browser"]),
            task("no-page", [], page="/missing"),
        )
        result = api.run_tasks(file, obedient(), folder / "run", workers=1)
    assert other.requests == []
    return folder / "run", result


def test_the_check_grades_and_a_failure_of_the_app_or_the_check_is_an_error(played):
    rows = played[1].rows
    found = {name: (outcome, ended) for name, outcome, ended in rows["target", "outcome", "ended"].rows()}
    hits = "click type double move drag scroll settles nonsense confined"
    assert found == dict.fromkeys(hits.split(), ("hit", "done")) | {
        "boasts": ("miss", "done"),
        "late": ("miss", "steps"),
        "elsewhere": ("miss", "done"),
        "raises": ("miss", "agent error"),
        "hangs": ("miss", "time"),
        "typo": ("error", "check error"),
        "no-browser": ("error", "app error"),
        "no-page": ("error", "app error"),
    }, rows["target", "reply"].rows()
    told = json.loads(played[1].to_json())
    assert [told["tasks"][key] for key in ("n", "successes", "errors", "rate")] == [14, 9, 3, 9 / 14]
    assert told["usage"]["tasks"]["dollars"] == pytest.approx(0.002 * rows["steps"].sum())


def test_an_episode_keeps_the_tree_the_input_and_a_settled_seeded_screen(played):
    episodes = played[0] / "episodes"
    trees = read_episode(episodes / "click.0").trees
    assert ["Order 1042" in [line.text for line in trees[tick].lines] for tick in (0, 1)] == [True, False]
    assert "Delete" in [control.text for control in trees[0].controls]
    for name, kind in {
        "click": "click",
        "double": "double_click",
        "drag": "drag",
        "scroll": "scroll",
    }.items():
        tick = read_recording(episodes / f"{name}.0").ticks[0]
        assert [each.kind for each in tick.received] == [kind]
    refused = read_recording(episodes / "nonsense.0").ticks[0]
    assert (refused.verifications, refused.received) == (("refuted",), ())
    assert not StoredFrame(episodes / "settles.0/frames/000001.png").pixels[180, 275].any()
    assert read_recording(episodes / "settles.0").ticks[0].verifications == ("confirmed",)
    first = [StoredFrame(episodes / f"{name}.0/frames/000000.png").pixels for name in ("click", "boasts")]
    assert np.array_equal(*first)
    assert not np.array_equal(first[0], StoredFrame(episodes / "raises.0/frames/last.png").pixels)


def test_episodes_replay_with_no_app(played):
    assert api.run_replay(played[0] / "episodes", Obedient).rows.filter(outcome="miss").is_empty()
    assert api.run_replay(played[0] / "episodes" / "type.0", obedient(spoil=True)).judgement.verdict == "fail"


def test_the_report_lists_episodes_and_steps_through_one(played, browser):
    page = browser.new_page()
    page.goto(api.report(played[0]).as_uri())
    page.locator("#episodes").get_by_role("button", name="late").click()
    assert all(words in page.inner_text("#caption") for words in ("Action: move (1, 1)", "Blame"))
    page.get_by_role("button", name="Next").click()
    assert "It ran out of steps" in page.inner_text("#caption")
    for each in api.blame(played[0]).failures:
        if each.session == "no-page.0":  # It has no screen to show.
            continue
        page.goto(f"{page.url.partition('#')[0]}#sessions?session={each.session}&tick={each.tick}")
        page.locator("#caption", has_text=f"Blamed on {each.cause}").wait_for()
    assert page.locator("#picture image").count() == 1


def test_a_proof_finds_a_check_that_cannot_fail_and_a_solution_that_does_not_solve(tmp_path, site):
    (tmp_path / "index.html").write_text(DESK.read_text("utf-8"))
    serve = [
        "sh",
        "-c",
        f"touch {{scratch}}/new && exec {sys.executable} -m http.server -b 127.0.0.1 {{port}}",
    ]
    once = {"command": ["rm", "{scratch}/new"]}
    file = write(
        tmp_path,
        {"url": "http://127.0.0.1:{port}/", "serve": serve},
        task("right", [], solution=["click Delete"], setup=once),
        task("idle", [], {"command": ["true"]}, setup=once),
        task("wrong", [], solution=["click Deleet"], start=["click Open"]),
    )
    proof = api.prove(file, workers=1)
    assert proof.rows["outcome"].to_list() == ["hit", "hit", "miss", "hit", "miss"], proof.rows[
        "reply"
    ].to_list()
    assert (proof.exit_status(), "the screen has: Delete" in proof.rows["reply"][-1]) == (1, True)


def test_kills_leave_no_process_and_a_resume_plays_only_what_is_missing(site, tmp_path):
    names = ["first", "second", "third"]
    plans = [task(name, [at("move", i, i), "pause", DELETE]) for i, name in enumerate(names)]
    file, log, go = write(tmp_path, site.app, *plans), tmp_path / "log", tmp_path / "go"
    agent = {"kind": "python", "factory": "obedient:Obedient", "options": {"log": str(log), "go": str(go)}}
    (tmp_path / "agent.toml").write_text(tomli_w.dumps(agent))
    run, waiting = tmp_path / "run", tmp_path / "go.waiting"
    command = [
        COMMAND,
        "run",
        "tasks",
        file,
        "--agent",
        tmp_path / "agent.toml",
        "--out",
        run,
        "--workers",
        "1",
    ]
    with psutil.Popen(command, cwd=SUPPORT) as parent:
        wait_until(waiting.exists)
        family = parent.children(recursive=True)
        browser = [each for each in family if "chrom" in each.name()]
        next(each for each in parent.children() if "spawn_main" in str(each.cmdline())).kill()
        wait_until(lambda: not any(map(alive, browser)))
        waiting.unlink()
        wait_until(lambda: len(log.read_text().splitlines()) == 2 and waiting.exists())
        go.touch()
        wait_until(lambda: len(log.read_text().splitlines()) == 3)
        go.unlink()
        wait_until(lambda: any(run.glob("episodes/*")))
        family += parent.children(recursive=True)
        parent.kill()
    wait_until(lambda: not any(map(alive, family)))
    for part in sorted(run.glob("parts/*"))[1:]:  # As if it had been killed before it wrote the row.
        part.unlink()
    finished = log.read_text().splitlines()[1]
    go.touch()
    done = subprocess.run([*command, "--resume", "--json"], cwd=SUPPORT, capture_output=True, check=True)
    assert json.loads(done.stdout)["tasks"]["successes"] == 3
    assert log.read_text().splitlines().count(finished) == 1


def test_shards_and_dask_give_one_run_which_gates_a_worse_agent_early(site, tmp_path):
    from distributed import LocalCluster

    file = write(tmp_path, site.app, *(task(f"t{i}", [DELETE], seed=i) for i in range(14)))
    api.run_tasks(file, obedient(), tmp_path / "shards/1", shard="1/2", workers=1)
    options = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "dashboard_address": None}
    with LocalCluster(**options, protocol="tcp", host="127.0.0.1") as cluster:
        api.run_tasks(
            file, obedient(), tmp_path / "shards/2", shard="2/2", scheduler=cluster.scheduler_address
        )
    whole = api.merge(tmp_path / "shards", tmp_path / "whole", history=tmp_path / "history")
    assert (whole.summary.tasks.successes, len(list(tmp_path.glob("whole/episodes/*")))) == (14, 14)
    assert whole.history[-1].rates["tasks"].rate == 1
    baseline = api.baseline(tmp_path / "whole", tmp_path / "baseline.json")
    worse = api.run_tasks(file, obedient(spoil=True), tmp_path / "worse", baseline=baseline, workers=1)
    assert (worse.judgement.verdict, len(worse.rows) < 14) == ("fail", True)
    assert str(list(worse.shown())).count("Stopped early") == 1
    assert "Tasks that got worse" in (tmp_path / "worse/report.html").read_text("utf-8")


def test_a_model_goes_through_the_built_in_loop_with_a_bounded_history_and_a_limit_on_dollars(site, tmp_path):
    file = write(
        tmp_path, site.app, *({"id": f"t{i}", "goal": "Delete it", "success": GONE} for i in range(4))
    )
    replies = ["I am not sure.", '{"action": "key", "text": "Tab"}', '{"action": "key", "text": "Home"}']
    replies += ['{"action": "click", "target": "Delete", "point": [190, 85]}', '{"action": "done"}']
    with ModelServer() as server:
        server.faults = [*map(completion, replies), failure(400, "No."), *map(completion, replies)]
        agent = {"base_url": server.url, "model": "m", "convention": "thousand", "history": 2, "price": PRICE}
        result = api.run_tasks(file, agent, tmp_path / "run", workers=1, max_dollars=0.0024)
        prompts = [each["messages"][-1]["content"][1]["text"] for each in server.requests]
        hit = result.rows.filter(outcome="hit")["target"][0]
        assert api.run_replay(tmp_path / f"run/episodes/{hit}.0", agent).judgement.verdict == "pass"
        assert len(server.requests) == len(prompts)
    assert sorted(result.rows["outcome"]) == ["error", "hit", "hit"]
    assert (result.header.findings.stopped.reason, result.summary.dollars_spent <= 0.0024) == (
        "dollars",
        True,
    )
    assert ["not understood" in prompt for prompt in prompts[:5]] == [False, True, True, False, False]


def test_miniwob_runs_by_its_name_and_grades_by_its_rewards(site, tmp_path):
    if not find_spec("miniwob"):
        missing("miniwob is not installed")

    class Centre:
        def act(self, turn):
            ink = np.argwhere((turn.frame.pixels[55:] < 200).any(axis=2)).mean(axis=0)
            return api.Decision([api.Action("click", (ink[1], ink[0] + 55))], done=True)

    result = api.run_tasks("miniwob:click-test,click-dialog", Centre, tmp_path / "run", trials=2, workers=1)
    tests = result.rows.filter(target="click-test")
    assert tests["outcome", "ended", "steps"].unique().rows() == [("hit", "app ended", 1)]
    # The dialog is wider than the view at first, which must not scroll the goal out of it.
    lines = read_episode(tmp_path / "run/episodes/click-dialog.0").trees[0].lines
    assert lines[0].text.startswith("Close the dialog")
    assert read_recording(tmp_path / "run/episodes/click-test.1").start.goal == "Click the button."


EDITOR = """
import pathlib, sys
from PySide6.QtWidgets import QApplication, QLineEdit
app, field = QApplication([]), QLineEdit(windowTitle="Note")
def save():
    pathlib.Path("note.txt").write_text(field.text(), "utf-8")
    sys.exit(3 if field.text() == "crash" else 0)
field.returnPressed.connect(save)
field.show()
app.exec()
"""


def test_a_program_is_checked_by_its_files_even_once_it_has_quit(tmp_path):
    if not xvfb.available():
        missing("Xvfb is not installed")
    (tmp_path / "editor.py").write_text(EDITOR)
    saved = {"command": ["grep", "-x", "Zo\xeb", "note.txt"]}
    tasks = [
        task(name, [{"kind": "type", "text": text}, {"kind": "key", "text": "Enter"}], saved)
        for name, text in {"saves": "Zo\xeb", "crashes": "crash"}.items()
    ]
    file = write(tmp_path, {"command": [sys.executable, "editor.py"], "view": "320x240"}, *tasks)
    rows = api.run_tasks(file, Obedient, tmp_path / "run", workers=1).rows
    assert rows["outcome", "ended"].rows() == [("error", "app error"), ("hit", "app ended")], rows[
        "reply"
    ].to_list()
    ticks = read_recording(tmp_path / "run/episodes/saves.0").ticks
    assert ticks[0].received == (api.Action("type", text="Zo\xeb"),)


def test_record_types_in_a_page_on_localhost(site, tmp_path):
    plan = [at("click", 60, 60), {"kind": "type", "text": "Zo\xeb"}]
    api.record(site.url, json.dumps(plan), tmp_path / "s", Obedient)
    assert read_recording(tmp_path / "s").ticks[1].verifications == ("confirmed",)
    assert read_episode(tmp_path / "s").outcome.verdict == "unchecked"


def test_a_kept_server_does_not_keep_the_seed_of_its_address(site, tmp_path):
    app = {"url": f"{site.url}/#{{seed}}", "view": "320x240"}
    seeded = task("seeded", [DELETE], {"js": "location.hash === '#{seed}' && " + GONE["js"]})
    content = {"app": app, "episodes": {"keep": "server"}, "task": [seeded]}
    (tmp_path / "tasks.toml").write_text(tomli_w.dumps(content), "utf-8")
    assert (
        api.run_tasks(tmp_path / "tasks.toml", obedient(), trials=2, workers=1).summary.tasks.successes == 2
    )
