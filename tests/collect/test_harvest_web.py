"""``corpus harvest`` on a site, from the command to the gate."""

import json
import shutil
import signal

import psutil
import pytest

import screengauge
from harness import missing, start_screengauge, wait_until
from harness import screengauge as command
from nightly import quick_and_nightly
from screengauge.corpus.loading import load_corpus
from screengauge.desktop.xvfb import private_display
from screengauge.errors import InputError
from screengauge.geometry import Size
from web_site import web_site


@pytest.fixture
def site():
    if not shutil.which("chromium"):
        missing("chromium is not installed")
    with web_site() as site:
        yield site


def frames_of(corpus):
    load_corpus(corpus)
    return [json.loads(line) for line in (corpus / "frames.jsonl").read_text("utf-8").splitlines()]


def descriptions(frames):
    return {target["description"] for frame in frames for target in frame["targets"]}


def app_file(folder, url, more):
    (file := folder / "shop.toml").write_text(f'[app]\nurl = "{url}"\nview = "800x500"\n{more}')
    return file


@quick_and_nightly("sizes", {"800x500@2": [1600, 1000]}, {"900x600": [900, 600], "800x500@2": [1600, 1000]})
def test_exploring_finds_every_screen_in_every_view_and_changes_nothing(site, tmp_path, sizes):
    options = "--out", tmp_path, "--explore", 30, "--views", ",".join(sizes), "--json"
    done = command("corpus", "harvest", f"{site.url}/shop.html", *options)
    assert json.loads(done.stdout)["views"] == dict.fromkeys(sizes, 4) | {f"{view} dark": 3 for view in sizes}
    harmless = "shop.html", "about.html", "away", "hop", "missing", "favicon.ico", "socket"
    assert set(site.requests) <= {f"GET 127.0.0.1/{path}" for path in harmless}
    assert "Requests held back" in done.stderr
    frames = frames_of(tmp_path)
    wanted = (
        'the "Delete" button in the row of order 1042',
        'the "Stock report" menu item',
        'the "Gift wrap" checkbox',
    )
    assert descriptions(frames) >= set(wanted)
    assert not any(frame["privacy_reviewed"] for frame in frames)
    dialogs = [frame for frame in frames if frame["scene_class"] == "dialog"]
    assert [frame["size"] for frame in dialogs] == [*sizes.values()] * 2
    assert dialogs[-1]["attributes"] == {"view": "800x500@2 dark", "scale": "2", "theme": "dark"}
    assert len({frame["session"] for frame in dialogs}) == 1
    assert len({frame["session"] for frame in frames}) == 4
    assert len({tuple(each["attributes"]["control"] for each in frame["targets"]) for frame in dialogs}) == 1
    assert "easier than people's" in " ".join(command("corpus", "check", tmp_path).stdout.split())


def test_the_same_site_is_changed_when_that_is_allowed(site, tmp_path):
    screengauge.harvest(
        app_file(tmp_path, f"{site.url}/shop.html", 'steps = ["click Preview"]'), tmp_path / "out"
    )
    sent = {request.replace(" 127.0.0.1", " ") for request in site.requests}
    assert sent >= {"POST /post", "POST /beacon", "MESSAGE", "GET /api?action=removeOrder", "GET /search?q="}


@pytest.mark.parametrize("allow_changes", [False, True])
def test_exploring_stays_on_the_origin_and_leaves_nothing_for_the_next_screen(site, tmp_path, allow_changes):
    site.pages["/"] = """<script>document.cookie ||= "lang=en"</script>
        <button onclick="location = `http://localhost:${location.port}/foreign.html`">Partner</button>
        <button onclick="document.cookie = 'lang=fr'; document.body.style.background = '#111'">Night</button>
        <button onclick="more.hidden = false">More</button><a id="more" hidden href="/next">Next</a>"""
    site.pages["/next"] = lambda headers: f"<h1><a href='/'>{headers['Cookie']}</a></h1>"
    screengauge.harvest(site.url, tmp_path, explore=9, allow_changes=allow_changes)
    frames = frames_of(tmp_path)
    assert [frame["attributes"]["theme"] for frame in frames] == ["light"] * 3
    assert not any("localhost" in request for request in site.requests)
    assert allow_changes or 'the "lang=en" link' in descriptions(frames)


def test_it_logs_in_takes_only_what_it_is_shown_and_stores_no_password(site, tmp_path):
    form = """<label>Password <input type="password" id="secret"></label>
        <button onclick="document.cookie = 'user=ann'; sessionStorage.name = 'Ann'">Enter</button>"""
    welcome = (
        form + "<button id=hello></button><script>hello.textContent = 'Hello ' + sessionStorage.name</script>"
    )
    site.pages["/"] = lambda headers: welcome if headers["Cookie"] == "user=ann" else form
    (script := tmp_path / "login.py").write_text(
        "def login(page):\n    page.fill('#secret', 'hunter2')\n    page.click('button')\n"
        "    page.goto('/foreign.html')\n"
    )
    more = (
        'login = "login.py"\npages = ["about.html"]\nsteps = ["click Password", "type hunter2", "keep typed"]'
    )
    screengauge.harvest(file := app_file(tmp_path, site.url, more), out := tmp_path / "out", views="800x500")
    frames = frames_of(out)
    assert descriptions(frames) >= {
        'the "Hello Ann" button',
        'the "Back to the orders" link',
        'the "Foreign" button',
    }
    assert {frame["attributes"]["view"] for frame in frames} == {"800x500"}
    assert "GET 127.0.0.1/shop.html" not in site.requests
    assert not any(b"hunter2" in each.read_bytes() for each in out.rglob("*") if each.is_file())
    script.write_text("def login(page):\n    page.fill('#absent', 'hunter2', timeout=50)\n")
    with pytest.raises(InputError, match=r"login\.py:2: TimeoutError") as caught:
        screengauge.harvest(file, out)
    assert "hunter2" not in str(caught.value)


def test_a_click_at_a_point_is_on_the_same_control_in_a_view_of_another_size(site, tmp_path):
    site.pages[
        "/"
    ] = """<button style="position: fixed; right: 0; top: 0" onclick="more.hidden = false">Show</button>
        <p id="more" hidden><button>First</button><button>Second</button></p>"""
    file = app_file(tmp_path, site.url, 'steps = ["click 790 10"]')
    screengauge.harvest(file, tmp_path / "out", views="1200x500:light")
    assert 'the "Second" button' in descriptions(frames_of(tmp_path / "out"))


def test_a_kill_leaves_a_corpus_that_the_next_harvest_completes(site, tmp_path):
    for number in range(6):
        title = f"<h1 style='margin: {number * 40}px'><a href='/0'>Page {number}</a></h1>"
        site.pages[f"/{number}"] = f"{title}<p style='margin-top: 2000px'><a href='/{number + 1}'>Next</a>"
    with start_screengauge(
        "corpus", "harvest", f"{site.url}/0", "--out", tmp_path, "--explore", 6
    ) as process:
        wait_until((tmp_path / "frames.jsonl").exists)
        psutil.Process(process.pid).kill()
    early = frames_of(tmp_path)
    assert screengauge.harvest(f"{site.url}/0", tmp_path, explore=6).frames == 6
    assert frames_of(tmp_path)[: len(early)] == early


def test_watching_keeps_each_screen_that_a_person_comes_to(site, tmp_path):
    if not shutil.which("Xvfb"):
        missing("Xvfb is not installed")
    site.pages["/"] = """<button>First</button><script>
        setInterval(async () => (await fetch("/next")).ok && (location = "/next"), 1000)</script>"""
    file = tmp_path / "frames.jsonl"
    with (
        private_display(Size(1400, 1000)) as display,
        start_screengauge(
            "corpus", "harvest", site.url, "--watch", "--out", tmp_path, DISPLAY=display.name
        ) as process,
    ):
        wait_until(file.exists)
        site.pages["/next"] = "<h1><button>Second</button></h1>"
        wait_until(lambda: "Second" in file.read_text("utf-8"))
        psutil.Process(process.pid).send_signal(signal.SIGINT)
        assert "Screens: 2." in process.communicate()[1]
    assert [frame["size"] for frame in frames_of(tmp_path)] == [[1280, 720]] * 2
