"""What the benchmarks share: the corpus that they measure on, and how they give a verdict."""

import argparse
import sys
from pathlib import Path

from screengauge.corpus.loading import Corpus, load_corpus

STARTER_CORPUS = Path(__file__).parents[1] / "corpus" / "grounding"
REFERENCE = Path(__file__).parents[1] / "ci" / "reference.toml"
VALIDATION_GAME = "widelands"


def corpus_argument(description: str | None) -> Corpus:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", nargs="?", type=Path, default=STARTER_CORPUS)
    return load_corpus(parser.parse_args().corpus)


def conclude(targets: dict[str, bool]) -> None:
    for target, met in targets.items():
        print(f"{'met   ' if met else 'MISSED'} {target}")
    sys.exit(0 if all(targets.values()) else 1)
