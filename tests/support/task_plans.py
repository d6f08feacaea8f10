"""Task files whose goals spell out the actions for ``Obedient`` to take."""

import json

import tomli_w

from obedient import Obedient

GONE = {"js": "!document.body.innerText.includes('1042')"}
PRICE = {"input": 1, "output": 10}


def at(kind, x, y, **more):
    return {"kind": kind, "point": [x, y], **more}


def task(name, plan, success=GONE, **more):
    return {"id": name, "goal": json.dumps(plan), "success": success, **more}


def write(folder, app, *tasks):
    (file := folder / "tasks.toml").write_text(tomli_w.dumps({"app": app, "task": list(tasks)}), "utf-8")
    return file


def obedient(**options):
    return {"kind": "python", "factory": Obedient, "options": options, "price": PRICE}
