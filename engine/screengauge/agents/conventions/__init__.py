"""Parsers for the points, boxes and marks in models' replies, and the coordinate conventions of each."""
