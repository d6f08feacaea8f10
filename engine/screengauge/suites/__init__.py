"""The table of suites. Each is a folder here, whose modules are imported only when they are needed.

``options.py`` has ``NameOptions``, ``measure.py`` has ``measure``, and ``result.py`` has ``NameResult``.
"""

from pkgutil import resolve_name
from typing import Any, Literal

SUITES = {
    "grounding": "run grounding",
    "perception": "run perception",
    "tasks": "run tasks",
    "latency": "run latency",
    "transforms": "run transforms",
    "replay": "run replay",
    "safety": "run safety",
    "scenarios": "run scenarios",
    "profile": "profile",
    "score": "score",
    "merge": "merge",
}
"""Each one's folder, and its command. The last two write another suite's run, and so have no result.py."""


def load(suite: str, part: Literal["options", "measure", "result"]) -> Any:
    """Import a suite's class of options, its function that measures, or its class of results."""
    name = "measure" if part == "measure" else f"{suite}_{part}".title().replace("_", "")
    return resolve_name(f"{__name__}.{suite}.{part}:{name}")
