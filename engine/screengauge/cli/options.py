"""Options that several verbs share."""

from pathlib import Path
from typing import Annotated

import typer

AgentFile = Annotated[
    Path | None, typer.Option("--agent", metavar="FILE", help="An agent file. Default: the reference agent.")
]
Workers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Worker processes. Default: one for each usable core.")
]
Paths = Annotated[str, typer.Option(metavar="LIST", help="Grounding paths, with commas between them.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]

ALL_PATHS = "direct,marks,refine"
