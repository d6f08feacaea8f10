"""Capture and recipes, on a real X server."""

import json
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from Xlib import X
from Xlib.display import Display

from harness import COMMAND, SUPPORT, missing, screengauge
from screengauge.collect.capture import Screenshot, open_source
from screengauge.corpus.loading import load_corpus
from screengauge.desktop import xvfb
from screengauge.errors import UsageError
from screengauge.geometry import Size
from screengauge.images import StoredFrame

SECRET = 0xFF00FF


@pytest.fixture
def server(monkeypatch):
    if not xvfb.available():
        missing("Xvfb is not installed")
    with xvfb.private_display(Size(640, 480)) as display, closing(Display(display.name)) as connection:
        monkeypatch.setenv("DISPLAY", display.name)
        yield connection


def show(server, title, place, colour):
    events = X.KeyPressMask | X.ButtonPressMask | X.PointerMotionMask
    window = server.screen().root.create_window(
        *place, 0, X.CopyFromParent, background_pixel=colour, event_mask=events
    )
    window.set_wm_name(title)
    window.map()
    server.sync()
    return window


def focus(server, window):
    window.set_input_focus(X.RevertToNone, X.CurrentTime)
    server.sync()


def paint(server, window, colour):
    window.change_attributes(background_pixel=colour)
    window.clear_area()
    server.sync()


def test_it_pauses_when_covered_unfocused_hidden_or_off_the_screen(server):
    mail, game = (
        show(server, "mail", (0, 0, 640, 480), SECRET),
        show(server, "My Game", (50, 40, 200, 100), 0x102030),
    )
    focus(server, game)
    with open_source("my game", None, None) as source:

        def seen():
            server.sync()
            source.rest(0.01)
            return source.screenshot()

        pixels, place = seen()
        assert (place.origin, pixels.shape) == ((50, 40), (100, 200, 3))
        assert (pixels == (16, 32, 48)).all()
        popup = show(server, "popup", (249, 139, 50, 50), SECRET)
        assert seen() == "the window is covered"
        popup.configure(x=250)
        assert isinstance(seen(), Screenshot)
        focus(server, mail)
        assert seen() == "the window has lost the focus"
        focus(server, game)
        game.configure(x=-1)
        assert seen() == "the window is partly off the screen"
        game.configure(x=9)
        assert seen().place.origin == (9, 40)

        grab = source.screen.grab

        def with_a_flash(place):
            flash = show(server, "flash", (20, 50, 9, 9), SECRET)
            pixels = grab(place)
            flash.destroy()
            server.sync()
            return pixels

        source.screen.grab = with_a_flash
        assert seen() == "windows are changing"
        game.unmap()
        assert seen() == "the window is hidden"
    with pytest.raises(UsageError, match=r"no window has 'chess'[^$]*mail"), open_source("chess", None, None):
        pass


@pytest.mark.parametrize("ending", ["closed", "interrupted"])
def test_the_command_keeps_only_new_frames_and_makes_no_input(server, tmp_path, ending):
    game = show(server, "game", (50, 40, 200, 100), 0x202020)
    focus(server, game)
    (agent := tmp_path / "a.toml").write_text(
        f'kind = "python"\nfactory = "scripted:Scripted"\noptions.log = "{tmp_path}/log"'
    )
    command = [
        COMMAND,
        "corpus",
        "capture",
        "--window",
        "game",
        "--out",
        tmp_path / "c",
        "--every",
        "0.05",
        "--agent",
        agent,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=SUPPORT) as capture:
        for colour in (0x808080, 0x202020, 0xF0F0F0):
            while colour != 0xF0F0F0 and "Kept" not in capture.stderr.readline():
                assert capture.poll() is None
            paint(server, game, colour)
        assert "003: 2 marks" in capture.stderr.readline()
        game.destroy() if ending == "closed" else capture.send_signal(signal.SIGINT)
        server.sync()
        assert "Frames kept: 3" in capture.stderr.read()
    assert (capture.returncode, server.pending_events()) == (0, 0)
    frames = load_corpus(tmp_path / "c").frames
    assert [StoredFrame(each.image).pixels.max() for each in frames] == [0x20, 0x80, 0xF0]
    first = json.loads((tmp_path / "c" / "frames.jsonl").read_text().splitlines()[0])
    assert (first["geometry"], first["targets"], first["privacy_reviewed"]) == (
        {"origin": [50, 40], "size": [200, 100]},
        [],
        False,
    )

    show(server, "another", (50, 40, 200, 100), 0xFFFFFF)
    options = (
        "corpus",
        "capture",
        "--out",
        tmp_path / "c",
        "--seconds",
        20,
        "--frames",
        1,
        "--game",
        "../Other",
        "--every",
        0.05,
    )
    assert (
        screengauge(*options, "--region", "40,30,30,30").returncode
        == screengauge(*options, "--monitor", 1).returncode
        == 0
    )
    assert [each.labels.size for each in load_corpus(tmp_path / "c").frames[3:]] == [(30, 30), (640, 480)]
    assert "not within the screen" in screengauge(*options, "--region", "600,0,50,50").stderr
    assert "say what to capture" in screengauge(*options).stderr


GAME = """
import os, sys
from Xlib import X
from Xlib.display import Display
assert os.readlink("/proc/self/ns/net") != sys.argv[1]
assert open("a/b").read() == "one line\\n"
server = Display()
events = X.KeyPressMask | X.ButtonPressMask
window = server.screen().root.create_window(0, 0, 320, 200, 0, 0, background_pixel=0, event_mask=events)
window.set_wm_name("game")
window.map()
while True:
    event = server.next_event()
    if event.type == X.KeyPress or event.type == X.ButtonPress and event.event_x < 100:
        window.change_attributes(background_pixel=0xFFFFFF if event.type == X.KeyPress else 0x808080)
        window.clear_area()
"""


def test_a_recipe_plays_with_no_network_and_stops_at_a_step_that_did_nothing(server, tmp_path):
    if subprocess.run(["unshare", "--map-root-user", "--net", "true"]).returncode:
        pytest.skip("this system allows no user namespaces")
    (tmp_path / "game.py").write_text(GAME)
    network = Path("/proc/self/ns/net").readlink()
    steps = [
        "game toy 320 200",
        "file a/b 'one line'",
        f"start {sys.executable} {tmp_path}/game.py {network}",
        "keep menu",
    ]
    steps += [
        "Click 10 10  # a comment",
        "keep dialog",
        "keep dialog",
        "key a",
        "keep hud",
        "click 200 10",
        "keep world",
    ]
    (recipe := tmp_path / "toy-a.recipe").write_text("\r\n".join(steps), "utf-8-sig")
    done = screengauge("corpus", "play", recipe, "--out", tmp_path / "c")
    assert (done.returncode, done.stderr.splitlines()[-1]) == (
        2,
        f"error: {recipe}:10: the screen did not change",
    )
    frames = load_corpus(tmp_path / "c").frames
    assert [(f.labels.scene_class, StoredFrame(f.image).pixels.max()) for f in frames] == [
        ("menu", 0),
        ("dialog", 128),
        ("hud", 255),
    ]
    assert server.pending_events() == 0

    recipe.write_text("game toy 320 200\nfile ../x y\nclick 1\n")
    assert screengauge("corpus", "play", recipe, "--out", tmp_path / "c").stderr.count("not a step") == 2
