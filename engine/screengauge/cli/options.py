"""The options that commands with no function in the Python API share."""

from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from screengauge import options


def _as_option(shared: Any, name: str) -> Any:
    declared: options.Option = get_args(shared)[1]
    return typer.Option(name, metavar=declared.metavar, help=declared.help)


AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
AgentFile = Annotated[Path | None, _as_option(options.Agent, "--agent")]
Split = Annotated[str | None, _as_option(options.Split, "--split")]
Godot = Annotated[str | None, _as_option(options.Godot, "--godot")]
Corpus = Annotated[Path, typer.Argument(metavar=options.CORPUS.metavar, help=options.CORPUS.help)]
CorpusOut = Annotated[Path, typer.Option(metavar="CORPUS", help="A corpus to add to, or a new folder.")]
