"""Run the scenario suite, and prove its checks."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec

from screengauge.errors import UsageError
from screengauge.godot.editor import Engine, find_engine, project_folder
from screengauge.options import Location, Notify, Progress, quietly, words_of
from screengauge.protocol import Declaration
from screengauge.redaction import remember_secrets, without_secrets
from screengauge.runs.checks import check_rows, checks_header
from screengauge.runs.folder import Run
from screengauge.runs.header import Header
from screengauge.runs.writer import Attachment, Finished, Measurement, RunWriter
from screengauge.suites.scenarios import proof, sandbox, verdicts
from screengauge.suites.scenarios import trials as stored
from screengauge.suites.scenarios.ledger import ledger_row
from screengauge.suites.scenarios.options import ScenariosOptions
from screengauge.suites.scenarios.scenario import BRIEFING, Scenario, read_scenarios
from screengauge.suites.scenarios.trial import run_trial, sample_project
from screengauge.text_file import text_of


def measure(options: ScenariosOptions, run: RunWriter) -> Measurement:
    given = None if options.worker is None else words_of("--worker", options.worker)
    # The worker starts in the project, so a file that it names from here needs its whole path.
    command = given and [str(Path(w).absolute()) if _is_file_here(w, i) else w for i, w in enumerate(given)]
    location, trials, deadline = Path(options.folder or _shipped()), options.trials, options.deadline
    scenarios, engine = read_scenarios(location), find_engine(options.godot)
    ledger = ledger_row(location, {each.name: [check.name for check in each.checks] for each in scenarios})
    with _project(options.project, options.say) as (root, tell), options.progress("Scenarios") as advance:
        if options.project and run.folder.resolve().is_relative_to(root):
            raise UsageError(
                f"--out: {options.out} is inside the project, where nothing may change; put it elsewhere"
            )
        remember_secrets(given)
        agent = {"worker": given and without_secrets(given), "deadline_s": deadline}
        yield _header("scenarios", verdicts.PATHS, location, scenarios, engine, agent, trials)
        yield Attachment(stored.FILE, b"[]")
        (logs := run.folder.absolute() / "transcripts").mkdir(exist_ok=True)
        done: list[stored.Trial] = []
        for scenario in scenarios:
            for number in range(1, trials + 1):
                log = logs / f"{scenario.name}-{number}.txt"
                done.append(run_trial(scenario, number, engine, root, command, deadline, log, tell))
                yield Attachment(stored.FILE, msgspec.json.encode(done))
                advance(len(done), len(scenarios) * trials)
    yield Finished(verdicts.rows_of(done, scenarios, ledger))


def prove(
    folder: Location | None,
    project: Location | None,
    godot: Location | None,
    deadline: float,
    say: Notify,
    progress: Progress,
) -> Run:
    """Test the scenarios' own checks, with one row for each test."""
    location = Path(folder or _shipped())
    scenarios, engine, rows = read_scenarios(location), find_engine(godot), list[dict[str, object]]()
    with _project(project, say) as (root, tell), progress("Proving scenarios") as advance:
        for done, scenario in enumerate(scenarios, 1):
            for target, outcome, reply in proof.prove(scenario, engine, root, deadline, tell):
                rows.append(
                    {"path": f"{scenario.name}:", "target": target, "outcome": outcome, "reply": reply}
                )
            advance(done, len(scenarios))
    paths = tuple(f"{scenario.name}:" for scenario in scenarios)
    return Run(_header("proof", paths, location, scenarios, engine, {"worker": None}), check_rows(rows))


@contextmanager
def _project(given: str | Path | None, say: Notify) -> Iterator[tuple[Path, Notify]]:
    """Open the project. Also give where to say what happens to it, which is nowhere for a copy of ours."""
    if sys.platform != "linux":
        raise UsageError("scenarios need Linux, where all that a worker starts can be found and ended")
    with nullcontext(project_folder(given)) if given else sample_project(_shipped() / "project") as root:
        sandbox.require_free(root)
        yield root, say if given else quietly


def _is_file_here(word: str, place: int) -> bool:
    """Say whether a word of a command names a file from here. A program with no slash is on the PATH."""
    return os.path.isfile(word) and (place > 0 or "/" in word or not shutil.which(word))  # noqa: PTH113


def _shipped() -> Path:
    return Path(str(resources.files("screengauge_demo") / "scenarios"))


def _header(
    suite: str,
    paths: tuple[str, ...],
    location: Path,
    scenarios: list[Scenario],
    engine: Engine,
    agent: dict[str, Any],
    trials: int = 1,
) -> Header:
    inputs, declared = (
        "".join(each.digest for each in scenarios).encode(),
        Declaration({"godot": engine.version}),
    )
    agent = agent | {"briefing_sha256": hashlib.sha256(text_of(BRIEFING).encode()).hexdigest()}
    return checks_header(suite, paths, inputs, declared, location, agent=agent, trials=trials)
