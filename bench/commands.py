"""Whole commands: --help, demo, and a grounding run on one worker and on two."""

import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl
import psutil

from targets import conclude, corpus_argument


def measure(*arguments: object) -> tuple[float, float]:
    """Wall seconds, and the largest peak resident MB of any worker, as Linux keeps it."""
    command = [str(shutil.which("screengauge", path=Path(sys.executable).parent)), *map(str, arguments)]
    peak_kib, started = 0, time.perf_counter()
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while True:
            with suppress(subprocess.TimeoutExpired):
                _, errors = process.communicate(timeout=0.5)
                break
            with suppress(psutil.Error, OSError, IndexError):
                for child in process.children():
                    status = Path(f"/proc/{child.pid}/status").read_text()
                    peak_kib = max(peak_kib, int(status.split("VmHWM:")[1].split()[0]))
        if process.returncode:
            sys.exit(errors.decode())
    return time.perf_counter() - started, peak_kib * 1024 / 1e6


def main() -> None:
    corpus = corpus_argument(__doc__)
    help_s = median(measure("--help")[0] for _ in range(9))
    demo_s = median(measure("demo")[0] for _ in range(3))
    print(f"--help {help_s:.2f} s, demo {demo_s:.1f} s")
    seconds, peak_mb, rows = {1: 0.0, 2: 0.0}, 0.0, []
    for workers in (1, 2, 2, 1):  # In this order, a drift in the machine's speed cancels.
        with TemporaryDirectory() as out:
            elapsed, peak = measure("run", "grounding", corpus.folder, "--out", out, "--workers", workers)
            rows.append(pl.read_parquet(Path(out, "rows.parquet")))
        print(
            f"{workers} workers: {elapsed:.1f} s, {len(corpus.frames) / elapsed:.2f} frames/s, {peak:.0f} MB"
        )
        seconds[workers] += elapsed
        peak_mb = max(peak_mb, peak)
    print(f"two workers give {seconds[1] / seconds[2]:.2f}x the throughput of one")
    conclude(
        {
            "--help under 0.3 s": help_s < 0.3,
            "demo under 30 s": demo_s < 30,
            "two workers at least 1.8x one": seconds[1] >= 1.8 * seconds[2],
            "identical rows": all(table.equals(rows[0]) for table in rows),
            "a worker under 700 MB": 0 < peak_mb < 700,
        }
    )


if __name__ == "__main__":
    main()
