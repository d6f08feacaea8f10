"""``screengauge blame``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AsJson, Sessions


def blame(
    sessions: Sessions,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="The page. Default: SESSIONS/blame.html.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """What made the recorded sessions fail: perception, grounding, the plan, or something else?"""
    from screengauge.api import blame
    from screengauge.cli.console import say, show, show_json
    from screengauge.reports.terminal.blame import blame_result

    page = out or (sessions.parent if sessions.is_file() else sessions) / "blame.html"
    result = blame.blame(sessions, page)
    if as_json:
        show_json(result)
    else:
        show(blame_result(result))
    say(f"Wrote {page}, which shows each failure's evidence.")
