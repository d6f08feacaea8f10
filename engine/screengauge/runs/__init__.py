"""Run folders: the header, the rows, and resuming."""
