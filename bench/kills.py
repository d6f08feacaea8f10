"""Kill the parent or a worker at random moments, resume, and compare with an undisturbed run."""

import os
import random
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import polars as pl
import psutil

from screengauge.suites.inputs import demo_corpus
from targets import REFERENCE, conclude
from timing import COMMAND

_PATIENCE_S = 30


@dataclass(frozen=True)
class Target:
    command: list[object]
    folder: Path

    def started(self, out: Path, errors: int, cache: bool) -> psutil.Popen:
        arguments = [*self.command, "--out", out, "--workers", 2, "--resume", *["--no-cache"] * (not cache)]
        environment = os.environ | {"SCREENGAUGE_CACHE": f"{out}-cache"}
        return psutil.Popen(
            list(map(str, arguments)),
            cwd=self.folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )


@dataclass
class Tally:
    parents: int = 0
    workers: int = 0
    runs: int = 0
    unlike_runs: int = 0
    left_behind: int = 0
    tracebacks: int = 0


def survive_kills(target: Target, scratch: Path, kills: int, longest_s: float) -> Tally:
    """Each run is attacked until it finishes, and all until that many kills have been made."""
    rng, tally = random.Random(0), Tally()
    with TemporaryFile() as errors:
        if target.started(scratch / "calm", errors.fileno(), cache=False).wait():
            errors.seek(0)
            raise RuntimeError(errors.read().decode())
        expected = pl.read_parquet(scratch / "calm" / "rows.parquet")
        while tally.parents + tally.workers < kills:
            out, status = scratch / f"run {tally.runs}", None
            while status != 0:
                parent = target.started(out, errors.fileno(), cache=True)
                attacked = _attack(parent, rng, longest_s, tally, kills)
                # A frame whose worker is killed three times is an error, which the next command tries again.
                status = parent.wait() or attacked
                if status and not attacked:
                    raise RuntimeError(f"an undisturbed command ended with {status}")
            tally.runs += 1
            tally.unlike_runs += not pl.read_parquet(out / "rows.parquet").equals(expected)
        errors.seek(0)
        tally.tracebacks = errors.read().count(b"Traceback")
    return tally


def _attack(parent: psutil.Popen, rng: random.Random, longest_s: float, tally: Tally, kills: int) -> bool:
    """Whether anything was killed."""
    before = tally.parents + tally.workers
    while tally.parents + tally.workers < kills:
        with suppress(psutil.TimeoutExpired):
            parent.wait(rng.uniform(0, longest_s))
            break
        with suppress(psutil.Error):
            children = parent.children(recursive=True)
            workers = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
            if workers and tally.workers <= tally.parents:
                rng.choice(workers).kill()
                tally.workers += 1
                continue
            if tally.workers < tally.parents:  # It is a worker's turn, however long one takes to start.
                continue
            parent.kill()
            tally.parents += 1
            tally.left_behind += _still_running(children)
            break
    return tally.parents + tally.workers > before


def _still_running(processes: list[psutil.Process]) -> int:
    def runs(process: psutil.Process) -> bool:
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    deadline = time.monotonic() + _PATIENCE_S
    while (left := sum(map(runs, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return left


def main() -> None:
    with TemporaryDirectory() as scratch:
        target = Target([COMMAND, "run", "grounding", demo_corpus(), "--agent", REFERENCE], Path.cwd())
        tally = survive_kills(target, Path(scratch), kills=100, longest_s=3)
    print(tally)
    conclude(
        {
            "every run ends in the undisturbed rows": not tally.unlike_runs,
            "no process is left behind": not tally.left_behind,
            "no traceback": not tally.tracebacks,
        }
    )


if __name__ == "__main__":
    main()
