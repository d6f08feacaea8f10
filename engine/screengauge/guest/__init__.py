"""What runs in an agent's own interpreter, the guest. ``agents/guest_host.py`` is the engine's side.

The guest has Python 3.10 or later, numpy, and nothing else. It imports the protocol from this package's own
files, through ``overlay/``. ``pyproject.toml`` lists those files, which must keep to what the guest has.
"""
