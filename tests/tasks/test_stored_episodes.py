"""An episode is a recording with an outcome and the app's trees."""

import numpy as np
import pytest

from screengauge.apps.snapshot import Container, Control, Snapshot
from screengauge.corpus.schema import TextLabel
from screengauge.episodes import OUTCOME, Outcome, Tree, read_episode, write_episode
from screengauge.errors import InputError
from screengauge.protocol import Frame, Perception
from screengauge.sessions.reading import read_recording
from screengauge.sessions.recorder import Recorder
from screengauge.turns import Action, Decision


def test_an_episode_opens_as_a_recording_and_keeps_its_trees(tmp_path):
    pixels = np.zeros((100, 100, 3), np.uint8)
    delete = Control("k", "button", (1, 2, 30, 20), "Delete", containers=(Container("row", "1042"),))
    snapshot = Snapshot(pixels, "/", (delete,), (TextLabel("Delete", (2, 3, 28, 18)),), exhaustive=True)
    click = Action("click", (10, 10), target="the Delete button")
    with Recorder(tmp_path, "Delete order 1042", 0) as recorder:
        turn = recorder.turn(Frame(pixels), Perception(()))
        recorder.add(turn, Decision((click,), done=True), ["confirmed"], received=[Action("click", (10, 10))])
    assert read_episode(tmp_path) is None

    outcome = Outcome("shop", "delete-order", 0, "failure", "done", "100x100")
    write_episode(tmp_path, outcome, [Tree.of(0, snapshot), Tree(1)])
    episode = read_episode(tmp_path)
    assert episode.outcome == outcome
    assert episode.trees[0].controls == (delete,)
    assert episode.trees[0].lines == snapshot.lines
    assert read_recording(tmp_path).ticks[0].actions == (click,)

    (tmp_path / OUTCOME).write_text("{")
    with pytest.raises(InputError, match="not an episode's outcome"):
        read_episode(tmp_path)
