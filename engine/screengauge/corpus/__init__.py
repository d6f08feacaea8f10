"""Labelled frames: their format, and loading them."""
