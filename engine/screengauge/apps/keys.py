"""Read keys that are pressed together, as people and models write them."""

import re


def split_keys(text: str) -> list[str]:
    """Split keys that are joined by +. The last may be + itself. As in a menu, ``Ctrl+S`` has no Shift."""
    *modifiers, last = (name.strip() or name for name in re.split(r"(?<=[^+])\+(?=.)", text))
    has_shift = any(name.lower().startswith("shift") for name in modifiers)
    return [*modifiers, last.lower() if modifiers and len(last) == 1 and not has_shift else last]
