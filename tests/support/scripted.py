"""An agent whose descriptions tell it what to do, and a corpus for it. Workers import this."""

import os
import time
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from harness import write_labels
from screengauge.geometry import FrameBox, FramePoint
from screengauge.protocol import Answer, Choice, Declaration, Mark, Perception

MARKED, UNMARKED = [10, 10, 30, 30], [60, 60, 80, 80]
MARKS = (
    Mark(1, FrameBox(10, 10, 30, 30), FramePoint(20, 20), "button"),
    # Its box covers UNMARKED, but its click point does not.
    Mark(2, FrameBox(0, 40, 100, 100), FramePoint(50, 50), "row"),
)
BLINDING_GREY = 13


class Scripted:
    """A description is a verb and its arguments, such as "point 20 20" or "mark 1"."""

    def __init__(self, log, name="scripted", lacks=()):
        self.log, self.name = Path(log), name
        if name == "unbuildable":
            raise RuntimeError("no such weights")
        for method in lacks:
            setattr(self, method, None)
        self._note("build")

    def declare(self):
        version = str(os.getpid()) if self.name == "unlike" else "1"
        return Declaration({"script": version}, "none", "exact")

    def perceive(self, frame):
        self._note("perceive")
        if frame.pixels[0, 0, 0] == BLINDING_GREY:
            raise ValueError("blinded")
        return Perception(MARKS)

    def direct(self, frame, description):
        self._note("direct")
        verb, *numbers = self._obey(description)
        return Answer(FramePoint(*map(float, numbers)) if verb == "point" else None, description)

    def marks(self, frame, perception, description):
        verb, *numbers = self._obey(description)
        return Choice(int(numbers[0]) if verb == "mark" else None, description)

    def refine(self, frame, description):
        offered = (FramePoint(70, 70),) if description == "offer" else ()
        return Answer(self.direct(frame, description).point, description, offered)

    def calls(self, name):
        return calls(self.log, name)

    def _note(self, name):
        with self.log.open("a") as log:
            log.write(f"{name}\n")

    def _obey(self, description):
        verb, *rest = description.split()
        if verb == "slow":
            time.sleep(float(rest[0]))
            return rest[1:]
        if verb == "raise":
            raise RuntimeError("asked to")
        if verb in ("die", "hang", "stop"):
            # "die 2 point 1 1" dies the first two times, and then points.
            self._note(verb)
            if self.calls(verb) > int(rest[0]):
                return rest[1:]
            if verb == "hang":
                time.sleep(600)
            psutil.Process().kill() if verb == "die" else psutil.Process().suspend()
        return [verb, *rest]


def calls(log, name):
    return log.read_text().split().count(name) if log.exists() else 0


def scripted(log, cache=False, **options):
    """An agent file's content."""
    options |= {"log": str(log)}
    return {
        "kind": "python",
        "factory": "scripted:Scripted",
        "threads": 1,
        "cache": cache,
        "options": options,
    }


def frame(folder, name, *targets, grey=0, **fields):
    """A target is a description, or a dict of its fields."""
    folder.mkdir(parents=True, exist_ok=True)
    pixels = np.full((100, 100, 3), grey, np.uint8)
    # Alike frames would be one cluster.
    pixels[90:] = np.random.default_rng(list(name.encode())).integers(0, 256, (10, 100, 1))
    Image.fromarray(pixels).save(folder / f"{name}.png")
    targets = [target if isinstance(target, dict) else {"description": target} for target in targets]
    return {
        "id": name,
        "image": f"{name}.png",
        "size": [100, 100],
        "game": "g",
        "session": name,
        "scene_class": "menu",
        "targets": [{"id": f"{name}-{i}", "box": MARKED} | target for i, target in enumerate(targets)],
    } | fields


def corpus_of(folder, *descriptions):
    """One frame for each description."""
    return write_labels(folder, [frame(folder, f"f{i}", text) for i, text in enumerate(descriptions)])


def scripted_file(folder):
    """Write an agent file of ``Scripted``, for a command that can import this module."""
    (file := folder / "a.toml").write_text(
        f"kind = 'python'\nfactory = 'scripted:Scripted'\nthreads = 1\noptions.log = '{folder / 'calls'}'"
    )
    return file
