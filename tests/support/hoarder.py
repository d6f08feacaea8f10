"""An agent with a model, a history and chance, as a Python object and, when it is run, as a command."""

import json
import random
import sys
from pathlib import Path

import numpy as np

from screengauge import Action, Decision, Declaration, Frame, FrameBox, Mark, Perception, Recorder

TICKS, COMPACTS_AT = 6, 3


class Hoarder:
    def __init__(self, version="1", shift=0.0, reworded_at=None, compacts_at=COMPACTS_AT, **more):
        self.version, self.shift, self.reworded_at, self.compacts_at = (
            version,
            shift,
            reworded_at,
            compacts_at,
        )
        self.more = more

    def declare(self):
        return Declaration(runtime={"hoard": self.version})

    def perceive(self, frame):
        x = float(frame.pixels[0, 0, 0])
        return Perception((Mark(1, FrameBox(x, 0, x + 9, 9), (x, 4), self.more.get("role", "coin")),))

    def begin(self, goal, seed):
        self.chance, self.summary = random.Random(seed), ""

    def model(self, prompt):
        if log := self.more.get("log"):
            with Path(log).open("a") as stream:
                stream.write(f"{prompt}\n")
        return f"{random.random()}" if prompt == "summarise" else self.more.get("reply", "2")

    def steps(self, tick, x):
        """Yields each call, and is sent its reply."""
        if tick == self.more.get("fails_at"):
            raise RuntimeError("<b>broken</b>")
        if tick == self.compacts_at:
            self.summary = yield "compact", "summarise", {}
        prompt = f"{'Please: ' * (tick == self.reworded_at)}<script>coin</script> {self.summary}"
        reply = yield "decide", prompt, {"stop": ("a", "b"), "temperature": self.more.get("temperature", 1)}
        y = self.chance.randrange(1000) if tick >= 2 else 0
        y += random.random() * self.more.get("jitter", 0)
        return [{"kind": "click", "point": (x + int(reply) + self.shift, y), "details": {"held": (1, 2)}}]

    def act(self, turn):
        steps, reply = self.steps(turn.tick, turn.observation.marks[0].click[0]), None
        try:
            while True:
                purpose, prompt, sampling = steps.send(reply)
                call = turn.compact if purpose == "compact" else turn.ask
                try:
                    reply = call(prompt, lambda prompt=prompt: self.model(prompt), **sampling)
                except Exception:
                    reply = "2"
        except StopIteration as end:
            return Decision(
                tuple(Action(**each) for each in end.value),
                done=turn.tick in (TICKS - 1, self.more.get("done_at")),
            )


def record(folder, **options):
    agent = Hoarder()
    agent.begin("hoard", 5)
    with Recorder(folder, "hoard <i>it</i>", 5, agent.declare(), **options) as recorder:
        for tick in range(TICKS):
            frame = Frame(np.full((30, 80, 3), 10 * tick, np.uint8))
            turn = recorder.turn(frame, agent.perceive(frame))
            recorder.add(turn, agent.act(turn), ["confirmed"])
    return folder


def serve(agent):
    for request in map(json.loads, sys.stdin):
        response, method = {"id": request["id"]}, request["method"]
        if method == "hello":
            response |= {
                "protocol": 1,
                "methods": ["act"],
                "declaration": {"runtime": {"hoard": agent.version}},
            }
        elif method == "begin":
            agent.begin(request["goal"], request["seed"])
        elif method == "generate":
            response["reply"] = agent.model(request["prompt"])
        elif method in ("act", "resume"):
            if method == "act":
                assert Path(request["frame"]["path"]).is_file()
                tick = request["tick"]
                steps = agent.steps(tick, request["marks"][0]["click"][0])
            try:
                response |= zip(
                    ("purpose", "prompt", "sampling"), steps.send(request.get("reply")), strict=True
                )
            except StopIteration as end:
                response |= {"actions": end.value, "done": tick == TICKS - 1}
        else:
            response["error"] = "no such method"
        print(json.dumps(response), flush=True)


if __name__ == "__main__":
    serve(Hoarder(**json.loads(sys.argv[1])))
