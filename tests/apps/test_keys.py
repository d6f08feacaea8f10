"""Keys as people and models write them."""

import pytest

from screengauge.apps.keys import split_keys


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Ctrl + S", ["Ctrl", "s"]),
        ("ctrl+shift+S", ["ctrl", "shift", "S"]),
        ("S", ["S"]),
        (" ", [" "]),
        ("+", ["+"]),
        ("ctrl++", ["ctrl", "+"]),
        ("alt+F4", ["alt", "F4"]),
    ],
)
def test_a_capital_after_a_modifier_is_no_shift(text, keys):
    assert split_keys(text) == keys
