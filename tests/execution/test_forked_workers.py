"""The forked worker that most tests get behaves as the product's spawned one does."""

import os
import sys
from pathlib import Path

import pytest

from forked_workers import workers_forked
from screengauge import Answer, run_grounding
from scripted import corpus_of

pytestmark = [pytest.mark.spawned_workers, pytest.mark.skipif(sys.platform != "linux", reason="it forks")]


class Witness:
    """It replies with a variable and its folder, and prints which process is its parent."""

    def direct(self, frame, description):
        sys.stderr.write(f"child of {os.getppid()}.\n")
        return Answer((20, 20), f"{os.environ['NOTE']} in {Path.cwd()}")


def test_both_see_the_same_and_have_the_same_code(tmp_path, monkeypatch, capfd):
    corpus = corpus_of(tmp_path, "it")
    monkeypatch.setenv("NOTE", "before")
    with workers_forked():
        run_grounding(corpus, Witness)  # The server is started before the folder and the variable change.
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("NOTE", "after")
        capfd.readouterr()
        forked, of_forked = run_grounding(corpus, Witness), capfd.readouterr().err
    spawned, of_spawned = run_grounding(corpus, Witness), capfd.readouterr().err
    assert forked.rows["reply"].to_list() == spawned.rows["reply"].to_list() == [f"after in {tmp_path}"]
    assert forked.header.models == spawned.header.models
    assert "child of" in of_forked
    assert [f"child of {os.getpid()}." in each for each in (of_forked, of_spawned)] == [False, True]
