"""What every run has round it: a checked corpus, and somewhere to show progress."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib import resources
from pathlib import Path

from screengauge.agents.base import Notify
from screengauge.api.held_out import is_held_out
from screengauge.corpus.loading import Corpus, load_corpus
from screengauge.errors import UsageError
from screengauge.store import NO_STORE, Store

Progress = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]


def no_progress(activity: str) -> AbstractContextManager[Callable[[int, int], None]]:
    return nullcontext(lambda done, total: None)


def quietly(message: str) -> None:
    pass


def demo_corpus() -> Path:
    return Path(str(resources.files("screengauge_demo") / "frames.jsonl"))


def checked_corpus(
    location: str | Path,
    say: Notify,
    progress: Progress,
    split: str | None = None,
    final: bool = False,
    store: Store = NO_STORE,
) -> Corpus:
    from screengauge.execution.capacity import usable_cores

    if is_held_out(location) and not final:
        raise UsageError(
            f"{location} is held out, and is only for grounding, perception and score, with --final"
        )
    with progress("Checking images") as advance:
        corpus = load_corpus(Path(location), usable_cores(), advance, split, store)
    corpus.labels.mention_clipping(say)
    return corpus
