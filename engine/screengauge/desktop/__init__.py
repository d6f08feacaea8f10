"""A real display: a private X server, its windows, input to it, and an observer of that input."""
