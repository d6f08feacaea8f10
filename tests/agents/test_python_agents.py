"""Agents that are Python objects, the public API, and the cache."""

import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import screengauge as api
from drawn import squares_corpus
from harness import EXAMPLES, real_corpus, screengauge
from screengauge.agents.validation import as_answer, as_choice, as_perception
from screengauge.errors import AgentError, CallError
from scripted import calls, corpus_of, frame, scripted, write_labels

HIT = "point 20 20"


def own_agent(folder, point, settings=""):
    source = f"""
import screengauge
class Mine(screengauge.Agent):
    def direct(self, frame, description):
        print("thinking")
        return {point}
"""
    (folder / "mine.py").write_text(source)
    (folder / "agent.toml").write_text(f'kind = "python"\nfactory = "mine:Mine"\n{settings}')
    return folder / "agent.toml"


def test_the_example_goes_through_all_three_paths(tmp_path):
    result = api.run_grounding(
        squares_corpus(tmp_path / "c"), EXAMPLES / "python" / "agent.toml", tmp_path / "run"
    )
    assert result.rates.filter(by="overall").select("path", "hits").rows() == [
        ("direct", 6),
        ("marks", 6),
        ("refine", 6),
    ]
    assert result.header.undeclared == ("weights",)
    assert api.open_result(tmp_path / "run").rows.equals(result.rows)
    assert screengauge("check-agent", EXAMPLES / "python" / "agent.toml").returncode == 0


def test_a_path_that_the_agent_lacks_is_not_a_rate_of_zero(tmp_path):
    command = "run", "grounding", corpus_of(tmp_path / "c", "x"), "--agent", own_agent(tmp_path, (20, 20))
    result = json.loads(screengauge(*command, "--out", tmp_path / "a", "--json").stdout)
    assert (list(result["paths"]), result["lacking"]) == (["direct"], ["marks", "refine"])
    assert (result["header"]["provider"], result["header"]["precision"]) == ("undeclared", "undeclared")
    shown = screengauge(*command, "--out", tmp_path / "b")
    assert shown.stdout.count("lacks it") >= 2
    assert "thinking" in shown.stderr
    assert (
        "none of the paths marks" in screengauge(*command, "--out", tmp_path / "d", "--paths", "marks").stderr
    )


def test_a_used_folder_needs_resume_and_an_edit_is_never_served_stale(tmp_path):
    corpus, out = corpus_of(tmp_path / "c", "x"), tmp_path / "run"
    file = own_agent(tmp_path, (20, 20), "cache = true")
    assert api.run_grounding(corpus, file, out).rows["outcome"][0] == "hit"
    with pytest.raises(api.ScreengaugeError, match="add --resume"):
        api.run_grounding(corpus, file, out)
    assert api.run_grounding(corpus, file, out, resume=True).rows["outcome"][0] == "hit"
    own_agent(tmp_path, (90, 90), "cache = true")
    with pytest.raises(api.ScreengaugeError, match="holds a different run"):
        api.run_grounding(corpus, file, out, resume=True)
    assert api.run_grounding(corpus, file).rows["outcome"][0] == "miss"


def test_a_script_needs_no_main_guard_and_may_pass_its_own_class(tmp_path):
    (tmp_path / "script.py").write_text(f"""
import screengauge
class Mine:
    def direct(self, frame, description):
        return "(200, 200)"
agent = {{"kind": "python", "factory": Mine, "convention": "thousand"}}
result = screengauge.run_grounding({str(corpus_of(tmp_path / "c", "x", "y"))!r}, agent, workers=2)
print(result.rates["rate"][0])
""")
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True) == "1.0\n"


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ({"kind": "python", "factory": "nowhere:make"}, "No module named 'nowhere'"),
        ({"kind": "python", "factory": "json:make"}, "has no attribute 'make'"),
        ({"kind": "python", "factory": "builtins:object"}, "none of the paths"),
        ({"kind": "command", "command": ["./nowhere"]}, "cannot start ./nowhere"),
    ],
)
def test_an_agent_that_cannot_be_had_is_named(tmp_path, agent, cause):
    with pytest.raises(api.ScreengaugeError, match=cause):
        api.run_grounding(corpus_of(tmp_path, "x"), agent)


def test_marks_need_a_perception_and_may_borrow_one(tmp_path):
    corpus, blind = corpus_of(tmp_path / "c", "mark 1"), scripted(tmp_path / "a", lacks=["perceive"])
    with pytest.raises(api.ScreengaugeError, match="nothing perceives them"):
        api.run_grounding(corpus, blind)
    rows = api.run_grounding(corpus, blind | {"perception": scripted(tmp_path / "b")}, paths="marks").rows
    assert rows["outcome"].to_list() == ["hit"]


def test_the_reference_agent_chooses_among_the_users_marks(tmp_path, spec, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "python")
    perception = {"kind": "python", "factory": "colour_agent:ColourAgent", "options": {"least_area": 60}}
    agent = {"text_weights": "rapidocr", "perception": perception}
    rows = api.run_grounding(squares_corpus(tmp_path, 1), agent, paths="marks,refine").rows
    assert rows.filter(path="marks").select("outcome", "marks").rows() == [("hit", 3)] * 3
    assert rows["reply"].str.contains("patch").all()


def test_what_an_agent_returns_is_checked():
    blank = api.Frame(np.zeros((9, 9, 3), np.uint8))
    assert as_answer(np.array([1, 2], np.float32), blank, None).point == (1, 2)
    assert as_answer(api.Answer([np.int64(1), 2], "\ud800"), blank, None) == api.Answer((1, 2), "\\ud800")
    assert all(
        as_answer(value, blank, None).unreadable for value in (3, (1, 2, 3), ("1", "2"), api.Answer(4))
    )
    with pytest.raises(AgentError, match="never guessed"):
        as_answer("(1, 2)", blank, None)
    assert [as_choice(value).mark for value in (np.int32(0), "mark 3", None)] == [0, 3, None]
    assert all(as_choice(value).unreadable for value in (True, 1.5, [1]))
    mark = api.Mark(1, (0, 0, 5, 5), (2, 2))
    assert as_perception(api.Perception([mark])).marks[0].box.width == 5
    for marks in (
        [mark, mark],
        [api.Mark(1, (5, 5, 5, 9), (5, 6))],
        [api.Mark(1, (0, 0, 5, 5), (np.nan, 1))],
        [3],
    ):
        with pytest.raises(CallError):
            as_perception(api.Perception(marks))


def test_own_code_is_cached_only_when_asked_and_errors_never(tmp_path, cache):
    log, corpus = tmp_path / "log", write_labels(tmp_path / "c", [frame(tmp_path / "c", "f", HIT, "raise")])

    def counts(cached, use=True, **options):
        log.unlink(missing_ok=True)
        rows = api.run_grounding(
            corpus, scripted(log, cached, **options), paths="direct,marks", cache=use
        ).rows
        assert rows["outcome"].to_list() == ["hit", "abstained", "error", "error"]
        return calls(log, "perceive"), calls(log, "direct")

    assert [counts(False), counts(True, use=False)] == [(1, 2)] * 2
    assert not any(cache.iterdir())
    assert [counts(True), counts(True), counts(False), counts(True, use=False)] == [
        (1, 2),
        (0, 1),
        (1, 2),
        (1, 2),
    ]
    assert counts(True, name="another") == (1, 2)
    for entry in cache.glob("*/*/*"):
        entry.write_bytes(entry.read_bytes()[:-1] + b"\1")
    assert counts(True) == (1, 2)
    frame(corpus, "f", grey=200)
    assert counts(True) == (1, 2)


def test_the_reference_agent_is_cached_by_default_and_by_its_settings(tmp_path, spec):
    corpus = real_corpus(tmp_path, ["neverball-001"])

    def reused(edges=None, **settings):
        rows = api.run_grounding(
            corpus, {"text_weights": "rapidocr"} | settings, edges=edges, say=(said := []).append
        ).rows
        return rows, int(said[0].split(": ")[1].split(".")[0]) if said else 0

    (first, none), (second, everything) = reused(), reused("inclusive")  # Another run, of the same calls.
    assert (first.equals(second), none, everything) == (True, 0, len(first) + 1)
    assert [reused(image_budget=100_000)[1], reused(max_marks=5)[1]] == [1, 0]


def test_factories_and_options_that_look_alike_do_not_share_a_cache(tmp_path):
    corpus = corpus_of(tmp_path, "x")

    def outcome(offset, middle):
        def make(table):
            return SimpleNamespace(direct=lambda frame, text: (table[1000] + offset, 20))

        options = {"table": np.where(np.arange(2000) == 1000, middle, 0)}
        agent = {"kind": "python", "factory": make, "cache": True, "options": options}
        return api.run_grounding(corpus, agent).rows["outcome"][0]

    assert [outcome(0, 20), outcome(70, 20), outcome(0, 90)] == ["hit", "miss", "miss"]


def test_an_agent_finds_its_files_beside_its_agent_file(tmp_path, monkeypatch):
    monkeypatch.chdir(corpus_of(tmp_path / "c", "x", "y"))
    (tmp_path / "where").write_text("20")
    file = own_agent(tmp_path, "(int(open('where').read()), 20) if description == 'x' else (-1, -1)")
    assert api.run_grounding(".", file).rows["outcome"].to_list() == ["hit", "abstained"]


@pytest.mark.parametrize("fault", ["__import__('sys').exit(0)", "__import__('time').sleep(600)"])
def test_check_agent_fails_an_agent_that_exits_or_hangs(tmp_path, fault):
    done = screengauge("check-agent", own_agent(tmp_path, fault), "--timeout", 0.2)
    assert (done.returncode, "FAIL direct" in done.stdout) == (1, True)
