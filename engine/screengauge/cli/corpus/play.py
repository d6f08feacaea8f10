"""``screengauge corpus play``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import CorpusOut


def play(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE", help="Its name is the session's.")],
    out: CorpusOut,
    follow: Annotated[
        Path | None,
        typer.Option(metavar="FILE.png", help="Take steps as they are added, and show the screen here."),
    ] = None,
) -> None:
    """Play a game by script on a private display, and keep frames. A recipe runs programs: read it first."""
    from screengauge.cli.console import say
    from screengauge.collect import recipe_player

    recipe_player.play(recipe, out, follow, say)
