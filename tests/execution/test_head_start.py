"""The worker that is started before a run's slow imports changes no result, and is never left behind."""

import multiprocessing

import pytest

from drawn import squares_corpus
from model_server import ModelServer
from screengauge import ScreengaugeError, run_grounding
from screengauge.execution import head_start


@pytest.fixture
def started(monkeypatch):
    """For each worker that is started, whether it had a head start."""
    early, real = [], head_start.WorkerProcess

    def process(limits, modules=()):
        early.append(bool(modules))
        return real(limits, modules)

    monkeypatch.setattr(head_start, "WorkerProcess", process)
    monkeypatch.setattr(head_start, "usable_cores", lambda: 2)
    return early


@pytest.fixture
def agent():
    with ModelServer() as server:
        yield {"base_url": server.url, "model": "m", "convention": "qwen3-vl"}


@pytest.mark.spawned_workers
def test_it_gives_what_any_other_worker_does(tmp_path, monkeypatch, started, agent):
    corpus = squares_corpus(tmp_path, 2, (320, 200))
    early = run_grounding(corpus, agent, paths="direct", workers=1)
    monkeypatch.setattr(head_start, "usable_cores", lambda: 1)
    late = run_grounding(corpus, agent, paths="direct", workers=1)
    assert started == [True, False]
    assert early.rows.drop("latency_ms").equals(late.rows.drop("latency_ms"))
    assert (early.header.agent, early.header.threads) == (late.header.agent, late.header.threads)


def test_it_is_ended_when_the_run_fails_before_it_is_needed(tmp_path, started, agent):
    before = multiprocessing.active_children()
    with pytest.raises(ScreengaugeError, match="does not exist"):
        run_grounding(tmp_path / "nothing", agent)
    assert (started, multiprocessing.active_children()) == ([True], before)
