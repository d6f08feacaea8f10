"""What the server of ``forked_workers`` imports. The reference agent is left out: a commit may replace it."""

import gc
import importlib

import numba

_MODULES = """cv2 httpcore2 PIL.GifImagePlugin PIL.PngImagePlugin PIL.WebPImagePlugin forked_workers
screengauge.execution.worker screengauge.execution.frame_worker screengauge.suites.replay.worker
screengauge.agents.python_agent screengauge.agents.command.agent
screengauge.agents.endpoint.settings screengauge.agents.endpoint.agent"""

for name in _MODULES.split():
    importlib.import_module(name)
numba.njit(lambda: 0)()  # It imports most of itself on first use.
gc.freeze()
