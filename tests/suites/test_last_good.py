"""Nights of latency runs against the last good commit, in a real repository."""

import json
from pathlib import Path

import pytest

import screengauge as api
from harness import write_labels
from repositories import commit, write
from scripted import frame

AGENT = """
import time

class Agent:
    def direct(self, frame, description):
        time.sleep({seconds})
        return 20, 20
"""


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    files = {
        "agent.toml": 'kind = "python"\nfactory = "sleeper:Agent"',
        "sleeper.py": AGENT.format(seconds=0),
    }
    commit(tmp_path / "project", files)
    monkeypatch.chdir(tmp_path / "project")
    return write_labels(tmp_path / "corpus", [frame(tmp_path / "corpus", "f", "it")])


def night(corpus, **options):
    options = {"history": "../past", "against_last_good": True, "processes": 2, "values": 1} | options
    return api.run_latency(corpus, "agent.toml", **options)


def good():
    return json.loads(Path("../past/last-good.json").read_text("utf-8"))["agent.toml"]


def test_the_good_commit_moves_only_for_a_committed_gain_or_when_told_to(corpus, monkeypatch, one_look):
    """The verdicts are tested on simulated times, since real ones vary. Here each is given."""

    def against(is_an_advance, **options):
        monkeypatch.setattr("screengauge.suites.latency.last_good.is_an_advance", lambda _: is_an_advance)
        return night(corpus, **options).timing.conditions.against.commit

    first = commit(".", {})
    assert (against(False), good()) == (first, first)
    second = commit(".", {"sleeper.py": AGENT.format(seconds=0.001)})
    assert (against(False), good()) == (first, first)
    assert (against(True), good()) == (first, second)
    third = commit(".", {})
    write(".", {"sleeper.py": AGENT.format(seconds=0)})
    assert (against(True), good()) == (second, second)
    assert (against(False, accept=True), good()) == (third, third)


@pytest.mark.parametrize(
    ("options", "recorded", "cause"),
    [
        ({"history": None}, None, "needs --history"),
        ({"against": "HEAD"}, None, "give one"),
        ({"against_last_good": False, "accept": True}, None, "needs --against-last-good"),
        ({}, json.dumps({"agent.toml": "1" * 40}), "Fetch the whole history"),
        ({}, '{"agent.to', "last-good.json is damaged"),
    ],
)
def test_a_night_that_cannot_know_its_good_commit_is_refused(corpus, options, recorded, cause):
    if recorded:
        write("..", {"past/last-good.json": recorded})
    with pytest.raises(api.ScreengaugeError, match=cause):
        night(corpus, **options)
