"""A command's result, or its error, as JSON."""

import json
import sys
from collections.abc import Callable
from typing import Any

import typer

from screengauge.errors import GodotError


def print_result(work: Callable[[], dict[str, Any]]) -> None:
    """Print what ``work`` returns, or its error. Exit with 2 for an error, or 1 for a failed result."""
    try:
        result = work()
    except GodotError as error:
        result = {"error": str(error)}
    sys.stdout.write(json.dumps(result) + "\n")
    sys.stdout.flush()
    if "error" in result:
        raise typer.Exit(2)
    if result.get("ok") is False:
        raise typer.Exit(1)


def call(group: str, command: str, *arguments: object) -> None:
    from screengauge.godot.client import Bridge

    print_result(lambda: Bridge().call(group, command, *arguments))
