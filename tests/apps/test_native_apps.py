"""Qt, GTK and Godot programs as apps, on a real X server. The truth is the pointer's and the pixels'."""

import json
import re
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import psutil
import pytest
from msgspec import structs

import native_boxes
import screengauge
from harness import alive, missing
from native_boxes import FIXTURES, TOLERANCE_PX, click, errors_px, hidden_labels
from screengauge.apps.accessibility_bus import bus_programs
from screengauge.apps.app_file import read_app
from screengauge.apps.display_app import offline_prefix
from screengauge.apps.snapshot import Container
from screengauge.apps.views import View
from screengauge.apps.x11_actions import Pace
from screengauge.desktop import xvfb
from screengauge.errors import AppError, InputError, UsageError
from screengauge.geometry import FrameBox
from screengauge.turns import Action

TYPED = "Zoë's Ünïcode: 5 € Привет 日本"


@pytest.fixture(scope="module", autouse=True)
def _desktop():
    if not xvfb.available():
        missing("Xvfb is not installed")
    try:
        bus_programs()
        if subprocess.run([*offline_prefix(), "true"]).returncode:
            pytest.skip("this system allows no user namespaces")
    except AppError as error:
        missing(str(error))


def words(snapshot):
    return {each.text or each.label or each.name for each in snapshot.controls} - {""}


def control(snapshot, said):
    return next(each for each in snapshot.controls if said in (each.text, each.label, each.name))


def assert_exact(app, snapshot, least):
    errors = errors_px(app, snapshot)
    assert len(errors) >= least
    assert max(errors.values()) <= TOLERANCE_PX, errors
    assert hidden_labels(snapshot) == []


def assert_types(app, snapshot):
    app.act(Action("click", FrameBox(*control(snapshot, "Customer").box).centre))
    for action in (
        Action("type", text="wrong"),
        Action("key", text="ctrl+a"),
        Action("type", text=f"{TYPED}\n"),
    ):
        app.act(action)
    events = app.home / "events"
    assert app.until(lambda: events.exists() and events.read_text("utf-8").endswith("\n"))
    assert events.read_text("utf-8") == f"{TYPED}\n"


def app_file(folder, text):
    (file := folder / "shop.toml").write_text(f"[app]\n{text}", "utf-8")
    return file


def test_a_key_repeats_only_when_it_is_meant_to_be_held():
    with closing(native_boxes.program("Qt 6")) as app:
        app.start(View(700, 360))
        app.act(Action("click", FrameBox(*control(app.snapshot(), "Customer").box).centre))
        app.act(Action("key", text="a", details={"seconds": 1.5}))
        app.pace = Pace(held_s=2.7)  # As when the machine stalls between a press and its release.
        app.act(Action("type", text="b"))
        app.pace = Pace(held_s=0.9)
        app.act(Action("key", text="c"))
        app.pace = Pace()
        app.act(Action("key", text="Enter"))
        events = app.home / "events"
        assert app.until(lambda: events.exists() and events.read_text("utf-8").endswith("\n"))
        assert re.fullmatch("aa+bc\n", events.read_text("utf-8"))


def test_qt_labels_what_can_be_seen_and_clicked_at_a_fractional_scale():
    with closing(native_boxes.program("Qt 6")) as app:
        app.start(View(700, 360, 1.25))
        first = app.snapshot()
        orders = {f"Order {number}" for number in range(1000, 1006)}
        buttons = {"Under the menu", "Save order", "Bin", "Edge", "In view"}
        assert words(first) == {"File", "General", "Advanced", "Customer", "Password", *buttons, *orders}
        assert (control(first, "Bin").text, control(first, "Password").text) == ("", "")
        assert {each.text for each in first.controls if each.opens} == {"File", "Advanced"}
        assert "hunter2" not in repr(first)
        assert_exact(app, first, 12)
        wrapped = [line.text for line in first.lines if "wrap" in line.text or line.text.endswith("page")]
        assert " ".join(wrapped) == "Words that wrap over two lines of the page" != wrapped[0]

        moved = structs.replace(save := control(first, "Save order"), box=FrameBox(*save.box).widened(3))
        assert errors_px(app, replace(first, controls=(moved,))) == {save.key: 3}

        assert_types(app, first)
        row = FrameBox(*control(first, "Order 1001").box).centre
        app.act(Action("scroll", row, details={"dx": 0, "dy": 360}))
        assert "Order 1010" in words(scrolled := app.snapshot())
        assert not orders & words(scrolled)
        app.act(Action("drag", (684, 175), details={"to": [684, 400]}))
        assert "Order 1599" in words(app.snapshot())

        menu = click(app, first, "File")
        assert words(menu) == {"File", "Preferences...", "Delete all...", "Recent"}
        assert {each.text for each in menu.controls if each.opens} == {"Preferences...", "Recent"}
        assert "Under the menu" not in [line.text for line in menu.lines]
        dialog = click(app, menu, "Preferences...")
        assert (words(dialog), dialog.place, dialog.exhaustive) == ({"Agree"}, "Question", False)
        assert_exact(app, dialog, 1)

        with pytest.raises(UsageError, match="outside the 875x450 screen"):
            app.act(Action("click", (875, 0)))
        app.start(View(700, 360, 2, "dark"))
        dark = app.snapshot()
        assert not (app.home / "events").exists()
        assert dark.pixels.mean() < 100 < first.pixels.mean()
        assert [each.key for each in dark.controls] == [each.key for each in first.controls]
        assert_exact(app, dark, 12)
        started = psutil.Process().children(recursive=True)
        ours = [each for each in started if each.environ().get("DISPLAY") == app.display.name]
    assert len(ours) >= 2
    assert not any(map(alive, ours))


@pytest.mark.parametrize(("version", "scale"), [("3", 2), ("4", 1.5)])
def test_gtk_labels_what_can_be_seen_and_clicked(version, scale):
    probe = [native_boxes.SYSTEM_PYTHON, "-c", f"import gi; gi.require_version('Gtk', '{version}.0')"]
    if subprocess.run(probe, capture_output=True).returncode:
        missing(f"python3-gi or gir1.2-gtk-{version}.0 is not installed")
    with closing(native_boxes.program(f"GTK {version}")) as app:
        app.start(View(700, 360, scale, "dark"))
        first = app.snapshot()
        buttons = {"More", "Under the menu", "Save order", "On top", "In view"}
        assert words(first) == {"File", "General", "Advanced", *buttons}
        assert "hunter2" not in repr(first)
        assert first.pixels.mean() < 100
        assert_exact(app, first, 6)
        assert "Hidden on a page" in words(click(app, first, "Advanced"))
        assert words(click(app, first, "General")) == words(first)
        menu = click(app, first, "File")
        assert words(menu) == {"File", "New order", "Close order"}
        assert_exact(app, menu, 2)
        app.act(Action("key", text="Escape"))
        popover = click(app, app.snapshot(), "More")
        assert words(popover) - {"File"} == {"New order", "Close order"}
        assert "Save order" not in [line.text for line in popover.lines]
        assert_exact(app, popover, 2)
        if version == "3":  # GTK 4 leaves a field's context menu out of its tree.
            app.act(Action("key", text="Escape"))
            (field,) = (each for each in app.snapshot().controls if each.role == "textbox")
            app.act(Action("click", FrameBox(*field.box).centre, button=3))
            assert control(app.snapshot(), "Select All").containers == (Container("menu", ""),)


def test_godot_labels_controls_items_and_named_objects_and_leaves_the_project_alone(godot, monkeypatch):
    monkeypatch.setenv("GODOT", godot.binary)
    files = sorted((FIXTURES / "godot").rglob("*"))
    with closing(native_boxes.program("Godot")) as app:
        app.start(View(700, 360, 1.5))
        first = app.snapshot()
        objects = {each.name for each in first.controls if each.role == "object"}
        assert objects == {"RedChest", "YellowPlayer", "BlueBall"}
        items = {"File", "General", "Sound", "Apples", "Pears", "Apple pie", "Pear tart"}
        buttons = {"Under the menu", "Options", "In view", "Inner"}
        assert words(first) - {"Plums"} == {"Customer", *objects, *items, *buttons}
        assert "hunter2" not in repr(first)
        assert not first.exhaustive
        assert_exact(app, first, 12)
        assert_types(app, first)
        menu = click(app, first, "File")
        assert words(menu) == {"New order", "Show prices"}
        assert_exact(app, menu, 2)
        app.act(Action("key", text="Escape"))
        dialog = click(app, app.snapshot(), "Options")
        assert words(dialog) == {"OK"}
        assert_exact(app, dialog, 1)

        app.settings = native_boxes.PROGRAMS["Godot, viewport"]
        app.start(View(700, 360, 1.25))  # That has black bars.
        assert_exact(app, app.snapshot(), 12)
    assert sorted((FIXTURES / "godot").rglob("*")) == files


def test_a_recipe_drives_a_harvest_and_exploring_changes_no_data(tmp_path):
    start = f"""sh -c 'test -f a/b && ln -s {tmp_path}/events . && exec {sys.executable} {FIXTURES}/qt.py'"""
    steps = f"game shop 700 360\nfile a/b line\nstart {start}\nclick 20 10\nkeep menu\n"
    (recipe := tmp_path / "toy.recipe").write_text(steps)
    result = screengauge.harvest(recipe, tmp_path / "corpus", explore=4)
    frames = [json.loads(line) for line in (tmp_path / "corpus" / "frames.jsonl").read_text().splitlines()]
    described = {target["description"] for frame in frames for target in frame["targets"]}
    assert (result.game, result.screens) == ("shop", 4)
    assert {'the "Bin" icon', 'the "Delete all..." menu item', 'the "Customer" field'} <= described
    assert not (tmp_path / "events").exists()


def test_a_program_has_its_files_no_network_and_none_of_our_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "ours")
    monkeypatch.setenv("DISPLAY", "ours")
    (tmp_path / "tell.sh").write_text(
        'echo "$(cat a/b) $MINE [$SECRET] $DISPLAY" $(ip -br link | cut -d" " -f1)'
    )
    text = 'command = ["sh", "tell.sh"]\nenv = {MINE = "set"}\nfiles = {"a/b" = "written"}'
    with closing(read_app(app_file(tmp_path, text)).make_app()) as app:
        with pytest.raises(
            AppError, match=r"not running; it said: written set \[\] :\d+ lo( (tunl|sit|gre|erspan|ip)\S*)*$"
        ):
            app.start(View(320, 200))
        with pytest.raises(UsageError, match=r"cannot draw at a scale of 0\.5"):
            app.start(View(320, 200, 0.5))


@pytest.mark.parametrize("text", ['command = ["x"]\nfiles = {"../a" = ""}', 'command = ["x"]\neditor = true'])
def test_an_app_file_is_refused_for_a_key_that_cannot_apply(text, tmp_path):
    with pytest.raises(InputError, match=r"shop\.toml"):
        read_app(app_file(tmp_path, text))
