"""Every command over a corpus or its runs, and the Python API, at the shipped size and at ten times that.

The larger inputs are copies, each shifted by some pixels so that no cache knows it. Both sizes are JPEG.
"""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from screengauge.images import StoredFrame
from targets import REFERENCE, STARTER_CORPUS, conclude
from timing import COMMAND, Timed, timed

TIMES = 10
SESSIONS = STARTER_CORPUS.with_name("sessions")
_SHIFT = 37
_LEEWAY = 1.1
"""For the machine's own changes of speed."""

Case = tuple[str, list[object]]


def write_copies(folder: Path, copies: int) -> None:
    frames = [json.loads(line) for line in (STARTER_CORPUS / "frames.jsonl").read_text("utf-8").splitlines()]
    (corpus := folder / "corpus").mkdir(parents=True)
    with ThreadPoolExecutor(2) as threads:
        lines = [line for each in threads.map(partial(_copies_of, corpus, copies), frames) for line in each]
    points = ({"target": target["id"], "point": [9, 9]} for line in lines for target in line["targets"])
    for file, records in ((corpus / "frames.jsonl", lines), (folder / "points.jsonl", points)):
        file.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    for copy in range(copies):
        shutil.copytree(SESSIONS, folder / "sessions" / str(copy))


def _copies_of(corpus: Path, copies: int, frame: dict[str, Any]) -> list[dict[str, Any]]:
    """The labels stay where they were, so most answers miss. That costs no less time."""
    pixels, lines = StoredFrame(STARTER_CORPUS / frame["image"]).pixels[..., ::-1], []
    for copy in range(copies):
        name = f"{frame['id']}-{copy}"
        cv2.imwrite(str(corpus / f"{name}.jpg"), np.roll(pixels, copy * _SHIFT, axis=0))
        targets = [target | {"id": f"{target['id']}-{copy}"} for target in frame["targets"]]
        fresh = {
            "id": name,
            "image": f"{name}.jpg",
            "session": f"{frame['session']}-{copy}",
            "targets": targets,
        }
        lines.append({key: value for key, value in frame.items() if key != "duplicate_of"} | fresh)
    return lines


def cases(at: Path, slow: bool) -> Iterator[Case]:
    """Those with no name only prepare for the next."""
    corpus, run, agent = at / "corpus", at / "run", ["--agent", REFERENCE]
    grounding = [COMMAND, "run", "grounding", corpus, *agent]

    def api(call: str) -> list[object]:
        return [sys.executable, "-c", f"import sys, screengauge; screengauge.{call}"]

    yield "run grounding", [*grounding, "--out", run]
    yield "run grounding, unchanged", [*grounding, "--out", at / "again"]
    yield "run_grounding(), unchanged", [*api("run_grounding(*sys.argv[1:])"), corpus, REFERENCE]
    yield "run grounding --shard 1/2, cached calls", [*grounding, "--shard", "1/2", "--out", at / "shards/1"]
    yield "", [*grounding, "--shard", "2/2", "--out", at / "shards/2"]
    yield "merge", [COMMAND, "merge", at / "shards", "--out", at / "merged"]
    yield "run perception, cached calls", [COMMAND, "run", "perception", corpus, *agent, "--out", at / "seen"]
    yield "score", [COMMAND, "score", corpus, at / "points.jsonl", "--out", at / "scored"]
    yield "score()", [*api("score(*sys.argv[1:])"), corpus, at / "points.jsonl"]
    yield "open_result()", [*api("open_result(sys.argv[1]).rates"), run]
    yield "baseline", [COMMAND, "baseline", run, "--out", at / "baseline.json"]
    yield "compare", [COMMAND, "compare", run, at / "merged"]
    yield "gate", [COMMAND, "gate", run, "--baseline", at / "baseline.json"]
    yield "report", [COMMAND, "report", run]
    yield "corpus check", [COMMAND, "corpus", "check", corpus]
    yield "corpus export", [COMMAND, "corpus", "export", "screenspot-pro", corpus, "--out", at / "exported"]
    yield (
        "corpus import",
        [COMMAND, "corpus", "import", "screenspot-pro", at / "exported", "--out", at / "imported"],
    )
    yield "corpus split", [COMMAND, "corpus", "split", corpus, "--replace"]
    replay = [COMMAND, "run", "replay", at / "sessions", *agent, "--out", at / "replayed"]
    yield "run replay --recorded-observations", [*replay, "--recorded-observations"]
    yield "report, of the replay", [COMMAND, "report", at / "replayed"]
    yield "blame", [COMMAND, "blame", at / "sessions"]
    yield "rerecord", [COMMAND, "rerecord", at / "sessions", *agent]
    few = ["--calls", "perceive", "--processes", 2, "--values", 5]
    yield "run latency, 10 calls", [COMMAND, "run", "latency", corpus, *agent, *few, "--out", at / "latency"]
    yield "quantise", [COMMAND, "quantise", corpus, *agent, "--on", "flare-a-0", "--out", at / "int8"]
    if slow:
        yield "profile", [COMMAND, "profile", corpus, *agent, "--out", at / "profile"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="Leave out profile, which takes ten minutes.")
    slow, targets = not parser.parse_args().quick, {}
    with TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        write_copies(small, 1)
        write_copies(large, TIMES)

        def measured(at: Path, command: list[object]) -> Timed:
            return timed(command, os.environ | {"SCREENGAUGE_CACHE": str(at / "cache")})

        print(f"{'':42}{'s':>7}{'10x, s':>8}{'MB':>6}{'10x, MB':>9}  the parent alone")
        for (name, first), (_, second) in zip(cases(small, slow), cases(large, slow), strict=True):
            one, ten = measured(small, first), measured(large, second)
            if not name:
                continue
            print(
                f"{name:42}{one.wall_s:7.1f}{ten.wall_s:8.1f}{one.peak_mb:6.0f}{ten.peak_mb:9.0f}"
                f"{one.own_mb:8.0f}{ten.own_mb:6.0f}",
                flush=True,
            )
            linear = ten.wall_s <= _LEEWAY * TIMES * one.wall_s and ten.peak_mb <= TIMES * one.peak_mb
            targets[f"{name} grows no faster than its input"] = linear
            if name == "run grounding":
                targets["a run's peak memory does not grow"] = ten.peak_mb <= _LEEWAY * one.peak_mb
    conclude(targets)


if __name__ == "__main__":
    main()
