"""``screengauge corpus split``."""

from typing import Annotated

import typer

from screengauge.cli.options import Corpus


def split(
    corpus: Corpus,
    shares: Annotated[
        str, typer.Option(metavar="LIST", help="Names and shares, earliest first.")
    ] = "tuning=70,test=30",
    replace: Annotated[bool, typer.Option("--replace", help="Replace the splits that it has.")] = False,
) -> None:
    """Split by session and time. A run then takes --split NAME."""
    from screengauge.cli.console import progress, say
    from screengauge.corpus.splitting import SET_ASIDE, parse_shares, split_corpus
    from screengauge.suites.inputs import checked_corpus

    wanted, checked = parse_shares(shares), checked_corpus(corpus, say, progress)
    counts = split_corpus(checked.labels.file, wanted, checked.near_duplicate_groups(), replace)
    say("Frames: " + ", ".join(f"{name} {counts[name]:,}" for name in wanted))
    if counts[SET_ASIDE]:
        say(f"Set aside as {SET_ASIDE}, for nearly repeating an earlier split: {counts[SET_ASIDE]:,}")
