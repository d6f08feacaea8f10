"""Train the reference agent's two models on one CPU core, and write them into the package."""

import argparse
from pathlib import Path
from random import Random

import cv2
import torch

from training.art import fetch
from training.labelled import tuning_screens
from training.marker import train_marker
from training.reader import train_reader

_ROOT = Path(__file__).parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument(
        "corpus", nargs="*", type=Path, help="harvests of tuning apps, to add to the tuning games"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["marker", "reader"])
    parser.add_argument("--marker-steps", type=int, default=30_000)
    parser.add_argument("--reader-steps", type=int, default=9_000)
    parser.add_argument(
        "--work", type=Path, default=_ROOT / "runs/training", help="for fonts, icons and checkpoints"
    )
    parser.add_argument("--out", type=Path, default=_ROOT / "engine/screengauge_reference/models")
    given = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    fetch(given.work / "art")
    given.out.mkdir(parents=True, exist_ok=True)
    screens = [
        each for corpus in (_ROOT / "corpus/grounding", *given.corpus) for each in tuning_screens(corpus)
    ]
    for name, train, steps in (
        ("marker", train_marker, given.marker_steps),
        ("reader", train_reader, given.reader_steps),
    ):
        if given.only in (None, name):
            torch.manual_seed(given.seed)
            train(given.work, screens, Random(given.seed), steps, given.out / f"{name}.onnx")


if __name__ == "__main__":
    main()
