"""A benchmark engine for agents that act on a screen."""
