"""Our whole perception beside RapidOCR's text alone, as whole commands, on screens that were not tuned on.

Ours is ``screengauge run perception`` with no cache, and default settings unless ``--agent`` is given. The
peer has a single-threaded process on each core, which is its best use of them. Both decode every frame, and
both are scored by one rule.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import msgspec
import polars as pl

from screengauge import open_result
from screengauge.corpus.loading import CorpusFrame, load_corpus
from screengauge.corpus.text_matching import readings
from screengauge.geometry import FrameBox
from screengauge.protocol import TextLine
from screengauge.suites.held_out import is_held_out
from targets import STARTER_CORPUS, conclude
from timing import Timed, screengauge, timed

OPENVINO = "openvino==2026.5.1"
PEERS = ("RapidOCR", "OpenVINO")
SIZES = {"720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
LEAST_RATIOS: dict[int, dict[str, float]] = {
    24: {"RapidOCR": 4, "OpenVINO": 2.5},
    200: {"RapidOCR": 8, "OpenVINO": 4},
}
SHORT, LEAST_LINES, LEAST_PROPOSED, LEAST_PRECISION = 3, 3000, 0.95, 0.6


class Source(NamedTuple):
    """A corpus, or the validation split of one that was tuned on."""

    folder: Path
    split: str | None

    def frames(self) -> list[CorpusFrame]:
        return list(load_corpus(self.folder, split=self.split).frames)


def peer(side: str, images: Sequence[Path]) -> Timed:
    return timed([sys.executable, Path(__file__).with_stem("peer_command"), side, *images])


def accuracy(sources: list[Source], agent: list[str], scratch: Path) -> dict[str, bool]:
    lines, harvested, targets = [], [], {}
    print("corpus            lines: ours  peer    of  short: ours  peer    of  controls proposed  precision")
    for i, source in enumerate(sources):
        options = agent + (["--split", source.split] if source.split else [])
        options += ["--final"] if is_held_out(source.folder) else []
        screengauge("run", "perception", source.folder, "--no-cache", "--out", scratch / str(i), *options)
        rows = open_result(scratch / str(i)).rows.with_columns(hit=pl.col("outcome") == "hit")
        lines.append(
            text := _beside_the_peer(rows, [frame for frame in source.frames() if frame.labels.texts])
        )
        proposed, precision = (rows.filter(path=path)["hit"].mean() for path in ("elements", "precision"))
        shares = "".join(
            f"{share:14.1%}" if isinstance(share, float) else " " * 14 for share in (proposed, precision)
        )
        print(
            f"{source.folder.name:22}{_counts(text)}{' ' * 8}{_counts(text.filter('short'))}{shares}",
            flush=True,
        )
        if any(frame.labels.attributes for frame in source.frames()):  # Only a harvest has every control.
            harvested.append(rows)
    for path, name, least in (
        ("elements", "proposed", LEAST_PROPOSED),
        ("precision", "precision", LEAST_PRECISION),
    ):
        if hits := [hit for rows in harvested for hit in rows.filter(path=path)["hit"]]:
            print(f"all apps' controls, {name}: {sum(hits)} of {len(hits)}, {sum(hits) / len(hits):.1%}")
            targets[f"apps' controls: {name} at least {least:.0%}"] = sum(hits) >= least * len(hits)
    every = pl.concat(lines)
    print(f"{'all':22}{_counts(every)}{' ' * 8}{_counts(every.filter('short'))}")
    for name, part in (("all lines", every), (f"lines of up to {SHORT} characters", every.filter("short"))):
        targets[f"recall of {name} no lower than RapidOCR's"] = part["ours"].sum() >= part["peer"].sum()
    return targets | {f"at least {LEAST_LINES} lines": len(every) >= LEAST_LINES}


def _beside_the_peer(rows: pl.DataFrame, frames: list[CorpusFrame]) -> pl.DataFrame:
    """Say of each labelled line whether it is short, and whether each side read it."""
    ours, lines = dict(rows.select("target", "hit").iter_rows()), []
    found = json.loads(peer("RapidOCR", [frame.image for frame in frames]).output)
    for frame, theirs in zip(frames, found, strict=True):
        read = readings(frame.labels.texts, [TextLine(text, FrameBox(*box)) for text, box in theirs])
        for i, each in enumerate(read):
            lines.append((each.characters <= SHORT, ours[f"{frame.labels.id}#text-{i}"], not each.edits))
    return pl.DataFrame(lines, dict.fromkeys(("short", "ours", "peer"), pl.Boolean), orient="row")


def _counts(lines: pl.DataFrame) -> str:
    return f"{lines['ours'].sum():6}{lines['peer'].sum():6}{len(lines):6}"


def speed(
    frames: list[CorpusFrame], sizes: list[str], count: int, peers: list[str], agent: list[str], scratch: Path
) -> dict[str, bool]:
    targets = {}
    print("size   side      frames  wall s   CPU s  wall ratio  CPU ratio")
    for name in sizes:
        if not (part := [frame for frame in frames if frame.labels.size == SIZES[name]]):
            continue
        folder = scratch / name
        images = _repeated(part, count, folder)
        ours = screengauge("run", "perception", folder, "--no-cache", "--out", folder / "run", *agent)
        print(f"{name:7}{'ours':10}{count:6}{ours.wall_s:8.1f}{ours.cpu_s:8.1f}", flush=True)
        for side in peers:
            theirs, least = peer(side, images), LEAST_RATIOS[count][side]
            ratios = f"{theirs.wall_s / ours.wall_s:12.1f}{theirs.cpu_s / ours.cpu_s:11.1f}"
            print(f"{name:7}{side:10}{count:6}{theirs.wall_s:8.1f}{theirs.cpu_s:8.1f}{ratios}", flush=True)
            targets[f"{name}, {count} frames: {least}x {side}"] = theirs.wall_s >= least * ours.wall_s
    return targets


def _repeated(frames: list[CorpusFrame], count: int, folder: Path) -> list[Path]:
    """Write a corpus of ``count`` PNG frames, as many from each app or game. Repeats differ in one pixel."""
    folder.mkdir()
    rows, images, turns = [], [], []
    for game in (games := sorted({frame.labels.game for frame in frames})):
        own_frames = [frame for frame in frames if frame.labels.game == game]
        turns.append(cycle(own_frames[:: max(len(own_frames) * len(games) // count, 1)]))
    for i, frame in zip(range(count), map(next, cycle(turns)), strict=False):
        pixels = cv2.imread(str(frame.image))
        assert pixels is not None
        pixels[0, 0] = i
        images.append(folder / f"{i}.png")
        cv2.imwrite(str(images[-1]), pixels)
        own = [msgspec.structs.replace(target, id=f"{target.id}-{i}") for target in frame.labels.targets]
        rows.append(
            msgspec.structs.replace(
                frame.labels, id=str(i), image=f"{i}.png", targets=tuple(own), duplicate_of=None
            )
        )
    (folder / "frames.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))
    return images


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*", type=Path, help="to add to the validation game")
    parser.add_argument("--agent", help="an agent file, in place of the default settings")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument("--frames", type=int, choices=LEAST_RATIOS, default=24, help="for speed")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES), help="for speed")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="for speed")
    parser.add_argument("--final", action="store_true", help="allow a held-out corpus; accuracy logs its use")
    parser.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    agent = ["--agent", given.agent] if given.agent else []
    shipped = [Source(folder, "validation") for folder in (STARTER_CORPUS, STARTER_CORPUS.with_name("sizes"))]
    sources = shipped + [Source(folder, None) for folder in given.corpus]
    if not given.final and any(is_held_out(source.folder) for source in sources):
        parser.error("a held-out corpus is only for final figures, with --final")
    with TemporaryDirectory() as scratch:
        if not given.offline:
            # OpenVINO has telemetry. Its package for that is left out, and it gets no network.
            subprocess.run(
                ["uv", "pip", "install", "-q", "--no-deps", "--target", scratch, OPENVINO], check=True
            )
            command = ["unshare", "--map-root-user", "--net", sys.executable, *sys.argv, "--offline"]
            sys.exit(subprocess.run(command, env=os.environ | {"PYTHONPATH": scratch}).returncode)
        targets = {} if given.only == "speed" else accuracy(sources, agent, Path(scratch))
        if given.only != "accuracy":
            frames = [frame for source in sources for frame in source.frames()]
            targets |= speed(frames, given.sizes, given.frames, given.peers, agent, Path(scratch))
    conclude(targets)


if __name__ == "__main__":
    main()
