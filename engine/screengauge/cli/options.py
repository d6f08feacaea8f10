"""Options that several verbs share."""

from pathlib import Path
from typing import Annotated

import typer

AgentFile = Annotated[
    Path | None, typer.Option("--agent", metavar="FILE", help="An agent file. Default: the reference agent.")
]
Workers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Worker processes. Default: as the cores allow.")
]
Paths = Annotated[str, typer.Option(metavar="LIST", help="Grounding paths, with commas between them.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither use nor keep cached results.")]
Viable = Annotated[float, typer.Option(metavar="PERCENT", help="The hit rate that makes direct viable.")]
Edges = Annotated[
    str | None, typer.Option(metavar="RULE", help="half-open or inclusive. Default: the corpus's own.")
]
Split = Annotated[str | None, typer.Option(metavar="NAME", help="Only the frames of this split.")]
Final = Annotated[bool, typer.Option("--final", help="Use a held-out corpus, and add to its log.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
Baseline = Annotated[Path | None, typer.Option(metavar="RUN_OR_BASELINE", help="What to compare with.")]
Margin = Annotated[float, typer.Option(metavar="POINTS", help="The largest drop that may go unnoticed.")]
Corpus = Annotated[Path, typer.Argument(metavar="CORPUS", help="A folder with frames.jsonl and images.")]
CorpusOut = Annotated[Path, typer.Option(metavar="CORPUS", help="A corpus to add to, or a new folder.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="How long one call to the agent may take.")]
FreshOut = Annotated[
    Path, typer.Option(metavar="RUN", help="The run folder. A run of this kind in it is replaced.")
]
Replace = Annotated[
    bool, typer.Option("--replace", help="Start afresh in a folder that holds a run of this suite.")
]
AlwaysReplaced = Annotated[
    bool, typer.Option("--replace", help="Has no effect: this suite always starts afresh.")
]
OneWorker = Annotated[int, typer.Option("--workers", hidden=True)]
NeverCached = Annotated[bool, typer.Option("--no-cache", hidden=True)]
Against = Annotated[
    str | None,
    typer.Option(metavar="FILE_OR_COMMIT", help="Take turns with this agent file, or this commit."),
]
Commit = Annotated[
    str | None, typer.Option("--commit", metavar="COMMIT", help="Time the agent as it was at this commit.")
]
Build = Annotated[
    str | None, typer.Option(metavar="COMMAND", help="A shell command to run first in a commit's files.")
]
Executor = Annotated[
    str | None, typer.Option(metavar="COMMAND", help="Your input layer. Default: the reference executor.")
]
Godot = Annotated[
    str | None, typer.Option("--godot", metavar="BINARY", help="Default: $GODOT, or godot on the PATH.")
]
Sessions = Annotated[Path, typer.Argument(metavar="SESSIONS", help="A recording, or a folder of them.")]
Processes = Annotated[int, typer.Option(metavar="N", help="Fresh processes, one after another.")]

ALL_PATHS = "direct,marks,refine"
PROFILE_OUT = Path("runs/profile")
