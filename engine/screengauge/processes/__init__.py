"""Child processes: talking to one in JSON lines, and ending it with all that it started."""
