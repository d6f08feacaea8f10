"""A command's result, or its error, as JSON."""

import json
import sys
from collections.abc import Callable
from typing import Any

import typer

from screengauge.errors import GodotError


def answer(work: Callable[[], dict[str, Any]]) -> None:
    try:
        result = work()
    except GodotError as error:
        result = {"error": str(error)}
    sys.stdout.write(json.dumps(result) + "\n")
    sys.stdout.flush()
    if status := 2 if "error" in result else result.get("ok") is False:
        raise typer.Exit(int(status))


def call(group: str, command: str, *arguments: object) -> None:
    from screengauge.godot.client import Bridge

    answer(lambda: Bridge().call(group, command, *arguments))
