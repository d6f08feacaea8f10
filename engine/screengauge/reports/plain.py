"""Users' and models' text, made safe for a terminal."""

from rich.text import Text


def printable(text: str) -> str:
    """With escape codes and other control characters spelled out."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def plain(text: str, style: str = "") -> Text:
    """Never read as markup."""
    return Text(printable(text), style)
