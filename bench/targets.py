"""What the benchmarks share: the corpus that they measure on, and how they give a verdict."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from screengauge.corpus.loading import Corpus, load_corpus

STARTER_CORPUS = Path(__file__).parents[1] / "corpus" / "grounding"
REFERENCE = Path(__file__).parents[1] / "ci" / "reference.toml"
VALIDATION_GAME = "widelands"


def corpus_argument(description: str | None) -> Corpus:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", nargs="?", type=Path, default=STARTER_CORPUS)
    return load_corpus(parser.parse_args().corpus)


@contextmanager
def inputs_folder(description: str | None) -> Iterator[Path]:
    """Give the folder in which the command line says to keep inputs, or else a temporary one."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("inputs", nargs="?", type=Path, help="Keep the inputs here, and use them again.")
    with TemporaryDirectory() as scratch:
        yield (parser.parse_args().inputs or Path(scratch)).absolute()


def made_once(folder: Path, make: Callable[[Path], object]) -> Path:
    """Have ``make`` fill a new folder, unless it has done so before."""
    if not (folder / ".made").exists():
        folder.mkdir(parents=True, exist_ok=True)
        make(folder)
        (folder / ".made").touch()
    return folder


def conclude(targets: dict[str, bool]) -> None:
    for target, met in targets.items():
        print(f"{'met   ' if met else 'MISSED'} {target}")
    sys.exit(0 if all(targets.values()) else 1)
