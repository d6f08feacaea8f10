"""Latency results over time: one JSON Lines file for each machine, and one line for each run."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from screengauge.errors import InputError
from screengauge.suites.latency.budgets import Machine

FORMAT_VERSION = 1

Milliseconds = Annotated[float, Meta(ge=0)]


class Point(Struct, frozen=True):
    p50_ms: Milliseconds
    percentile: float
    """The budget's, or else 95."""
    ms: Milliseconds
    budget_ms: Milliseconds | None


class Entry(Struct, frozen=True, kw_only=True):
    format_version: Annotated[int, Meta(le=FORMAT_VERSION)] = FORMAT_VERSION
    started_at: datetime
    commit: str | None
    agent: str
    frames: str
    """A digest of the images. Times on other images are another series."""
    busy: bool
    phases: dict[str, Point]


class History:
    """A machine's past runs. It is read and found writable at once, so that a fault shows early."""

    def __init__(self, folder: Path, machine: Machine) -> None:
        self._file = folder / f"{'-'.join(re.findall(r'[a-z0-9]+', str(machine).lower()))}.jsonl"
        folder.mkdir(parents=True, exist_ok=True)
        self._file.touch()
        self._entries = []
        for number, line in enumerate(self._file.read_text("utf-8-sig", "replace").split("\n"), 1):
            try:
                self._entries += [msgspec.json.decode(line, type=Entry)] if line.strip() else []
            except msgspec.DecodeError as error:
                raise InputError(f"{self._file}:{number}: {error}; mend or delete that line") from error

    def add(self, entry: Entry) -> tuple[Entry, ...]:
        """Store an entry, and return its series, which ends with it."""
        unended = self._file.read_bytes()[-1:] not in b"\n"
        with self._file.open("ab") as stream:
            stream.write((b"\n" if unended else b"") + msgspec.json.encode(entry) + b"\n")
        earlier = (each for each in self._entries if (each.agent, each.frames) == (entry.agent, entry.frames))
        return (*earlier, entry)
