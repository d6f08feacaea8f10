"""Run the transform suite."""

from pathlib import Path

from screengauge.agents.agent_file import AgentSource, read_agent
from screengauge.agents.base import Notify
from screengauge.agents.spec import AgentSpec
from screengauge.api.options import check_timeout, check_workers
from screengauge.api.running import Progress, no_progress, quietly
from screengauge.errors import UsageError
from screengauge.gating.checks import Checks
from screengauge.runs.writer import open_run
from screengauge.suites.transforms import measure as suite
from screengauge.suites.transforms.configurations import SHIPPED, read_configurations
from screengauge.suites.transforms.live import LAYOUTS, require_tools


def run_transforms(
    configurations: str | Path | None = None,
    agent: AgentSource = None,
    out: str | Path | None = None,
    *,
    only: bool = False,
    live: bool = False,
    quick: bool = False,
    workers: int | None = None,
    timeout: float = 60,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> Checks:
    """As ``screengauge run transforms``."""
    with open_run(out, "transforms", replace=True) as runner:
        check_workers(workers)
        check_timeout(timeout)
        if only and configurations is None:
            raise UsageError("--only leaves out the shipped configurations, so it needs a file of your own")
        own = [] if configurations is None else [Path(configurations)]
        tasks: list[suite.Task] = [*read_configurations([SHIPPED] * (not only) + own)]
        if live:
            require_tools()
            tasks += LAYOUTS
        file = read_agent(agent)
        spec = (
            None
            if file.grounder.built_in
            else AgentSpec(file.grounder.builder(file.folder, say, grounds=False))
        )
        with progress("Checking configurations") as advance:
            run = suite.run_transforms(
                tasks, spec, runner, quick=quick, workers=workers, timeout_s=timeout, on_progress=advance
            )
    return Checks(run.header, run.rows)
