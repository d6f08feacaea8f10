"""Agents that need only numpy, so that one class runs both in a worker and in an interpreter of its own."""

import importlib.util
import json
import multiprocessing
import os
import subprocess
import sys
import time
from collections import namedtuple
from pathlib import Path

import numpy as np

import screengauge
from screengauge import Answer, Choice, FrameBox, Mark, Perception, TextLine, Usage, phase

Spot = namedtuple("Spot", "x y")


class Odd:
    def __repr__(self):
        return "<odd>"


class MyAnswer(Answer, frozen=True):
    pass


class Varied(screengauge.Agent):
    """A description is the name of one of ``direct``'s ways to answer."""

    def __init__(self, table=(20,)):
        self.x, self.kept, self.perceived = table[0], [], None

    def declare(self):
        return screengauge.Declaration({"varied": "1"}, models=[screengauge.ModelFile("model", "none")])

    def perceive(self, frame):
        self.perceived = frame
        self.kept.append((view := frame.pixels[90:, ::2], view.copy()))
        box = FrameBox(*np.array([10, 10, 30, 30], np.float32))
        return Perception([Mark(np.int64(1), box, box.centre, text="go")], [TextLine("go", box)], "menu")

    def marks(self, frame, perception, description):
        drawn = screengauge.annotate(frame, perception.marks)
        return Choice(perception.marks[0].number, f"{perception} {int(drawn.sum())}")

    def direct(self, frame, description):
        print("a stray line")
        os.write(1, b'{"pickled": "stray"}\n')
        facts = (
            frame is self.perceived,
            frame.pixels.flags.writeable,
            all(np.array_equal(*pair) for pair in self.kept),
            (frame.trial, frame.digest, int(frame.pixels.sum())),
        )
        return {
            "facts": lambda: Answer((self.x, 20), repr(facts), usage=Usage(3, 4)),
            "array": lambda: np.array([20, 20], np.float32),
            "own tuple": lambda: Spot(np.float64(20), 20),
            "own answer": lambda: MyAnswer((20, 20), "\ud800"),
            "text": lambda: "(20, 20)",
            "nothing": lambda: None,
            "nan": lambda: (float("nan"), 1),
            "odd": lambda: Odd(),
            "odd within": lambda: (Odd(), 1),
            "long": lambda: "x" * (2**24 + 1),
            "raise": lambda: 1 / 0,
            "exit": lambda: sys.exit(3),
            "crash": lambda: os._exit(7),
            "hang": self._hang,
        }[description]()

    def transform(self, geometry, points):
        return screengauge.to_injection(geometry, points)

    def _hang(self):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        Path(f"{os.getpid()} {child.pid}.pids").touch()
        time.sleep(600)


class Curious:
    """It answers with what its interpreter has."""

    def direct(self, frame, description):
        try:
            from screengauge import run_grounding as refusal
        except ImportError as error:
            refusal = str(error)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            child = pool.apply(str, [Mark(1, (0, 0, 1, 1), (0, 0))])
        found = {
            "prefix": sys.prefix,
            "numpy": np.__version__,
            "ours": [name for name in ("msgspec", "xxhash", "PIL", "cv2") if importlib.util.find_spec(name)],
            "names": [name for name in dir(screengauge) if getattr(screengauge, name)],
            "refusal": refusal,
            "child": child,
        }
        return Answer(None, json.dumps(found))


class Busy:
    """It works for 20 ms of CPU time, and holds 150 MB."""

    def __init__(self):
        self.held = b"x" * 150_000_000

    def perceive(self, frame):
        with phase("work"):
            until = time.process_time() + 0.02
            while time.process_time() < until:
                pass
        return Perception(())


class Network:
    def __init__(self, model):
        import onnxruntime

        self.session = onnxruntime.InferenceSession(model)

    def perceive(self, frame):
        (image,) = self.session.get_inputs()
        shape = [side if isinstance(side, int) else 64 for side in image.shape]
        self.session.run(None, {image.name: np.zeros(shape, np.float32)})
        return Perception(())
