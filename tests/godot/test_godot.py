import json
import os
import shlex
import subprocess
from itertools import count

import pytest

from harness import COMMAND, ROOT, screengauge
from screengauge.godot.editor import open_editor
from screengauge.suites.scenarios import snapshot as baseline
from screengauge.suites.scenarios.trial import sample_project

NUMBERS = count()


@pytest.fixture(scope="module")
def live(godot):
    with sample_project(ROOT / "corpus" / "scenarios" / "project") as project:
        before = baseline.take(project)
        with open_editor(godot, project) as editor:
            yield project, editor.bridge.address, baseline.changes(before, project)


@pytest.fixture
def g(live):
    def call(line, status=0, text="", address=live[1]):
        words = "godot", *shlex.split(line.replace("SCENE", f"res://t/{call.number}.tscn"))
        if text:
            command, variables = [COMMAND, *words], os.environ | {"SCREENGAUGE_GODOT": address}
            done = subprocess.run(command, input=text, capture_output=True, text=True, env=variables)
        else:
            done = screengauge(*words, SCREENGAUGE_GODOT=address)
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)

    call.number = next(NUMBERS)
    call("scene new SCENE Node3D Root")
    return call


def test_it_installs_nothing_and_answers_only_to_its_token(live, g):
    assert live[2]
    assert all(line.endswith((".uid", ".import")) for line in live[2])
    assert g("status", 2, address=live[1][:-1] + "x") == {"error": "the token is wrong"}
    assert "godot open" in g("status", 2, address="")["error"]


def test_what_is_wrong_is_named_and_changes_nothing(g):
    g("node add . Box CSGBox3D")
    before = g("node get Box")
    for line, words in {
        "node set Bax visible=false": "no node 'Bax'",
        "node get ../.. name": "no node '../..'",
        "node set Box visible=false sise=[1,2,3]": "no property 'sise'; the nearest are: size",
        "node set Box size=[1,2]": "'size' takes a value of type Vector3",
        "node set Box visible=1": "'visible' takes a value of type bool",
        "node set Box operation=7": '"Union": 0',
        "node set Box collision_layer=1.5": "of type int",
        """node set Box 'material={"type":"BoxShape3D"}'""": "'material' takes a",
        "node set Box material=res://none.tres": "res://none.tres",
        "node set Box owner=null": "cannot be set here",
        "node add . Box Node": "already has a child named 'Box'",
        "node add . a/b Node": "not a valid name",
        "node add . New Box3D": "'Box3D' is not a type of Node",
        "node add . New Label size=big": "'size' takes",
        "signal connect Box exploded . free": "no signal 'exploded'",
        "signal connect Box ready . explode": "no method 'explode'",
        "script attach Box res://game/night.gd": "extends Node2D",
        "scene open res://none.tscn": "res://none.tscn does not exist",
        "scene new res://../out.tscn Node Out": "not a path in the project",
        "scene new res://game/night.tscn Node Again": "already exists",
        "engine constant Label NO_SUCH": "no constant 'NO_SUCH'",
        "engine class Lable": "no class 'Lable'",
        "play SCENE 'wait 1'": "scene save",
    }.items():
        assert words in g(line, 2)["error"]
    assert (g("node get Box"), len(g("scene tree")["nodes"])) == (before, 2)


def test_values_survive_the_file_and_only_when_saved(g):
    settings = {
        "text": "5",
        "position": [1.5, -2],
        "modulate": [1, 0.5, 0, 1],
        "tooltip_text": 'caf\xe9 "=" \x1b',
    }
    g("node add . A Label " + shlex.join(f"{name}={json.dumps(value)}" for name, value in settings.items()))
    g("node set A text=5")
    g("scene save")
    g("node set A text=unsaved")
    g("scene close")
    g("scene open SCENE")
    assert g(f"node get A {' '.join(settings)}")["properties"] == settings


def test_bounds_are_in_world_space_and_a_box_has_its_own(g):
    g("node add . Turned Node3D rotation_degrees=[0,90,0] position=[10,0,0]")
    g("node add Turned Box CSGBox3D size=[4,2,1]")
    g("node add Turned/Box Ball CSGSphere3D position=[0,9,0]")
    assert g("node bounds Turned/Box")["min"] == [9.5, -1, -2]
    g("node set Turned/Box size=[4,0.4,1]")
    assert g("node bounds Turned/Box")["max"][1] == 0.2
    assert g("node bounds Turned")["max"][1] >= 0.2


def test_a_script_is_compiled_as_it_now_is(g):
    assert g("script write res://t/a.gd", text="extends Node\n")["ok"]
    assert g("script write res://t/a.gd", 1, "extends Node\n\nvar x = nothing\n")["errors"][0]["line"] == 3
    assert not g("script check res://t/a.gd", 1)["ok"]
    assert any("nothing" in each["message"] for each in g("errors --clear")["errors"])
    assert g("errors") == {"errors": []}
    g("script write res://t/new/folder/b.gd", text="class_name Fresh\nextends Node\n")
    assert g("script write res://t/a.gd", text="extends Fresh\n")["ok"]


def test_a_play_drives_the_real_game_and_fails_on_a_wrong_value(g):
    steps = "'hold ui_right 1.6' 'expect /root/Tally lamps >= 1' "
    steps += "'count /root/Tally changed >= 2' 'get Moth position:y'"
    assert g(f"play res://game/night.tscn {steps}")["steps"][-1]["value"] == 180
    wrong = g("play res://game/night.tscn 'expect Moth position == [1,2]' 'press fly' 'get Bat x'", 1)[
        "steps"
    ]
    assert [(step["ok"], step.get("value")) for step in wrong] == [
        (False, [100, 180]),
        (False, None),
        (False, None),
    ]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("get_node('None').free()", 1, "None"),
        ("get_tree().quit()", 2, "ended before its last step"),
        ("while true: pass", 2, "did not finish"),
    ],
)
def test_a_game_that_errs_quits_or_hangs_is_never_ok(g, body, status, words):
    g(f"script write res://t/{g.number}.gd", text=f"extends Node\nfunc _ready():\n\t{body}\n")
    g(f"script attach . res://t/{g.number}.gd")
    g("scene save")
    assert words in json.dumps(g(f"play SCENE 'wait 1' --timeout {2 if 'while' in body else 60}", status))
