"""``screengauge score``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AsJson, Edges, Final, Replace, Split, Viable


def score(
    corpus: Annotated[Path, typer.Argument(metavar="CORPUS", help="A folder with frames.jsonl.")],
    predictions: Annotated[
        Path, typer.Argument(metavar="PREDICTIONS", help="A JSON Lines file, or a run folder to rescore.")
    ],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder to write.")],
    convention: Annotated[
        str | None, typer.Option(metavar="NAME", help="What the numbers in replies mean, such as qwen3-vl.")
    ] = None,
    max_pixels: Annotated[int | None, typer.Option(metavar="N", help="The resize rule's cap.")] = None,
    min_pixels: Annotated[int | None, typer.Option(metavar="N", help="The resize rule's floor.")] = None,
    max_edge: Annotated[int | None, typer.Option(metavar="N", help="The resize rule's longest edge.")] = None,
    edges: Edges = None,
    viable: Viable = 50,
    split: Split = None,
    final: Final = False,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Score predictions made elsewhere, with no model and no images."""
    from screengauge.api import suites
    from screengauge.cli.console import say, show_result

    result = suites.score(
        corpus,
        predictions,
        out,
        convention=convention,
        max_pixels=max_pixels,
        min_pixels=min_pixels,
        max_edge=max_edge,
        edges=edges,
        viable=viable,
        split=split,
        final=final,
        replace=replace,
        say=say,
    )
    show_result(result, as_json)
