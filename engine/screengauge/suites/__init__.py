"""Suites turn inputs into rows."""
