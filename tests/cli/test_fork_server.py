"""The forked command that most tests run behaves as the installed one does."""

import subprocess

import pytest

from harness import COMMAND, screengauge
from scripted import corpus_of


@pytest.mark.parametrize(("folder", "status"), [("caf\xe9", 1), ("missing", 2)])
def test_both_give_the_same_output_and_status(tmp_path, monkeypatch, folder, status):
    corpus_of(tmp_path / "caf\xe9", "the door")
    screengauge("--help")  # The server is started before its client's folder and variables change.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "50")
    forked = screengauge("corpus", "check", folder, COLUMNS="50")
    installed = subprocess.run([COMMAND, "corpus", "check", folder], capture_output=True, encoding="utf-8")
    assert (forked.returncode, installed.returncode) == (status, status)
    assert (forked.stdout, forked.stderr) == (installed.stdout, installed.stderr)
