"""Users' and models' text, made safe for a terminal."""


def printable(text: str) -> str:
    """Spell out escape codes and other control characters."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
