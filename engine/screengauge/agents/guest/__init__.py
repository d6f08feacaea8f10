"""A Python agent in its own interpreter, the guest. ``host`` is the engine's side, and ``server`` its own.

The guest has Python 3.10 or later, numpy, and nothing else. It imports the protocol from this package's own
files, through ``overlay/``. ``pyproject.toml`` lists those files, which must keep to what the guest has.
"""
