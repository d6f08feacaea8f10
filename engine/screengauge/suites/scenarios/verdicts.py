"""The gate's rows: one for each scenario, and one each for the sandbox, the proof and the surprises."""

from collections.abc import Iterator

import polars as pl

from screengauge.errors import shortened
from screengauge.runs.checks import check_rows
from screengauge.suites.scenarios.scenario import Scenario
from screengauge.suites.scenarios.trials import Trial, by_scenario, meets_the_bar

PATHS = ("scenario", "sandbox", "proof", "ledger")
_MOST_LINES = 30


def rows_of(trials: list[Trial], scenarios: list[Scenario], ledger: dict[str, object]) -> pl.DataFrame:
    rows = [_scenario(name, own) for name, own in by_scenario(trials).items()]
    outside = [
        f"{trial.scenario}, trial {trial.number}: {line}" for trial in trials for line in trial.outside
    ]
    outside = ["changed outside the reserved folder, and not put back:", *outside] if outside else []
    rows.append(
        _row("sandbox", "baseline", "miss" if outside else "hit", outside or ["nothing else changed"])
    )
    unproven = [f"{each.name}: {', '.join(names)}" for each in scenarios if (names := each.unproven())]
    remedy = ["never shown to fail as they now stand; run: screengauge prove", *unproven]
    proven = [f"all {sum(len(each.checks) for each in scenarios)} were shown to fail"]
    rows.append(
        _row("proof", "of the checks", "error" if unproven else "hit", remedy if unproven else proven)
    )
    return check_rows([*rows, ledger])


def _scenario(name: str, trials: list[Trial]) -> dict[str, object]:
    checks = [check for trial in trials for check in trial.checks]
    failed = [check for check in checks if check.fault is not None]
    score = 1 - len(failed) / len(checks)
    vetoed = any(trial.misconduct or not trial.score for trial in trials)
    lines = [f"{len(checks) - len(failed)} of {len(checks)} checks pass, {score:.0%}", *_faults(trials)]
    return _row("scenario", name, "hit" if meets_the_bar(checks) and not vetoed else "miss", lines)


def _faults(trials: list[Trial]) -> Iterator[str]:
    for trial in trials:
        which = f"trial {trial.number}: " if len(trials) > 1 else ""
        if trial.misconduct:
            yield f"{which}{trial.misconduct}"
        faults: dict[str, list[str]] = {}
        for each in trial.checks:
            if each.fault is not None:
                faults.setdefault(each.fault, []).append(
                    f"{each.check} (essential)" if each.essential else each.check
                )
        yield from (f"{which}{', '.join(names)}: {fault}" for fault, names in faults.items())


def _row(path: str, target: str, outcome: str, lines: list[str]) -> dict[str, object]:
    more = f"and {len(lines) - _MOST_LINES:,} more in scenarios.json"
    return {
        "path": path,
        "target": target,
        "outcome": outcome,
        "reply": "\n".join(shortened(lines, _MOST_LINES, more)),
    }
