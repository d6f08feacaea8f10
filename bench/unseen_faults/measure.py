"""Measure how often `screengauge blame` names the planted cause, on faults written blind to its rules.

python bench/unseen_faults/measure.py [--out DIR] [--alone] [--no-blame]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from unseen_episodes import SCRIPTS, TRIALS
from unseen_rig import SCREEN_VARIABLE
from unseen_steps import Fault

HERE = Path(__file__).resolve().parent
GRADES = ("right", "wrong", "unknown")


def screengauge(*arguments: str | Path) -> Any:
    """Run a command of screengauge, and return its JSON."""
    command = [sys.executable, "-m", "screengauge", *map(str, arguments), "--json"]
    finished = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if finished.returncode:
        raise SystemExit(f"screengauge {arguments[0]} exited with {finished.returncode}.")
    return json.loads(finished.stdout)


def play(run: Path, scratch: Path) -> None:
    """Play the episodes that the run folder does not yet hold."""
    os.environ[SCREEN_VARIABLE] = str(scratch / "screen.json")
    options = ["--trials", str(TRIALS), "--workers", "1", "--resume"]
    screengauge("run", "tasks", HERE / "tasks.toml", "--agent", HERE / "agent.toml", "--out", run, *options)


def check_outcomes(run: Path, clean: Iterable[str], faulty: Iterable[str]) -> None:
    """Exit unless each clean episode succeeded, each faulty one failed, and the agent ended them all."""
    problems = []
    for name, verdict in (dict.fromkeys(clean, "success") | dict.fromkeys(faulty, "failure")).items():
        outcome = json.loads((run / "episodes" / name / "outcome.json").read_text(encoding="utf-8"))
        if (outcome["verdict"], outcome["ended"]) != (verdict, "done"):
            problems.append(f"{name}: expected a {verdict} that ended as done, found {outcome}")
    if problems:
        raise SystemExit("\n".join(["The set did not play as planted, so nothing is measured.", *problems]))


def blame(run: Path, episodes: Iterable[str] | None, scratch: Path) -> list[dict[str, Any]]:
    """Return the failures that blame finds in the run, or in a copy of the given episodes alone."""
    folder = run
    if episodes is not None:
        folder = scratch / "alone"
        for name in episodes:
            shutil.copytree(run / "episodes" / name, folder / name)
    return list(screengauge("blame", folder, "--out", scratch / "blame.html")["failures"])


def grade(planted: str, causes: Iterable[str]) -> str:
    """Return `right` if the planted cause is the only one named, `unknown` if none is, and else `wrong`."""
    named = set(causes) - {"unknown"}
    if not named:
        return "unknown"
    return "right" if named == {planted} else "wrong"


def print_scores(faults: Mapping[str, Fault], failures: list[dict[str, Any]]) -> None:
    """Print the grades of each cause and of all, and then each miss."""
    counts: dict[str, Counter[str]] = {
        cause: Counter() for cause in sorted({f.cause for f in faults.values()})
    }
    misses = []
    for name, fault in faults.items():
        found = [failure for failure in failures if failure["session"] == name]
        result = grade(fault.cause, (failure["cause"] for failure in found))
        counts[fault.cause][result] += 1
        if result != "right":
            said = "; ".join(f"{f['cause']} at tick {f['tick']}: {f['evidence']}" for f in found) or "nothing"
            misses.append(f"{result:8}{name}: planted {fault.cause} ({fault.mechanism}). Blame said {said}")
    counts["all"] = sum(counts.values(), Counter[str]())
    print(f"{'cause':12}{'planted':>8}" + "".join(f"{name:>14}" for name in GRADES))
    for cause, count in counts.items():
        cells = (f"{count[name]} ({count[name] / count.total():.1%})" for name in GRADES)
        print(f"{cause:12}{count.total():8}" + "".join(f"{cell:>14}" for cell in cells))
    for miss in misses:
        print(miss)
    for name in sorted({failure["session"] for failure in failures} - faults.keys()):
        print(f"Blamed, though it has no fault: {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the run here, and reuse it")
    parser.add_argument("--alone", action="store_true", help="hide the successful episodes from blame")
    parser.add_argument("--no-blame", action="store_true", help="only check that the set plays as planted")
    options = parser.parse_args()
    clean = [f"{script.task}.0" for script in SCRIPTS]
    faults = {
        f"{script.task}.{trial}": fault for script in SCRIPTS for trial, fault in enumerate(script.faults, 1)
    }
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        run = options.out or scratch / "run"
        play(run, scratch)
        check_outcomes(run, clean, faults)
        print(f"{len(clean)} clean episodes succeeded, and {len(faults)} with a fault failed.")
        if not options.no_blame:
            print_scores(faults, blame(run, faults if options.alone else None, scratch))


if __name__ == "__main__":
    main()
