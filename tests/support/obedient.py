"""An agent that does what its goal spells out, as JSON: one action, or one misdeed, for each tick."""

import json
import os
import sys
import time
from pathlib import Path

import psutil

from screengauge import Action, Decision, Usage


class Obedient:
    """With ``spoil`` it does nothing. It adds each goal to ``log``, and at "pause" waits for ``go``."""

    def __init__(self, spoil=False, log=None, go=None):
        self.spoil, self.log, self.go = spoil, log, go

    def begin(self, goal, seed):
        self.plan = [] if self.spoil else json.loads(goal)
        if self.log:
            with Path(self.log).open("a") as stream:
                stream.write(f"{goal}\n")

    def act(self, turn):
        assert not [name for name in sys.modules if name.startswith(("playwright", "screengauge.apps"))]
        usage = Usage(1000, 100)
        match self.plan[turn.tick] if turn.tick < len(self.plan) else None:
            case None:
                return Decision(done=True, usage=usage)
            case "raise":
                raise ValueError("lost")
            case "hang":
                time.sleep(600)
            case "pause":
                while not Path(self.go).exists():
                    Path(f"{self.go}.waiting").touch()
                    time.sleep(0.05)
            case "kill the browser":
                family = psutil.Process(os.getppid()).children(recursive=True)
                next(each for each in family if "chrom" in each.name()).kill()
            case dict(fields):
                return Decision([Action(**fields)], usage=usage)
        return Decision([Action("click", (5, 5))], usage=usage)
