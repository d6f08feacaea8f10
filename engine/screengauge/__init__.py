"""A benchmark engine for agents that act on a screen.

``__init__.pyi`` lists the public API. Each name is imported on first use, so that commands start quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
