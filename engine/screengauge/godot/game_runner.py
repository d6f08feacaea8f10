"""Run a scene as a game, in a process of its own and at a fixed rate, with scripted input and assertions."""

import json
import math
import operator
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from screengauge.errors import GodotError
from screengauge.godot.client import Bridge, decode_json
from screengauge.godot.launch import BRIDGE, log_tail, run_godot

_SECONDS, _WORD = r"(\d{1,4}(?:\.\d+)?)", r"""("[^"]+"|\S+)"""
_STEPS = {
    "wait": _SECONDS,
    "press": _WORD,
    "release": _WORD,
    "hold": rf"{_WORD}\s+{_SECONDS}",
    "get": rf"{_WORD}\s+{_WORD}",
    "expect": rf"{_WORD}\s+{_WORD}\s+(==|!=|<=|>=|<|>)\s+(.+)",
    "sent": rf"{_WORD}\s+{_WORD}(?:\s+(==|!=)\s+(.+))?",
    "count": rf"{_WORD}\s+{_WORD}(?:\s+(==|!=|<=|>=|<|>)\s+(.+))?",
}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def play(bridge: Bridge, scene: str, steps: Sequence[str], timeout_s: float = 30) -> dict[str, Any]:
    """Play a saved scene through the steps. It is ``ok`` if every step holds and the game logs no error."""
    orders, status = [_parsed(step) for step in steps], bridge.call("engine", "status")
    if scene in status["unsaved"]:
        raise GodotError(f"{scene} has changes that the game would not see; first use: scene save")
    if not (scene.startswith("res://") and Path(status["project"], scene.removeprefix("res://")).is_file()):
        raise GodotError(f"the file {scene} does not exist; a scene is named as res://folder/name.tscn")
    with TemporaryDirectory(prefix="screengauge-", ignore_cleanup_errors=True) as scratch:
        home = Path(scratch)
        (home / "order.json").write_text(json.dumps({"scene": scene, "steps": [step[:3] for step in orders]}))
        command = [status["executable"], "--headless", "--fixed-fps", 60, "--path", status["project"]]
        with run_godot([*command, "--script", BRIDGE / "runner.gd", "--", home], home, {}) as (game, _):
            try:
                game.wait(timeout_s)
            except subprocess.TimeoutExpired:
                raise GodotError(f"the game did not finish its steps in {timeout_s:g} s") from None
        if not (home / "result.json").exists():
            raise GodotError(f"the game ended before its last step; it said: {log_tail(home)}")
        found = decode_json((home / "result.json").read_bytes())
    if found["results"] is None:
        raise GodotError(f"{scene} could not be played: {[each['message'] for each in found['errors'][:3]]}")
    results = [_judged(*each) for each in zip(steps, orders, found["results"], strict=True)]
    ok = all(result["ok"] for result in results) and not found["errors"]
    return {"ok": ok, "steps": results, "errors": found["errors"]}


def nearly_equal(one: object, other: object, tolerance: float = 1e-4) -> bool:
    """Compare two values, with a tolerance for numbers, in lists too. True is not 1."""
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        pairs = zip(one, other, strict=True)
        return len(one) == len(other) and all(nearly_equal(a, b, tolerance) for a, b in pairs)
    if isinstance(one, int | float) and isinstance(other, int | float):
        same_sort = isinstance(one, bool) == isinstance(other, bool)
        return same_sort and math.isclose(one, other, rel_tol=0, abs_tol=tolerance)
    return one == other


def _parsed(step: str) -> list[Any]:
    verb, _, rest = step.strip().partition(" ")
    if verb not in _STEPS or not (found := re.fullmatch(_STEPS[verb], rest.strip())):
        raise GodotError(f"{step!r} is not a step; see: screengauge godot play --help")
    words: list[Any] = [verb, *(word.strip('"') for word in found.groups()[:2]), *found.groups()[2:]]
    if verb in ("wait", "hold"):
        words[-1] = float(words[-1])
    return words


def _judged(step: str, order: list[Any], result: dict[str, Any]) -> dict[str, Any]:
    ok = "error" not in result
    if ok and len(order) == 5 and order[3]:
        value, sign, wanted = result["value"], order[3], order[4]
        with suppress(ValueError):
            wanted = json.loads(wanted)
        if sign in _ORDERS:
            ok = all(type(each) in (int, float) for each in (value, wanted)) and _ORDERS[sign](value, wanted)
        else:
            ok = nearly_equal(value, wanted) == (sign == "==")
    return {"step": step, "ok": ok, **result}
