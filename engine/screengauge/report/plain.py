"""Users' and models' text, made safe for a terminal."""

from rich.text import Text


def plain(text: str, style: str = "") -> Text:
    """Never read as markup, and with escape codes and other control characters spelled out."""
    return Text("".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text), style)
