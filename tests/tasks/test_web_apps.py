"""What a team's own web app has: lists, new tabs, dialogs, a server's port, and checks in many styles."""

import json
import shutil
import socket
import sys
from contextlib import closing

import pytest
from msgspec import structs

import screengauge as api
from harness import ROOT, missing
from model_server import ModelServer, completion
from obedient import Obedient
from screengauge.episodes import read_episode
from screengauge.reports.sections import Table
from screengauge.sessions.reading import read_recording
from screengauge.tasks.task_file import read_tasks
from screengauge.tasks.web_environment import WebEnvironment
from task_plans import GONE, at, obedient, task, write
from web_site import web_site

PAGES = ROOT / "tests" / "fixtures" / "tasks"
SIGN_IN = "<button style='height: 99px' onclick='opener.signedIn = true; window.close()'>Allow</button>"
HELP, ORDERS, DELETE = at("click", 170, 18), at("click", 170, 58), at("click", 60, 20)
TYPE = {"kind": "type", "text": "x"}


def key(text):
    return {"kind": "key", "text": text}


@pytest.fixture(scope="module")
def site():
    if not shutil.which("chromium"):
        missing("chromium is not installed")
    with web_site() as made:
        made.pages |= {f"/{name}": (PAGES / f"{name}.html").read_text("utf-8") for name in ("forms", "desk")}
        made.pages["/sign-in"] = SIGN_IN
        made.app = {"url": f"{made.url}/forms", "view": "320x240"}
        yield made


@pytest.fixture(scope="module")
def played(site, tmp_path_factory):
    folder, is_first = tmp_path_factory.mktemp("played"), "location.pathname === '/forms'"
    chosen = "return did.chose && country.value === 'Chile' && country.attributes.length === 4"
    typing = [at("click", 60, 60), TYPE, key("Ctrl + A")]
    (folder / "checks.py").write_text("async def has_one(app): return app.evaluate('field.value') == 'x'")
    file = write(
        folder,
        site.app,
        task("list", [at("click", 60, 20), at("click", 60, 95)], {"js": chosen}),
        task("new-tab", [HELP, DELETE], {"js": f"location.pathname === '/desk' && {GONE['js']}"}),
        task("tabs", [HELP, key("ctrl+Tab"), key("ctrl+Tab"), key("ctrl+w")], {"js": is_first}),
        task("pop-up", [at("click", 200, 100), at("click", 30, 50)], {"js": "window.signedIn"}),
        task("back", [ORDERS, key("alt+Left"), key("alt+Left")], {"js": is_first}),
        task("keys", [*typing, key("ctrl+Frob"), TYPE], {"python": "checks:has_one"}, page="/desk"),
        task("awaits", [], {"js": "const did = await fetch('/desk'); did.ok"}),
        task("async", [], {"python": "checks:has_one"}, page="/desk"),
        task("left", [ORDERS], {"js": "country.value"}),
        task("prompt", [at("click", 200, 140)], {"js": "() => Promise.resolve(did.name === 'Ann')"}),
        task("no-module", ["raise"], {"python": "no_such_checks:gone"}),
        task("no-program", ["raise"], {"command": ["no-such-check"]}),
    )
    return folder / "run", api.run_tasks(file, obedient(), folder / "run", workers=1)


def test_lists_tabs_and_history_can_be_used_by_pixels_and_keys(played):
    rows = played[1].rows
    others = dict(rows.filter(rows["outcome"] != "hit")["target", "outcome"].rows())
    assert others == {"async": "miss", "left": "miss", "no-module": "error", "no-program": "error"}, rows[
        "reply"
    ].to_list()
    options = [each.text for each in read_episode(played[0] / "episodes/list.0").trees[1].controls]
    assert {"Brazil", "Chile"} <= set(options)
    places = [tree.place for tree in read_episode(played[0] / "episodes/tabs.0").trees.values()]
    assert places[:5] == ["/forms", "/desk", "/forms", "/desk", "/forms"]
    ticks = read_recording(played[0] / "episodes/tabs.0").ticks
    assert [tick.received for tick in ticks[1:3]] == [(api.Action("key", text="ctrl+Tab"),)] * 2


def test_a_check_that_cannot_run_is_found_before_the_agent_is_called(played):
    errors = played[1].rows.filter(outcome="error").sort("target")
    assert errors["steps"].to_list() == [0, 0]
    assert "cannot import no_such_checks" in errors["reply"][0]
    assert "cannot run no-such-check" in errors["reply"][1]


def test_the_summary_tells_of_a_prompt_and_has_only_columns_with_figures(played):
    assert any("called prompt()" in note for note in played[1].header.findings.notes)
    by_task = [each for each in played[1].sections() if isinstance(each, Table)][-1]
    assert list(by_task.headings) == ["succeeded", "errors", "steps", "seconds", "dollars"]


def test_a_server_on_a_fixed_port_serves_one_episode_at_a_time(site, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    serve = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", str(PAGES), str(port)]
    for name in ("one", "other"):
        (tmp_path / name).mkdir()
        app = {"url": f"http://127.0.0.1:{port}/desk.html", "serve": serve, "view": "320x240"}
        write(tmp_path / name, app, task(name, [DELETE]))
    said = []
    result = api.run_tasks(tmp_path, Obedient, workers=2, say=said.append)
    assert (result.summary.tasks.successes, result.header.operation["workers"]) == (2, 1)
    assert any("fixed port" in line for line in said)
    assert list([each for each in result.sections() if isinstance(each, Table)][-1].headings) == [
        "succeeded",
        "steps",
        "seconds",
    ]


class TwoButtons:
    def perceive(self, frame):
        opens = api.Mark(1, (10, 90, 130, 114), (70, 102), "button", "Open")
        return api.Perception((opens, api.Mark(2, (10, 10, 130, 34), (70, 22), "button", "Delete")))


def test_a_model_chooses_among_marks_and_is_told_what_it_chose(site, tmp_path):
    file = write(tmp_path, site.app, {"id": "t", "goal": "Delete it", "success": GONE, "page": "/desk"})
    replies = [{"action": "click", "mark": number} for number in (1, 7, 2)] + [{"action": "done"}]
    with ModelServer() as server:
        server.faults = [completion(json.dumps(each)) for each in replies]
        agent = {"base_url": server.url, "model": "m", "convention": "pixels", "act_by": "marks"}
        result = api.run_tasks(file, agent | {"perception": {"kind": "python", "factory": TwoButtons}})
        last = server.requests[-1]["messages"][-1]["content"][1]["text"]
    assert result.rows["outcome", "steps"].rows() == [("hit", 4)]
    assert "1. click Open\n2. no action, since the reply was not understood\n3. click Delete\n" in last
    assert "2: button Delete" in last


@pytest.mark.parametrize("draw_lists", [True, False])
def test_keys_for_an_open_list_and_half_of_a_text_are_recorded_as_they_arrived(site, tmp_path, draw_lists):
    [only] = read_tasks(write(tmp_path, site.app, task("t", [])))
    with closing(WebEnvironment(only.app, structs.replace(only.episodes, draw_lists=draw_lists))) as page:

        def received(sent, arrives=None):
            page.look()
            page.act(arrives or sent)
            return page.received(sent)

        page.start(only, 0)
        received(api.Action("click", (60, 20)))
        for action in (api.Action("type", text="Ch"), api.Action("key", text="Enter")):
            assert received(action) in ([action], None)
        assert page.evaluate("country.value") == "Chile"
        page.evaluate("document.body.contentEditable = true; document.body.focus()")
        whole, half = (api.Action("type", text=text) for text in ("Zoë 東京 1122", "Zoë 東京 1"))
        assert (received(whole), received(whole, half)) == ([whole], [half])
