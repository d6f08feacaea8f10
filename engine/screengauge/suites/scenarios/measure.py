"""Run the scenario suite, and prove its checks."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec

from screengauge.agents.base import Notify
from screengauge.api.options import within, words_of
from screengauge.api.running import Progress, no_progress, quietly
from screengauge.errors import UsageError
from screengauge.gating.checks import Checks
from screengauge.godot.editor import Engine, find_engine, project_folder
from screengauge.protocol import Declaration
from screengauge.redaction import remember_secrets, without_secrets
from screengauge.runs.header import Header, new_header, stack_of
from screengauge.runs.layout import TRANSCRIPTS
from screengauge.runs.rows import check_rows
from screengauge.runs.writer import open_run
from screengauge.suites.scenarios import proof as proving
from screengauge.suites.scenarios import sandbox, verdicts
from screengauge.suites.scenarios import trials as stored
from screengauge.suites.scenarios.ledger import ledger_row
from screengauge.suites.scenarios.scenario import BRIEFING, Scenario, read_scenarios
from screengauge.suites.scenarios.trial import run_trial, sample_project
from screengauge.text_file import text_of


def run_scenarios(
    folder: str | Path | None = None,
    worker: str | Sequence[str] | None = None,
    out: str | Path | None = None,
    *,
    project: str | Path | None = None,
    godot: str | Path | None = None,
    trials: int = 1,
    deadline: float = 900,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> Checks:
    """As ``screengauge run scenarios``. With no worker, the reference solutions work."""
    with open_run(out, "scenarios", replace=True) as runner, ExitStack() as stack:
        within("--trials", trials, 1, 1000)
        within("--deadline", deadline, 0.1, 86_400)
        given = None if worker is None else words_of("--worker", worker)
        # The worker starts in the project, so a file that it names from here needs its whole path.
        command = given and [
            str(Path(w).absolute()) if _is_file_here(w, i) else w for i, w in enumerate(given)
        ]
        location = Path(folder or _shipped())
        scenarios, engine = read_scenarios(location), find_engine(godot)
        ledger = ledger_row(
            location, {each.name: [check.name for check in each.checks] for each in scenarios}
        )
        root, tell = stack.enter_context(_project(project, say))
        if project and runner.folder.resolve().is_relative_to(root):
            raise UsageError(
                f"--out: {out} is inside the project, where nothing may change; put it elsewhere"
            )
        remember_secrets(given)
        agent = {"worker": given and without_secrets(given), "deadline_s": deadline}
        runner.begin(
            _header("scenarios", location, scenarios, engine, agent, paths=verdicts.PATHS, trials=trials)
        )
        runner.attach(stored.FILE, b"[]")
        (logs := runner.folder.absolute() / TRANSCRIPTS).mkdir(exist_ok=True)
        done: list[stored.Trial] = []
        advance = stack.enter_context(progress("Scenarios"))
        for scenario in scenarios:
            for number in range(1, trials + 1):
                log = logs / f"{scenario.name}-{number}.txt"
                done.append(run_trial(scenario, number, engine, root, command, deadline, log, tell))
                runner.attach(stored.FILE, msgspec.json.encode(done))
                advance(len(done), len(scenarios) * trials)
        run = runner.finish(verdicts.rows_of(done, scenarios, ledger))
    return Checks(run.header, run.rows, scenarios=done)


def prove(
    folder: str | Path | None = None,
    *,
    project: str | Path | None = None,
    godot: str | Path | None = None,
    deadline: float = 900,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> Checks:
    """As ``screengauge prove``."""
    within("--deadline", deadline, 0.1, 86_400)
    location = Path(folder or _shipped())
    scenarios, engine, rows = read_scenarios(location), find_engine(godot), list[dict[str, object]]()
    with _project(project, say) as (root, tell), progress("Proving scenarios") as advance:
        for done, scenario in enumerate(scenarios, 1):
            for target, outcome, reply in proving.prove(scenario, engine, root, deadline, tell):
                rows.append(
                    {"path": f"{scenario.name}:", "target": target, "outcome": outcome, "reply": reply}
                )
            advance(done, len(scenarios))
    paths = tuple(f"{scenario.name}:" for scenario in scenarios)
    return Checks(
        _header("proof", location, scenarios, engine, {"worker": None}, paths=paths), check_rows(rows)
    )


@contextmanager
def _project(given: str | Path | None, say: Notify) -> Iterator[tuple[Path, Notify]]:
    """With where to say what happens to it, which is of no interest for a copy of ours."""
    if sys.platform != "linux":
        raise UsageError("scenarios need Linux, where all that a worker starts can be found and ended")
    with nullcontext(project_folder(given)) if given else sample_project(_shipped() / "project") as root:
        sandbox.require_free(root)
        yield root, say if given else quietly


def _is_file_here(word: str, place: int) -> bool:
    """A program with no slash is looked for on the PATH."""
    return os.path.isfile(word) and (place > 0 or "/" in word or not shutil.which(word))  # noqa: PTH113


def _shipped() -> Path:
    return Path(str(resources.files("screengauge_demo") / "scenarios"))


def _header(
    suite: str,
    location: Path,
    scenarios: list[Scenario],
    engine: Engine,
    agent: dict[str, Any],
    **fields: Any,
) -> Header:
    digest = hashlib.sha256("".join(each.digest for each in scenarios).encode()).hexdigest()
    briefing = hashlib.sha256(text_of(BRIEFING).encode()).hexdigest()
    return new_header(
        suite,
        location,
        stack_of(Declaration({"godot": engine.version})),
        absolute=True,
        corpus_digest=digest,
        labels_digest=digest,
        agent=agent | {"briefing_sha256": briefing},
        **fields,
    )
