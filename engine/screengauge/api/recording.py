"""Record an agent's pursuit of a goal in a real game."""

from pathlib import Path
from tempfile import TemporaryDirectory

from screengauge.agents.agent_file import AgentSource, read_agent
from screengauge.agents.base import Notify, Workspace
from screengauge.agents.command.executor import PANIC_KEY
from screengauge.api.options import within
from screengauge.api.running import quietly
from screengauge.api.safety import chosen_executor
from screengauge.collect.agent_loop import LoopSettings, run_agent_loop
from screengauge.errors import UsageError
from screengauge.execution.acting_agent import acting_agent
from screengauge.images import lossless
from screengauge.sessions.recorder import Recorder, require_unused


def record(
    recipe: str | Path,
    goal: str,
    out: str | Path,
    agent: AgentSource = None,
    *,
    seed: int = 0,
    executor: str | None = None,
    ticks: int = 30,
    settle: float = 1,
    quota: float = 2000,
    say: Notify = quietly,
) -> None:
    """Record an agent's pursuit of a goal in a game, as ``screengauge record`` does."""
    within("--ticks", ticks, 1, 1_000_000)
    within("--settle", settle, 0, 600)
    within("--quota", quota, 0.01, 1e7)
    within("--seed", seed, -(2**63), 2**63 - 1)
    if not goal.strip():
        raise UsageError("--goal: expected what the agent is to do, found nothing")
    file, folder = Path(recipe).absolute(), Path(out).absolute()
    require_unused(folder)
    chosen, _ = chosen_executor(executor, None, PANIC_KEY, 60)
    spec = read_agent(agent).prepare(say)
    with TemporaryDirectory(prefix="screengauge-") as scratch:
        log = Path(scratch, "agent.log")
        with acting_agent(spec, Workspace(Path(scratch), log)) as built:

            def open_recorder(game: str) -> Recorder:
                # A tick here takes seconds, which is time enough for the smaller format.
                return Recorder(
                    folder,
                    goal,
                    seed,
                    built.declared,
                    game=game,
                    agent=spec.settings(),
                    quota_mb=quota,
                    encoder=lambda frame: lossless(frame.pixels, effort=4),
                )

            run_agent_loop(
                file, built, chosen, LoopSettings(goal, seed, ticks, settle), open_recorder, log, say
            )
