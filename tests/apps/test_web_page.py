"""What a web page's snapshot holds, judged by its pixels and by real clicks."""

import shutil
import sys
from contextlib import closing

import cv2
import numpy as np
import psutil
import pytest

from harness import alive, missing, wait_until
from screengauge.apps.app_file import read_app
from screengauge.apps.views import View
from screengauge.apps.web import page as web_page
from screengauge.collect.harvest.descriptions import describe
from screengauge.errors import AppError, NoScreenError, UsageError
from screengauge.geometry import FrameBox
from screengauge.turns import Action
from web_site import web_site

COLOURED = 28
"""The controls of hard.html that have a colour of their own. The other one that shows is a link."""


@pytest.fixture(scope="module")
def site():
    if not shutil.which("chromium"):
        missing("chromium is not installed")
    with web_site() as site:
        yield site


@pytest.fixture(scope="module")
def app(site):
    with closing(read_app(f"{site.url}/hard.html").make_app()) as app:
        yield app


def show(app, site, html, view=None):
    site.pages["/page"] = f"<!doctype html><meta charset=utf-8><body style='font: 16px sans-serif'>{html}"
    app.start(view or View(800, 500))
    app.visit("/page")
    return app.snapshot()


def drawn_box(pixels, number):
    """Find the control of one colour. Specks of it at the edges of others' letters do not count."""
    mask = cv2.erode(cv2.inRange(pixels, (200, number, 50), (200, number, 50)), np.ones((2, 2), np.uint8))
    x, y, width, height = cv2.boundingRect(mask)
    return np.array([x - 1, y - 1, x + width, y + height])


def click(app, control):
    app.act(Action("click", FrameBox(*control.box).centre))


@pytest.mark.parametrize("scale", [1, 1.25, 1.5, 2])
def test_boxes_are_where_the_pixels_are_and_nothing_hidden_is_labelled(app, scale):
    app.start(View(1280, 720, scale))
    snapshot = app.snapshot()
    assert snapshot.pixels.shape == (720 * scale, 1280 * scale, 3)
    boxes = np.array([control.box for control in snapshot.controls])
    errors = [np.abs(boxes - drawn_box(snapshot.pixels, n)).max(1).min() for n in range(1, COLOURED + 1)]
    assert max(errors) <= 2
    assert len(boxes) == COLOURED + 1
    said = repr((snapshot.controls, snapshot.lines))
    assert "Hidden" not in said
    assert "hunter" not in said + repr(snapshot.obscured)
    assert snapshot.exhaustive
    (link,) = (control for control in snapshot.controls if control.role == "link")
    assert (link.text, len(link.boxes)) == ("terms of service and sale", 1)


def test_lines_are_whole_as_drawn_and_hold_their_ink(app, site):
    html = """<p style="width: 230px">One <b>bold</b>er word and then <a href="/">a link</a> to wrap</p>
        <p style="text-transform: uppercase">quiet</p><p><input placeholder="A hint" style="border: 0"></p>
        <p><select style="border: 0; appearance: none; background: none"><option>Chosen</select></p>
        <p style="font-family: 'Material Icons'; color: white">delete</p>"""
    snapshot = show(app, site, html, View(800, 500, 1.5))
    assert " ".join(line.text for line in snapshot.lines[:2]) == "One bolder word and then a link to wrap"
    assert [line.text for line in snapshot.lines[2:]] == ["QUIET", "A hint", "Chosen"]
    ink = snapshot.pixels.min(2) < 200
    for line in snapshot.lines:
        x1, y1, x2, y2 = line.box
        assert ink[y1:y2, x1 : x1 + 5].any()
        assert ink[y1:y2, x2 - 5 : x2].any()
        ink[y1 - 1 : y2 + 1, x1 - 2 : x2 + 2] = False
    assert not ink.any()


def test_a_dialog_hides_the_page_and_a_canvas_is_not_accounted_for(app, site):
    html = """<button onclick="box.showModal()">Delete</button><canvas style="background: teal"></canvas>
        <dialog id="box"><h2>Are you sure?</h2><button>Yes</button></dialog>"""
    before = show(app, site, html)
    assert not before.exhaustive
    click(app, before.controls[0])
    after = app.snapshot()
    assert [(each.text, each.containers[0].name) for each in after.controls] == [("Yes", "Are you sure?")]
    assert after.obscured == ("Delete",)


def test_a_row_is_named_by_what_only_it_has(app, site):
    rows = "".join(f"<tr><td>Paid<td>{name}<td><button>Edit</button>" for name in ("1041", "1042", "Ann"))
    cards = "".join(f"<div><h3>{name}</h3><p><button>Buy</button></div>" for name in ("Lamp", "Vase"))
    snapshot = show(app, site, f"<table>{rows}</table>{cards}")
    assert [each.containers[0].name for each in snapshot.controls] == ["1041", "1042", "Ann", "Lamp", "Vase"]


def test_ordinary_controls_with_careless_markup_are_targets(app, site):
    cards = "".join(f"<td><b>{name}</b><br>$10<br><button>Buy</button>" for name in ("Lamp", "Vase"))
    html = f"""<style>
        #own::before {{ content: ""; position: absolute; left: 8px; padding: 8px; background: teal }}
        .short {{ width: 120px; overflow: hidden; white-space: nowrap; text-overflow: ellipsis }}</style>
        <div>First name</div><input><div>Last name</div><input><table cellpadding=20><tr>{cards}</table>
        <p><input type=radio> Red <input type=radio> Blue<p><input type=submit> <input type=file>
        <p><button><div>Plan</div><div>Basic</div></button> <button><div>Plan</div><div>Pro</div></button>
        <p><input id=it type=checkbox hidden><label id=own for=it style="margin: 24px">Remember</label>
        <div class=short>Yearly accounting</div>"""
    snapshot = show(app, site, html)
    found = {each.text: each.control for each in describe(snapshot) if each.control}
    assert list(found) == [
        *(f'the field just below "{name} name"' for name in ("First", "Last")),
        *(f'the "Buy" button below "{name}"' for name in ("Lamp", "Vase")),
        *(f'the radio button to the left of "{name}"' for name in ("Red", "Blue")),
        *(f'the "{name}" button' for name in ("Submit", "Choose File", "Plan Basic", "Plan Pro")),
        'the "Remember" checkbox',
    ]
    ((left, _, right, _),) = found['the "Remember" checkbox'].boxes
    assert np.allclose((left, right), (8, 24), atol=2)
    assert [line.text for line in snapshot.lines if "Year" in line.text] == ["Yearly"]


def test_every_action_arrives_at_its_frame_pixel_and_a_reset_forgets_it(app, site):
    html = """<input style="width: 300px"><div style="height: 2000px"></div><script>seen = [];
        for (const type of ["dblclick", "pointerup", "wheel"])
            addEventListener(type, (e) => seen.push([type, e.clientX, e.clientY, e.deltaY ?? 0]));
        localStorage.visits = Number(localStorage.visits ?? 0) + 1</script>"""
    click(app, show(app, site, html, View(800, 500, 2)).controls[0])
    for action in (
        Action("type", text="wrong"),
        Action("key", text="Control_L+a"),
        Action("type", text="Zoë"),
    ):
        app.act(action)
    assert [line.text for line in app.snapshot().lines] == ["Zoë"]
    app.act(Action("double_click", (900, 400)))
    app.act(Action("drag", (900, 400), details={"to": (1000, 600)}))
    app.act(Action("scroll", (1000, 600), details={"dy": 200}))
    wait_until(lambda: app.evaluate("scrollY") == 100)
    assert app.evaluate("seen")[-3:-1] == [["dblclick", 450, 200, 0], ["pointerup", 500, 300, 0]]
    for wrong in (Action("click", (5000, 1)), Action("key", text="Banana"), Action("dance")):
        with pytest.raises(UsageError, match="cannot carry out"):
            app.act(wrong)
    app.reset()
    assert app.evaluate("localStorage.length") == 0


def test_a_missing_page_is_no_failure_and_one_that_hangs_is_given_up(app, site, monkeypatch):
    show(app, site, "<button>Here</button>")
    with pytest.raises(NoScreenError, match=r"nowhere.*HTTP"):
        app.visit("/nowhere")
    monkeypatch.setattr(web_page.WebPage._call, "__defaults__", (1,))
    with pytest.raises(AppError, match="has not answered"):
        app.evaluate("while (true);")
    monkeypatch.undo()
    assert [each.text for each in show(app, site, "<button>Again</button>").controls] == ["Again"]


@pytest.mark.usefixtures("site")
def test_its_server_is_started_and_ends_with_it(tmp_path):
    (tmp_path / "index.html").write_text("<button>Served</button>")
    serve = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "{port}"]
    (file := tmp_path / "app.toml").write_text(f'[app]\nurl = "http://127.0.0.1:{{port}}/"\nserve = {serve}')
    before = set(psutil.Process().children(recursive=True))
    with closing(read_app(file).make_app()) as app:
        app.start(View())
        assert app.snapshot().controls[0].text == "Served"
        started = set(psutil.Process().children(recursive=True)) - before
    wait_until(lambda: not any(map(alive, started)))
    file.write_text(file.read_text().replace("http.server", "no_such_server"))
    with closing(read_app(file).make_app()) as app, pytest.raises(AppError, match="No module named no_such"):
        app.start(View())


def test_a_missing_browser_or_library_is_named_with_its_remedy(monkeypatch):
    monkeypatch.setenv("SCREENGAUGE_BROWSER", "no-such-browser")
    with (
        closing(read_app("localhost:3000").make_app()) as app,
        pytest.raises(AppError, match="no-such-browser"),
    ):
        app.start(View())
    monkeypatch.setitem(sys.modules, "playwright.sync_api", None)
    with closing(read_app("localhost:3000").make_app()) as app, pytest.raises(AppError, match=r"\[web\]"):
        app.start(View())
