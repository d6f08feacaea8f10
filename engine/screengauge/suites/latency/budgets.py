"""Latency budgets: how long each phase may take, on one named machine."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from screengauge.displays import Length
from screengauge.toml_file import read_toml_as

CALLS = ("tick", "perceive", "marks", "direct", "refine")


class Machine(Struct, frozen=True, forbid_unknown_fields=True):
    cpu: str
    cores: Annotated[int, Meta(ge=1)]
    system: str

    def __str__(self) -> str:
        return f"{self.cpu}, {self.cores} cores, {self.system}"

    def matches(self, other: "Machine") -> bool:
        return str(self).casefold().split() == str(other).casefold().split()


class Budget(Struct, frozen=True, forbid_unknown_fields=True):
    percentile: Annotated[float, Meta(ge=50, le=99.9)]
    ms: Annotated[float, Meta(gt=0, le=1e9)]


class Budgets(Struct, frozen=True, forbid_unknown_fields=True):
    machine: Machine
    phases: Annotated[dict[str, Budget], Meta(min_length=1)]
    memory_mb: Annotated[float, Meta(gt=0, le=1e9)] | None = None
    frame_size: tuple[Length, Length] | None = None

    def __post_init__(self) -> None:
        for name in self.phases:
            if call_of(name) not in CALLS:
                raise ValueError(
                    f"the phase {name!r} names no call; expected one of {', '.join(CALLS)}, "
                    f'or a phase within one, such as "perceive.{name}"'
                )


def call_of(phase: str) -> str:
    return phase.partition(".")[0]


def read_budgets(file: Path) -> Budgets:
    return read_toml_as(file, "budgets file", Budgets)
