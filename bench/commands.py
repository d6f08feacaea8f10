"""Whole commands, with no cache: --help, demo, and a grounding run on one worker and on two."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import polars as pl

from targets import conclude, corpus_argument
from timing import screengauge


def main() -> None:
    corpus = corpus_argument(__doc__)
    help_s = median(screengauge("--help").wall_s for _ in range(9))
    demo_s = median(screengauge("demo", "--no-cache").wall_s for _ in range(3))
    print(f"--help {help_s:.2f} s, demo {demo_s:.1f} s")
    peaks_mb, rows = [], []

    def run(workers: int) -> float:
        with TemporaryDirectory() as out:
            done = screengauge(
                "run", "grounding", corpus.folder, "--out", out, "--workers", workers, "--no-cache"
            )
            rows.append(pl.read_parquet(Path(out, "rows.parquet")))
        print(f"{workers} workers: {done.wall_s:.1f} s, {done.peak_mb:.0f} MB", flush=True)
        peaks_mb.append(done.peak_mb)
        return done.wall_s

    # In this order, a drift in the machine's speed cancels.
    first, second, third, fourth = map(run, (1, 2, 2, 1))
    one, two = fmean([first, fourth]), fmean([second, third])
    print(f"two workers give {one / two:.2f}x the throughput of one")
    with ThreadPoolExecutor(2) as together:
        apart = fmean(together.map(run, (1, 1)))
    print(
        f"two separate commands at once, which is all that this machine allows, give {2 * one / apart:.2f}x"
    )
    conclude(
        {
            "--help under 0.3 s": help_s < 0.3,
            "demo under 30 s": demo_s < 30,
            "two workers at least 1.8x one": one >= 1.8 * two,
            "identical rows": all(table.equals(rows[0]) for table in rows),
            "a worker under 700 MB": 0 < max(peaks_mb) < 700,
        }
    )


if __name__ == "__main__":
    main()
