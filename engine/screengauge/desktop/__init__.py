"""A real display: a private X server, its monitors, and real clicks on a real toolkit's window."""
