"""The Python API. The commands are thin wrappers round it."""
