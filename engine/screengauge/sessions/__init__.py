"""Recordings of an agent at work: their format, the recorder, and their labels."""
