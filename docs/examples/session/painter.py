"""An agent that paints grey tiles white, and a loop that records it: python painter.py FOLDER."""

import random
import sys

import numpy as np

from screengauge import Action, Decision, Declaration, Frame, FrameBox, Mark, Perception, Recorder, Turn

TILE, GREY, WHITE = 40, 90, 255


class Painter:
    def declare(self) -> Declaration:
        return Declaration(runtime={"painter": "1"})

    def begin(self, goal: str, seed: int) -> None:
        self.goal, self.chance = goal, random.Random(seed)

    def perceive(self, frame: Frame) -> Perception:
        lefts = [x for x in range(0, frame.size.width, TILE) if frame.pixels[0, x, 0] == GREY]
        boxes = [FrameBox(x, 0, x + TILE, TILE) for x in lefts]
        return Perception(tuple(Mark(number, box, box.centre) for number, box in enumerate(boxes)))

    def act(self, turn: Turn) -> Decision:
        marks = turn.observation.marks
        if not marks:
            return Decision(done=True)
        prompt = f"{self.goal}. Which of {len(marks)} tiles will do?"
        # A real model's call goes in place of the lambda. A replay answers from the recording instead.
        reply = turn.ask(prompt, lambda: " ".join(str(mark.number) for mark in marks), temperature=0)
        mark = marks[int(self.chance.choice(reply.split()))]
        return Decision((Action("click", mark.click, target="a grey tile", mark=mark.number),))


def main(folder: str) -> None:
    agent, goal, seed = Painter(), "Paint every tile", 7
    screen = np.full((TILE, 6 * TILE, 3), GREY, np.uint8)
    agent.begin(goal, seed)
    with Recorder(folder, goal, seed, agent.declare()) as recorder:
        while True:
            frame = Frame(screen.copy())
            turn = recorder.turn(frame, agent.perceive(frame))
            decision = agent.act(turn)
            for x, _ in filter(None, (action.point for action in decision.actions)):
                screen[:, int(x) // TILE * TILE :][:, :TILE] = WHITE
            changed = not np.array_equal(screen, frame.pixels)
            recorder.add(turn, decision, ["confirmed" if changed else "refuted" for _ in decision.actions])
            if decision.done:
                return


if __name__ == "__main__":
    main(sys.argv[1])
