"""Blame recordings' failures. No agent is called."""

from pathlib import Path

from screengauge.errors import UsageError
from screengauge.sessions.reading import read_recordings
from screengauge.stats.blame import Blame, blame_of


def blame(sessions: str | Path, page: str | Path | None = None) -> Blame:
    """As ``screengauge blame``. ``page`` is an HTML file to write."""
    if page is not None and Path(page).suffix.lower() != ".html":
        raise UsageError(f"--out: expected a name ending in .html, found {Path(page).name!r}")
    _, recordings = read_recordings(Path(sessions))
    result = blame_of(recordings)
    if page is not None:
        from screengauge.report.page.sessions import blame_page

        text = blame_page(result, recordings)
        Path(page).parent.mkdir(parents=True, exist_ok=True)
        Path(page).write_bytes(text.encode())
    return result
