"""Blame with no labels, on episodes with planted faults in a real browser."""

import json
import shutil
from contextlib import closing

import pytest

import screengauge as api
from harness import missing, screengauge
from planted_episodes import CAUSE_OF, SHOP, Plant, play
from screengauge import Action, Decision
from screengauge.corpus.retired_ids import RetiredIds
from screengauge.episodes import read_episode, read_outcome
from screengauge.sessions.reading import read_recordings
from screengauge.tasks.staging import Environments
from screengauge.tasks.task_file import read_tasks

PLANTS = [
    ("address", "miss, made good", 0),  # Its Save changes no pixels.
    ("address", "skipped", 2),
    ("address", "other control", 1),
    ("delete", "wrong choice", 0),
    ("delete", "other control", 0),
    ("delete", "no mark, gives up", 0),
    ("delete", "swallowed", 0),
    ("delete", "no target", 0),
    ("ship", "misread", 1),
    ("ship", "refused", 1),
    ("ship", "miss made good, then gives up", 0),
    ("login-user", "other control", 0),
    ("login-user", "no mark", 1),
    ("delete", "covered", 0),
    ("ship", "under glass", 1),
    ("ship", "disabled", 0),
    ("address", "dead", 0),
    ("address", "dropped keys", 1),
    ("address", "scaled", 3),
]


@pytest.fixture(scope="module")
def episodes(tmp_path_factory, spec):
    if not shutil.which("chromium"):
        missing("chromium is not installed")
    folder = tmp_path_factory.mktemp("run") / "episodes"
    tasks = {task.name: task for task in [*read_tasks(SHOP), *read_tasks("miniwob:login-user")]}
    with closing(Environments()) as environments:
        for number, (name, fault, step) in enumerate(PLANTS):
            with environments.lent(tasks[name]) as environment:
                play(environment, tasks[name], Plant(fault, step, number), folder / str(number))
    return folder


def test_each_failed_episode_gets_its_cause_and_a_success_gets_none(episodes):
    result = api.blame(episodes)
    expected = {
        str(number): CAUSE_OF[fault] for number, (_, fault, _) in enumerate(PLANTS) if CAUSE_OF[fault]
    }
    assert {failure.session: failure.cause for failure in result.failures} == expected
    assert result.episodes == {"success": 1, "failure": len(PLANTS) - 1}
    alone = {name: [each.cause for each in api.blame(episodes / name).failures] for name in [*expected, "0"]}
    assert alone == {"0": []} | {name: [cause] for name, cause in expected.items()}


def test_deleting_the_wrong_customer_is_found_at_its_tick(episodes):
    [failure] = api.blame(episodes / "3").failures
    assert (failure.tick, failure.hit.containers[0].name) == (0, "Bob Stone")
    assert "the goal names the button 'Delete' in the row 'Zoë Müller'" in failure.evidence


def ticks_of(folder):
    [recording] = read_recordings(folder)[1].values()
    return recording.ticks


def test_an_episode_holds_what_the_page_did_with_each_input(episodes):
    assert ticks_of(episodes / "6")[0].received == ()  # It was stopped on its way.
    assert [each.text for each in read_episode(episodes / "14").trees[2].covered] == ["Ship"]
    assert [each.text for each in read_episode(episodes / "15").trees[1].disabled] == ["Orders"]
    dead, after = ticks_of(episodes / "16")[1:3]
    assert dead.frames != after.frames  # The hover shows.
    assert (dead.verifications, len(dead.received)) == (("refuted",), 1)
    assert (Action("type", text="LS"),) in [tick.received for tick in ticks_of(episodes / "17")]


@pytest.mark.parametrize(
    ("words", "solution", "cause", "makes_a_target"),
    [
        ("Delete for Zoë Müller", [], "grounding", True),
        ("Delete for Bob Stone", [], "plan", False),
        ("the Delete button", [], "unknown", False),
        ("the cog", [], "grounding", False),
        ("Delete for Bob Stone", ["Delete in Bob Stone"], "plan", False),
        ("the cog", ["Delete #3", "Confirm"], "plan", False),
    ],
)
def test_words_are_weighed_against_the_goal_and_the_solution(
    episodes, tmp_path, words, solution, cause, makes_a_target
):
    said = ticks_of(episodes / "4")[0].actions[0].target  # It hit Bob Stone's Delete.
    folder = edited(episodes, tmp_path, "4", "session.jsonl", said, words)
    outcome = json.loads((folder / "outcome.json").read_bytes())
    steps = [{"kind": "click", "target": each} for each in solution]
    (folder / "outcome.json").write_text(json.dumps(outcome | {"solution": steps}), "utf-8")
    [failure] = api.blame(folder).failures
    assert (failure.cause, failure.makes_a_target) == (cause, makes_a_target)
    assert len(api.add_failures(folder, tmp_path / "corpus").added) == makes_a_target


def test_a_step_helps_to_match_and_is_never_taken_for_the_target(episodes, tmp_path):
    folder = shutil.copytree(episodes / "4", tmp_path / "4")
    start, first, second, *rest = map(json.loads, (folder / "session.jsonl").read_bytes().splitlines())
    first["actions"][0]["target"], first["step"], second["step"] = "Delete", "Remove Zoë", "Confirm"
    (folder / "session.jsonl").write_text(
        "".join(f"{json.dumps(each)}\n" for each in (start, first, second, *rest))
    )
    [failure] = api.blame(folder).failures
    assert (failure.cause, failure.target, failure.makes_a_target) == ("grounding", "Delete", False)
    assert "to judge by 'Delete' and its step 'Remove Zoë'" in failure.evidence


def rewritten(file, change):
    lines = [json.loads(line) for line in file.read_bytes().splitlines()]
    change(lines)
    file.write_text("".join(f"{json.dumps(line)}\n" for line in lines), "utf-8")


@pytest.mark.parametrize(
    ("is_heard", "verification", "cause"),
    [(False, "refuted", "execution"), (True, "refuted", "plan"), (False, "confirmed", "plan")],
)
def test_a_scroll_is_lost_if_it_was_not_heard_and_nothing_moved(
    episodes, tmp_path, is_heard, verification, cause
):
    folder = shutil.copytree(episodes / "1", tmp_path / "1")
    scroll = [{"kind": "scroll", "details": {"dx": 0, "dy": 300}}]
    tick = {"actions": scroll, "verifications": [verification], "received": scroll if is_heard else []}
    rewritten(folder / "session.jsonl", lambda lines: lines[-2].update(tick))
    assert [failure.cause for failure in api.blame(folder).failures] == [cause]


@pytest.mark.parametrize(("chosen", "cause"), [("Slow", "perception"), ("Express", "plan")])
def test_an_option_that_was_chosen_by_keys_needs_no_mark(episodes, tmp_path, chosen, cause):
    def add_a_dropdown(trees):
        for tree in trees:
            text = chosen if tree["tick"] else "Slow"
            tree["controls"].append(
                {"key": "d", "role": "combobox", "box": [650, 350, 700, 370], "text": text}
            )
        trees[0]["controls"].append(
            {"key": "o", "role": "option", "box": [650, 372, 700, 392], "text": "Express"}
        )

    folder = shutil.copytree(episodes / "1", tmp_path / "1")
    rewritten(folder / "trees.jsonl", add_a_dropdown)
    rewritten(folder / "session.jsonl", lambda lines: lines[0].update(goal="Choose Express."))
    rewritten(folder / "outcome.json", lambda lines: lines[0].update(solution=[]))
    assert [failure.cause for failure in api.blame(folder).failures] == [cause]


def test_a_click_on_an_icon_that_the_tree_lacks_is_not_taken_for_lost(episodes, tmp_path):
    [task] = read_tasks("miniwob:email-inbox-delete")
    with closing(Environments()) as environments, environments.lent(task) as environment:
        play(environment, task, Plant("other control", 0, 0), tmp_path / "star")
    [failure] = api.blame(tmp_path / "star").failures
    assert (failure.cause, "that the tree lacks" in failure.evidence) == ("unknown", True)


def edited(episodes, tmp_path, name, file, old, new):
    folder = shutil.copytree(episodes / name, tmp_path / name)
    text = (folder / file).read_text("utf-8")
    assert old in text
    (folder / file).write_text(text.replace(old, new), "utf-8")
    return folder


@pytest.mark.parametrize(
    ("name", "old", "new", "causes"),
    [
        ("3", '"failure","ended":"done"', '"error","ended":"app error"', ["game"]),
        ("3", '"failure","ended":"done"', '"error","ended":"check error"', []),
        ("3", '"failure"', '"unchecked"', []),
        ("4", '"failure"', '"unchecked"', ["grounding"]),
        ("4", '"failure"', '"success"', []),
    ],
)
def test_the_verdict_decides_what_is_blamed(episodes, tmp_path, name, old, new, causes):
    folder = edited(episodes, tmp_path, name, "outcome.json", old, new)
    assert [failure.cause for failure in api.blame(folder).failures] == causes


def test_with_no_tree_the_cause_is_unknown_and_a_broken_one_is_named(episodes, tmp_path):
    folder = edited(episodes, tmp_path, "4", "trees.jsonl", '"controls":[', '"controls":[1,')
    with pytest.raises(api.ScreengaugeError, match=r"trees\.jsonl:1: not an app's tree"):
        api.blame(folder)
    (folder / "trees.jsonl").unlink()
    assert [failure.cause for failure in api.blame(folder).failures] == ["unknown"]


def test_the_page_shows_each_failures_evidence(episodes, tmp_path, browser):
    result = api.blame(episodes, tmp_path / "blame.html")
    page = browser.new_page()
    page.goto((tmp_path / "blame.html").as_uri())
    assert result.add_failures in page.inner_text("#failures")
    for failure in result.failures:
        page.get_by_role("button", name=f"{failure.session}, tick {failure.tick}", exact=True).dispatch_event(
            "click"
        )
        assert failure.evidence in page.inner_text("#caption")
        assert page.locator("#picture image").count() == 1
        assert page.locator("#picture .truth").count() >= len(failure.meant)


class Clicker:
    """Ships order 1042 at ``right``, or the order below it with a ``slip``."""

    def __init__(self, orders, right, slip):
        self.orders, self.point = orders, (right[0], right[1] + slip)

    def begin(self, goal, seed):
        pass

    def act(self, turn):
        if turn.tick == 0:
            return Decision([Action("click", self.orders, target="the Orders tab")])
        return Decision([Action("click", self.point, target="dispatch the kettle, please")], done=True)

    def direct(self, frame, description):
        return self.point


def test_a_grounding_failure_becomes_a_target_once_and_the_gate_guards_it(episodes, tmp_path):
    ticks = map(json.loads, (episodes / "9" / "session.jsonl").read_text("utf-8").splitlines()[1:3])
    orders, right = (tick["actions"][0]["point"] for tick in ticks)
    good, bad = (
        {"kind": "python", "factory": Clicker, "options": {"orders": orders, "right": right, "slip": slip}}
        for slip in (0, 28)
    )
    text = SHOP.read_text("utf-8").split("[[task]]")
    shutil.copy(SHOP.with_name("index.html"), tmp_path)
    (tasks := tmp_path / "tasks.toml").write_text(f"{text[0]}[[task]]{text[2]}", "utf-8")
    api.run_tasks(tasks, bad, run := tmp_path / "my run", trials=2, workers=1)
    assert read_outcome(run / "episodes" / "ship.0").verdict == "failure"
    assert f"screengauge corpus add-failures '{run}' --out CORPUS" in screengauge("blame", run).stdout

    corpus = tmp_path / "corpus"
    first = json.loads(screengauge("corpus", "add-failures", run, "--out", corpus, "--json").stdout)
    assert (len(first["added"]), first["repeated"], api.add_failures(run, corpus).added) == (1, 1, [])
    [frame] = map(json.loads, (corpus / "frames.jsonl").read_text("utf-8").splitlines())
    [target] = frame["targets"]
    assert (target["description"], target["generated"]) == ("dispatch the kettle, please", True)
    assert (frame["privacy_reviewed"], api.FrameBox(*target["box"]).holds(right)) == (False, True)

    for name, agent in {"good": good, "bad": bad}.items():
        api.run_grounding(corpus, agent, tmp_path / name, paths="direct", workers=1)
    api.baseline(tmp_path / "good", tmp_path / "baseline.json")
    for name, is_lost in {"good": False, "bad": True}.items():
        api.gate(tmp_path / name, tmp_path / "baseline.json")
        assert (target["description"] in (tmp_path / name / "gate.md").read_text("utf-8")) == is_lost

    RetiredIds(corpus).retire([frame["id"]], {target["id"]})
    (corpus / "frames.jsonl").unlink()
    assert api.add_failures(run, corpus).added == []
