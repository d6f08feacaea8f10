"""Count how blame judges 40 faults that are planted in the nursery. This is a development set.

Six tasks in a small web app get eight trials each: eight faults of each of five kinds, and eight
clean episodes.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from nursery.episodes import FAULTS

BENCH = Path(__file__).parent
TRIALS = 8
CAUSES = {
    "no mark": "perception",
    "misread": "perception",
    "wrong hit": "grounding",
    "lost input": "execution",
    "plan": "plan",
}


def screengauge(*arguments: str | Path) -> Any:
    """Run a command, and give its JSON."""
    command = [sys.executable, "-m", "screengauge", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def seeds_of(run: Path) -> dict[str, int]:
    """Give each episode's seed. Exits unless those with a fault failed, and the others succeeded."""
    seeds = {}
    for episode in sorted((run / "episodes").iterdir()):
        seed = json.loads((episode / "session.jsonl").read_bytes().splitlines()[0])["seed"]
        outcome = json.loads((episode / "outcome.json").read_bytes())
        if outcome["verdict"] != ("failure" if seed in FAULTS else "success"):
            sys.exit(f"{episode.name} did not go as planted: {outcome}")
        seeds[episode.name] = seed
    return seeds


def count(seeds: dict[str, int], failures: list[dict[str, Any]]) -> None:
    """Print each episode that was not blamed rightly, and the counts by kind of fault."""
    counts: Counter[tuple[str, str]] = Counter()
    for name, seed in seeds.items():
        found = [failure for failure in failures if Path(failure["session"]).name == name]
        causes = {failure["cause"] for failure in found} - {"unknown"}
        if seed not in FAULTS:
            counts["clean", "wrong" if found else "right"] += 1
            continue
        fault = FAULTS[seed]
        grade = "unknown" if not causes else "right" if causes == {CAUSES[fault.kind]} else "wrong"
        counts[fault.kind, grade] += 1
        counts["all faults", grade] += 1
        if grade != "right":
            answers = [f"{each['cause']} at {each['tick']}: {each['evidence']}" for each in found]
            print(f"{grade}: {name}, {fault.kind} at {fault.at} ({fault.instead or fault.loss}): {answers}")
    print(f"{'':12}{'right':>8}{'wrong':>8}{'unknown':>8}")
    for kind in [*CAUSES, "all faults", "clean"]:
        print(f"{kind:12}" + "".join(f"{counts[kind, grade]:8}" for grade in ("right", "wrong", "unknown")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="Keep the run here, or blame again the run that is here.")
    out = parser.parse_args().out
    with tempfile.TemporaryDirectory() as scratch:
        run = out or Path(scratch, "run")
        if not (run / "episodes").exists():
            tasks, agent = BENCH / "nursery_tasks.toml", BENCH / "nursery.toml"
            screengauge("run", "tasks", tasks, "--agent", agent, "--out", run, "--trials", str(TRIALS))
        seeds = seeds_of(run)
        blamed = screengauge("blame", run)
        (run.parent / f"{run.name}-blame.json").write_text(json.dumps(blamed, indent=1), encoding="utf-8")
        count(seeds, blamed["failures"])


if __name__ == "__main__":
    main()
