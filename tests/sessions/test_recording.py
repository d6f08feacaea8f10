import importlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import screengauge as api
from harness import EXAMPLES, ROOT, missing, screengauge, wait_until
from hoarder import TICKS, record
from screengauge import Action, Decision, Frame, Perception, Recorder, ScreengaugeError, run_replay
from screengauge.desktop import xvfb
from screengauge.images import StoredFrame
from screengauge.sessions.reading import read_recording, read_recordings
from screengauge.tasks.verification import verify

NOTHING = Perception(())


def noise(seed):
    return np.random.default_rng(seed).integers(0, 256, (90, 160, 3), np.uint8)


def add(recorder, pixels, *others):
    recorder.add(recorder.turn(Frame(pixels), NOTHING, *map(Frame, others)), Decision())


def stored(folder):
    recording = read_recording(folder)
    return [[StoredFrame(file).pixels for file in recording.frame_files(tick)] for tick in recording.ticks]


def test_every_frame_is_kept_exactly_and_once_even_from_a_buffer_that_is_used_again(tmp_path):
    buffer = np.zeros((90, 160, 4), np.uint8)
    with Recorder(tmp_path, "goal", 0) as recorder:
        for seed in (0, 1, 0):
            buffer[..., :3] = noise(seed)
            add(recorder, buffer[..., :3], own := noise(9))
        with pytest.raises(ValueError, match="read-only"):
            own[0] = 0
    assert np.array_equal(stored(tmp_path), [[noise(seed), noise(9)] for seed in (0, 1, 0)])
    assert len(list((tmp_path / "frames").iterdir())) == 3


def test_it_ends_whole_within_its_quota(tmp_path):
    def overfill():
        with Recorder(tmp_path, "goal", 0, quota_mb=0.15) as recorder:
            for seed in range(10):
                add(recorder, noise(seed))

    with pytest.warns(UserWarning, match="reached its quota"):
        overfill()
    assert sum(file.stat().st_size for file in tmp_path.rglob("*.*")) <= 150_000
    assert (len(stored(tmp_path)), read_recording(tmp_path).end.end) == (3, "quota")


def test_a_recording_cut_at_any_byte_opens_up_to_its_last_whole_tick(tmp_path):
    whole = (file := record(tmp_path) / "session.jsonl").read_bytes()
    ticks = read_recording(tmp_path).ticks
    for length in range(whole.index(b"\n") + 1, len(whole), 7):
        file.write_bytes(whole[:length])
        assert read_recording(tmp_path).ticks == ticks[: whole[: length + 1].count(b"\n") - 1]
    file.write_bytes(whole[: whole.rindex(b'{"end"')])
    (tmp_path / ticks[-1].frames[0]).write_bytes(b"")
    assert read_recording(tmp_path).ticks == ticks[:-1]


def test_a_recorder_that_is_killed_leaves_a_recording(tmp_path):
    script = """
import itertools, sys, numpy as np, screengauge as sg
recorder = sg.Recorder(sys.argv[1], "goal", 0)
for i in itertools.count():
    frame = sg.Frame(np.full((300, 400, 3), i % 256, np.uint8))
    recorder.add(recorder.turn(frame, sg.Perception(())), sg.Decision())
"""
    with subprocess.Popen([sys.executable, "-c", script, tmp_path]) as process:
        wait_until((tmp_path / "frames" / "000020.png").exists)
        process.kill()
    firsts = [frames[0][0, 0, 0] for frames in stored(tmp_path)]
    assert (firsts, len(firsts) >= 20) == ([i % 256 for i in range(len(firsts))], True)


def test_the_recorder_refuses_what_would_not_open_and_never_overwrites(tmp_path):
    recorder = Recorder(tmp_path / "a", "goal", 0)
    turn = recorder.turn(Frame(noise(0)), NOTHING)
    with pytest.raises(ScreengaugeError, match="1 actions have 0 verifications"):
        recorder.add(turn, Decision((Action("key"),)))
    recorder.add(turn, Decision((Action("key"),)), ["maybe"])
    with pytest.raises(ScreengaugeError, match="'maybe'"):
        recorder.close()
    assert read_recording(tmp_path / "a").ticks == []
    with pytest.raises(ScreengaugeError, match="never overwritten"):
        Recorder(tmp_path / "a", "goal", 0)


def test_a_failed_write_is_raised(tmp_path):
    recorder = Recorder(tmp_path, "goal", 0)
    (tmp_path / "frames").rmdir()
    add(recorder, noise(0))
    with pytest.raises(ScreengaugeError, match="cannot write"):
        recorder.close()


def test_a_recording_as_people_save_it_is_the_same(tmp_path):
    clean = read_recording(folder := record(tmp_path / "caf\xe9 1"))
    lines = [
        json.dumps(json.loads(line), sort_keys=True)
        for line in (folder / "session.jsonl").read_text().splitlines()
    ]
    (folder / "session.jsonl").write_text("\r\n\r\n".join(["", *lines]), "utf-8-sig", newline="")
    assert (read_recording(folder).digest, len(clean.ticks)) == (clean.digest, TICKS)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"screengauge_session":1', '"screengauge_session":2', "format 2 is newer"),
        ('{"tick":2', '{"tick":3', ":4: expected tick 2, found 3"),
        ('{"tick":2', '{{"tick":2', ":4: not a line of a recording"),
        ('"actions"', '"Actions"', ":2: not a tick, one JSON object a line: Object contains unknown field"),
        ('["confirmed"]', "[]", ":2: 1 actions and 0 verifications"),
        ("frames/000001.png", "frames/gone.png", ":3: image .*gone.png does not exist"),
        ("frames/000001.png", "../private.png", ":3: the frame '../private.png' is not inside"),
    ],
)
def test_a_damaged_recording_is_named_by_its_line(tmp_path, old, new, words):
    file = record(tmp_path / "a") / "session.jsonl"
    shutil.copy(tmp_path / "a" / "frames" / "000001.png", tmp_path / "private.png")
    file.write_text(file.read_text().replace(old, new, 1))
    with pytest.raises(ScreengaugeError, match=words):
        read_recordings(tmp_path)


def test_the_example_records_and_replays(tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "session" / "painter.py", tmp_path], check=True)
    replayed = run_replay(tmp_path, EXAMPLES / "session" / "agent.toml")
    assert (replayed.judgement.verdict, replayed.replays[0].reached) == ("pass", 7)


def test_verification_tells_an_answer_from_what_moves_by_itself():
    still = np.zeros((360, 640, 3), np.uint8)
    blink, digit, busy = still.copy(), still.copy(), still.copy()
    blink[100:110, 100:104], digit[300:310, 500:506], busy[:100] = 255, 255, 90
    assert verify(still, still, still) == verify(still, blink, still) == "refuted"
    assert verify(still, blink, digit) == verify(still, busy, still + 200) == "confirmed"
    assert verify(still, busy, still) == "inconclusive"


GAME = """
from PIL import Image, ImageDraw, ImageFont
from Xlib import X
from Xlib.display import Display
server = Display()
window = server.screen().root.create_window(0, 0, 320, 200, 0, 0, event_mask=X.ButtonPressMask)
window.set_wm_name("game")
window.map()
score = 17
while True:
    image = Image.new("RGB", (320, 200), "navy")
    for y, text in ((20, f"Score {score}"), (80, "Increase"), (140, "Broken")):
        ImageDraw.Draw(image).text((40, y), text, "white", ImageFont.load_default(26))
    window.put_pil_image(window.create_gc(), 0, 0, image)
    score += 80 <= getattr(server.next_event(), "event_y", 0) < 120
"""


@pytest.fixture
def recipe(tmp_path):
    if not xvfb.available():
        missing("Xvfb is not installed")
    if subprocess.run(["unshare", "--map-root-user", "--net", "true"]).returncode:
        pytest.skip("this system allows no user namespaces")
    (tmp_path / "game.py").write_text(GAME)
    (recipe := tmp_path / "toy").write_text(
        f"game toy 320 200\nstart {sys.executable} {tmp_path}/game.py\nwait 1"
    )
    return recipe


def test_keys_arrive_under_any_of_their_names_and_what_cannot_be_done_is_said(recipe, tmp_path):
    (tmp_path / "keys.py").write_text(
        "import screengauge as sg\n"
        "class Keys:\n"
        "    def act(self, turn):\n"
        "        keys = 'Page_Down', '.', 'A', 'ctrl+s', 'nil'\n"
        "        return sg.Decision([sg.Action('key', text=t) for t in keys])\n"
    )
    (agent := tmp_path / "a.toml").write_text('kind = "python"\nfactory = "keys:Keys"')
    options = "--agent", agent, "--ticks", 1, "--settle", 0.1, "--out", tmp_path / "s"
    assert "there is no key 'nil'" in screengauge("record", recipe, "--goal", "type", *options).stderr
    received = read_recording(tmp_path / "s").ticks[0].received
    assert [each.text for each in received] == ["Page_Down", ".", "A", "ctrl+s"]


def test_a_notebook_records_the_module_as_it_is_now(recipe, tmp_path, monkeypatch):
    source = (
        "from screengauge import Decision\nclass Mine:\n    act = lambda *given: Decision((), '{}', True)"
    )
    (tmp_path / "edited.py").write_text(source.format("old"))
    (agent := tmp_path / "a.toml").write_text('kind = "python"\nfactory = "edited:Mine"')
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "edited", importlib.import_module("edited"))
    (tmp_path / "edited.py").write_text(source.format("new"))
    here = Path.cwd()
    api.record(recipe, "anything", tmp_path / "s", agent, settle=0)
    assert (read_recording(tmp_path / "s").ticks[0].step, Path.cwd()) == ("new", here)


def test_the_reference_agent_pursues_a_goal_live_and_the_session_replays(recipe, agent_file, tmp_path):
    options = "--agent", agent_file, "--ticks", 3, "--settle", 0.5, "--out", tmp_path / "s"
    done = screengauge("record", recipe, "--goal", 'Increase until "19"; Broken', *options)
    assert done.returncode == 0, done.stderr
    ticks = read_recording(tmp_path / "s").ticks
    assert [(t.actions[0].target, *t.verifications) for t in ticks] == [
        ("Increase", "confirmed"),
        ("Increase", "confirmed"),
        ("Broken", "refuted"),
    ]
    assert all(t.received[0].matches(t.actions[0], 1) and t.game == "running" for t in ticks)
    assert run_replay(tmp_path / "s", agent_file, ask_again=True).judgement.verdict == "pass"


def test_the_shipped_sessions_are_what_their_readme_says():
    folder = ROOT / "corpus" / "sessions"
    recordings = read_recordings(folder)[1].values()
    compacting = sum(any(c.purpose == "compact" for t in r.ticks for c in t.calls) for r in recordings)
    games, ticks = {r.start.game for r in recordings}, sum(len(r.ticks) for r in recordings)
    assert (len(recordings), len(games), ticks, compacting) == (12, 4, 94, 10)
    assert sum(file.stat().st_size for file in folder.rglob("*") if file.suffix != ".html") < 40e6
