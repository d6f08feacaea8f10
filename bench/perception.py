"""Our whole perception against RapidOCR's text alone, at three sizes, on games that were not tuned on.

Each side has one single-threaded process for each core, which is also the peer's best use of them. Every
process reads every frame, already decoded. The sides take turns, and each figure is the median of the rounds.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from peer import Peer, reference_part
from screengauge.corpus.loading import CorpusFrame, load_corpus
from screengauge.corpus.text_matching import readings
from screengauge.execution.capacity import plan_workers, usable_cores
from screengauge.execution.pool import Pool
from screengauge.images import StoredFrame
from screengauge.protocol import Frame, TextLine
from screengauge_kernels.warmup import compile_kernels
from targets import STARTER_CORPUS, conclude

OPENVINO = "openvino==2026.5.1"
SIZES = {"720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
LEAST_RATIOS = {"RapidOCR": 3, "OpenVINO": 2}
SIDES, ROUNDS = ("ours", *LEAST_RATIOS), 3

Pass = tuple[float, float, int]
"""Seconds of wall time and of CPU time, and the lines read."""


class Reader:
    def __init__(self, side: str, lanes: int) -> None:
        self._read: Callable[[Frame], tuple[TextLine, ...]]
        if side == "ours":
            from screengauge_reference.perception import Perceiver

            part = reference_part()
            perceiver = Perceiver(part.chosen, part.perception)
            self._read = lambda frame: perceiver.perceive_afresh(frame).texts
        else:
            self._read = Peer(openvino=side == "OpenVINO").read

    def identity(self) -> bool:
        return True

    def handle(self, entries: list[CorpusFrame]) -> Iterator[Pass]:
        frames = [Frame(StoredFrame(entry.image).pixels) for entry in entries]
        self._read(frames[-1])
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        found = list(map(self._read, frames))
        wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
        each = zip(entries, found, strict=True)
        yield (
            wall_s,
            cpu_s,
            sum(not r.edits for entry, lines in each for r in readings(entry.labels.texts, lines)),
        )

    def close(self) -> None:
        pass


def measure(frames: list[CorpusFrame]) -> dict[str, bool]:
    cores, targets = usable_cores(), {}
    compile_kernels()
    with ExitStack() as stack:
        plan = plan_workers(cores, cores, 1, None)
        pools = {side: stack.enter_context(Pool(partial(Reader, side), plan, 3600, 600)) for side in SIDES}
        for pool in pools.values():
            pool.start()
            list(pool.run([frames[:2]] * 2 * cores))
        print("size   side      frames  wall s  CPU s  wall ratio  CPU ratio  lines read")
        for name, size in SIZES.items():
            if not (part := [frame for frame in frames if frame.labels.size == size]):
                continue
            passes: dict[str, list[Pass]] = {side: [] for side in SIDES}
            for turn in range(ROUNDS):
                for side in SIDES[turn:] + SIDES[:turn]:
                    walls, cpus, read = zip(
                        *(j.items[0] for jobs in pools[side].run([part] * cores) for j in jobs), strict=True
                    )
                    passes[side].append(
                        (max(walls) / cores / len(part), sum(cpus) / cores / len(part), read[0])
                    )
            figures = {side: [median(column) for column in zip(*passes[side], strict=True)] for side in SIDES}
            lines, (our_wall, our_cpu, our_read) = sum(len(f.labels.texts) for f in part), figures["ours"]
            for side, (wall, cpu, read) in figures.items():
                ratios = wall / our_wall, cpu / our_cpu
                print(
                    f"{name:7}{side:10}{len(part):6}{wall:8.3f}{cpu:7.3f}{ratios[0]:12.2f}{ratios[1]:11.2f}"
                    f"  {read:.0f} of {lines}",
                    flush=True,
                )
                if least := LEAST_RATIOS.get(side):
                    targets[f"{name}: {least}x {side}, in wall and CPU time"] = min(ratios) >= least
                    targets[f"{name}: text recall within 1 point of {side}"] = (
                        our_read >= read - lines / 100 and lines > 0
                    )
    return targets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "corpus", nargs="*", type=Path, default=[STARTER_CORPUS, STARTER_CORPUS.with_name("sizes")]
    )
    parser.add_argument("--split", default="validation", help='"" for every frame')
    parser.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.offline:
        conclude(
            measure([f for each in given.corpus for f in load_corpus(each, split=given.split or None).frames])
        )
    reference_part()  # Its downloads, while there is a network.
    with TemporaryDirectory() as site:
        # OpenVINO has telemetry. Its package for that is left out, and it gets no network.
        subprocess.run(["uv", "pip", "install", "-q", "--no-deps", "--target", site, OPENVINO], check=True)
        command = ["unshare", "--map-root-user", "--net", sys.executable, *sys.argv, "--offline"]
        sys.exit(subprocess.run(command, env=os.environ | {"PYTHONPATH": site}).returncode)


if __name__ == "__main__":
    import perception  # Workers find `Reader` by its module's name.

    perception.main()
