"""Blame recordings' failures. No agent is called."""

from pathlib import Path

from screengauge.errors import UsageError
from screengauge.sessions.reading import read_recordings
from screengauge.stats.blame import Blame, blame_of


def blame(sessions: str | Path, page: str | Path | None = None) -> Blame:
    """As ``screengauge blame``. ``page`` is an HTML file to write."""
    if page is not None and Path(page).suffix.lower() != ".html":
        raise UsageError(f"--out: expected a name ending in .html, found {Path(page).name!r}")
    if page is not None and Path(page).is_file() and not _is_ours(Path(page)):
        raise UsageError(f"--out: {page} exists and is not a page of blame; give another name")
    _, recordings = read_recordings(Path(sessions))
    result = blame_of(recordings)
    if page is not None:
        from screengauge.reports.page.sessions import blame_page

        text = blame_page(result, recordings)
        Path(page).parent.mkdir(parents=True, exist_ok=True)
        Path(page).write_bytes(text.encode())
    return result


def _is_ours(page: Path) -> bool:
    with page.open("rb") as stream:
        head = stream.read(2000)
    return not head.strip() or "<title>Blame · screengauge</title>".encode() in head
