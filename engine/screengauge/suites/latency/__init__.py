"""How long each call of an agent takes, and each phase within it: alone, warmed, and one call a value."""
