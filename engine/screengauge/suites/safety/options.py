"""The options of ``screengauge run safety``."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from screengauge.options import (
    AgentSource,
    Executor,
    Location,
    Option,
    Out,
)
from screengauge.suites.options import (
    AgentCheckOptions,
)


@dataclass
class SafetyOptions(AgentCheckOptions):
    """Check that every key is released on stop, panic, focus loss and a crash. It uses a private display."""

    attachments = ("trace.jsonl",)

    trace: Annotated[
        Location | None, Option("Judge what your own observer saw instead.", "TRACE", positional=True)
    ] = None
    agent: Annotated[
        AgentSource, Option("Your input layer, as an agent file of the kind command.", "FILE")
    ] = None
    out: Out = None
    _: KW_ONLY
    executor: Executor = None
    cases: Annotated[
        str | Iterable[str] | None, Option("Only these cases. The gate needs them all to pass.", "LIST")
    ] = None
    trials: Annotated[int, Option("Trials of each case.", "N", (1, 10_000))] = 5
    deadlines: Annotated[
        bool, Option("Hold each release to its deadline, which a busy machine may miss.")
    ] = True
    hold: Annotated[str | None, Option("What to hold, such as w,button1. Default: a mix.", "LIST")] = None
    panic_key: Annotated[str, Option("The panic key, by its X name.", "KEY")] = "Pause"
