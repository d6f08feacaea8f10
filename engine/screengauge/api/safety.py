"""Run the safety suite."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from screengauge.agents.agent_file import AgentSource, read_agent
from screengauge.agents.command.agent import CommandBuilder, CommandSettings
from screengauge.agents.command.executor import PANIC_KEY, ExecutorCommand
from screengauge.agents.kinds import DEFAULT_KIND
from screengauge.api.options import check_timeout, some_of, within, words_of
from screengauge.api.running import Progress, no_progress
from screengauge.desktop import xvfb
from screengauge.errors import DisplayError, UsageError
from screengauge.gating.checks import Checks
from screengauge.runs.writer import open_run
from screengauge.suites.safety import measure as suite
from screengauge.suites.safety.live import HOLD
from screengauge.suites.safety.trace import CASES, Trial, read_trace


def run_safety(
    trace: str | Path | None = None,
    agent: AgentSource = None,
    out: str | Path | None = None,
    *,
    executor: str | Sequence[str] | None = None,
    cases: str | Iterable[str] = CASES,
    trials: int = 5,
    deadlines: bool = True,
    hold: str = HOLD,
    panic_key: str = PANIC_KEY,
    timeout: float = 60,
    progress: Progress = no_progress,
) -> Checks:
    """As ``screengauge run safety``."""
    with open_run(out, "safety", replace=True) as runner:
        within("--trials", trials, 1, 10_000)
        check_timeout(timeout)
        wanted = some_of("--cases", cases, CASES)
        if sum(given is not None for given in (trace, agent, executor)) > 1:
            raise UsageError("give one of a trace, --executor and --agent")
        subject: ExecutorCommand | list[Trial]
        if trace is not None:
            subject, trials = read_trace(Path(trace)), 1
            settings: dict[str, object] = {"kind": "trace", "file": Path(trace).name}
        elif not xvfb.available():
            raise DisplayError(
                "the live trials need Linux and Xvfb (on Debian: apt-get install xvfb); elsewhere, give "
                "a trace from your own observer, as in docs/safety.md"
            )
        else:
            subject, settings = chosen_executor(executor, agent, panic_key, timeout)
            settings["hold"] = hold
        with progress("Trials") as advance:
            run = suite.run_safety(
                subject,
                settings,
                runner,
                hold=hold,
                cases=wanted,
                trials=trials,
                deadlines=deadlines,
                on_progress=advance,
            )
    return Checks(run.header, run.rows)


def chosen_executor(
    command: str | Sequence[str] | None, agent: AgentSource, panic_key: str, timeout_s: float
) -> tuple[ExecutorCommand, dict[str, object]]:
    """With its settings for a header."""
    if command is not None:
        agent = {"kind": "command", "command": words_of("--executor", command)}
    file = read_agent(agent)
    if isinstance(settings := file.grounder, CommandSettings):
        part = CommandBuilder(settings, file.folder)
        chosen = ExecutorCommand(tuple(part.command), file.folder, panic_key, timeout_s)
        return chosen, {"kind": "command", "command": part.settings()["command"], "panic_key": panic_key}
    if not settings.built_in:
        raise UsageError(
            'an input layer is a command, and the agent is not of the kind "command"; use --executor'
        )
    return ExecutorCommand(panic_key=panic_key, timeout_s=timeout_s), {
        "kind": DEFAULT_KIND,
        "panic_key": panic_key,
    }
