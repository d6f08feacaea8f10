"""Rates, intervals and decisions, from rows alone."""
