"""Time one agent, or two in turns, round by round. A round is a fresh process for each."""

import random
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import count, cycle, islice
from pathlib import Path

import cv2
import psutil

from screengauge.agents.base import Workspace
from screengauge.corpus.loading import CorpusFrame
from screengauge.desktop.xvfb import Display
from screengauge.errors import AgentError
from screengauge.images import StoredFrame
from screengauge.phases import Operator
from screengauge.protocol import Perception
from screengauge.runs.weight_sources import Weights, perception_settings, unasked_weights
from screengauge.suites.latency.messages import Done, Ready, Series, TimeCall, Timed
from screengauge.suites.latency.meter import WATCHED, Meter
from screengauge.suites.latency.records import Sample
from screengauge.suites.latency.subject import Subject, TimingProcess
from screengauge.suites.latency.timing import Round, SideName

WARMUPS = 2
TICKS_A_FRAME = 5
_OPERATOR_FRAMES = 4

Question = tuple[CorpusFrame, str]


class Timer:
    """The timing of ``subjects`` on ``frames``, with the samples so far.

    Ticks see the frames on ``display``. ``watched`` processes are metered too. With ``scored``, a frame's
    first showing has its exact pixels, and gives the perception that is kept.
    """

    def __init__(
        self,
        subjects: Mapping[SideName, Subject],
        frames: Sequence[CorpusFrame],
        workspace: Workspace,
        display: Display | None = None,
        watched: Sequence[psutil.Process] = (),
        scored: bool = False,
    ) -> None:
        self._scored = scored
        self.subjects, self.frames = subjects, random.Random(0).sample(frames, len(frames))
        self._workspace, self._display, self._watched = workspace, display, list(watched)
        self.ready: dict[SideName, Ready] = {}
        self.samples: list[Sample] = []
        self.rounds: list[Round] = []
        self.perceptions: dict[tuple[SideName, str], Perception] = {}
        """By side and frame."""
        self.unasked_weights: str | None = None
        self._weights: list[Weights] = []
        self._questions: dict[str, Iterator[Question]] = {}
        self._shown: set[tuple[SideName, str, str]] = set()
        self._stamps = count(random.randrange(1, 2**23))
        self._painted: CorpusFrame | None = None

    def rounds_until(
        self, total: int, calls: Sequence[str], values: int, on_progress: Callable[[int, int], None]
    ) -> None:
        """Time those ``calls`` that the agent has, up to ``total`` rounds. Progress is in percent."""
        for done in range(more := total - len(self.rounds)):
            with closing(self._round(calls, values)) as shares:
                for share in shares:
                    on_progress(int(100 * (done + share) / more), 100)
            if not self.samples:
                return
        for (side, call), replies in self._replies().items():
            # A model gives a bad reply now and then. An agent that gives little else is not doing the work.
            if 2 * len(bad := [reply for reply in replies if reply is not None]) > len(replies):
                raise AgentError(
                    f"{self.subjects[side].title} failed in {call}: {len(bad)} of {len(replies)} answers "
                    f"were unreadable, such as {bad[0]!r}"
                )

    def _replies(self) -> dict[tuple[SideName, str], list[str | None]]:
        replies = defaultdict(list)
        for sample in self.samples:
            replies[sample.side, sample.call].append(sample.timed.unreadable)
        return replies

    def _round(self, calls: Sequence[str], values: int) -> Generator[float]:
        with ExitStack() as stack:
            workers: dict[SideName, TimingProcess] = {}
            for side in sorted(self.subjects, reverse=len(self.rounds) % 2 == 0):
                workers[side] = self._start_worker(side, stack)
                self.ready[side] = workers[side].start()
                self._compare_weights(side)
            groups = {str(side): [psutil.Process(each.channel.pid)] for side, each in workers.items()}
            relays = {each.channel.pid for each in workers.values() if each.subject.relayed}
            meter = Meter(groups | ({WATCHED: self._watched} if self._watched else {}), relays)
            calls = [call for call in calls if self.lacking(call) is None]
            with meter.running():
                for i, call in enumerate(calls):
                    able = {side: each for side, each in workers.items() if self.lacking(call, side) is None}
                    yield from ((i + share) / len(calls) for share in self._series(call, values, able, meter))
            self.rounds.append(meter.round)
            for worker in workers.values():
                worker.finish()

    def _compare_weights(self, side: SideName) -> None:
        """Note if a new process has other weights than an earlier one, since each finds its own."""
        ready, settings = self.ready[side], perception_settings(self.subjects[side].spec.settings())
        weights = settings, (ready.perception_declared or ready.declared).models
        for earlier in self._weights:
            self.unasked_weights = self.unasked_weights or unasked_weights(earlier, weights)
        self._weights.append(weights)

    def lacking(self, call: str, side: SideName = "agent") -> str | None:
        """Say why a call cannot be timed, which is known once a round has begun."""
        needs = {call, "perceive"} if call == "marks" else {call}
        if missing := needs - set(self.ready[side].calls):
            return f"the agent has no {min(missing)}"
        if call not in ("tick", "perceive") and not any(frame.labels.targets for frame in self.frames):
            return "the corpus has no targets to ask for"
        return None

    def operators(self, side: SideName) -> tuple[Operator, ...]:
        """Profile the ONNX operators in one more process, where the agent's models run in Python."""
        if not any("onnxruntime" in Path(file).parts for file in self.ready[side].modules):
            return ()
        with ExitStack() as stack:
            worker = self._start_worker(side, stack)
            worker.start(operators=True)
            for frame in (self.frames[-1], *self.frames[:_OPERATOR_FRAMES]):
                self._ask(worker, TimeCall("perceive", str(frame.image), next(self._stamps)), frame)
            return worker.finish().operators

    def _start_worker(self, side: SideName, stack: ExitStack) -> TimingProcess:
        worker = TimingProcess(
            self.subjects[side], self._workspace, self._display.name if self._display else None
        )
        stack.callback(worker.channel.close)
        return worker

    def _series(
        self, call: str, values: int, workers: dict[SideName, TimingProcess], meter: Meter
    ) -> Iterator[float]:
        repeats = TICKS_A_FRAME if call == "tick" else 1
        dealt = list(islice(self._questions.setdefault(call, self._deal(call)), values))
        # Warm-ups are on the frames that come just before these, which are other frames if any are.
        warming = [self._before(dealt[0], call, steps) for steps in range(WARMUPS, 0, -1)]
        questions = [question for question in (*warming, *dealt) for _ in range(repeats)]
        for side, worker in workers.items():
            for frame, _ in questions if call == "marks" else ():
                if (side, frame.labels.id) not in self.perceptions:
                    timed = self._ask(
                        worker, TimeCall("perceive", str(frame.image), next(self._stamps)), frame
                    )
                    self.perceptions[side, frame.labels.id] = timed.perception or Perception(())
            worker.ask(Series(call, WARMUPS * repeats, values * repeats), Done, f"in {call}")
        for index, (frame, description) in enumerate(questions, -WARMUPS * repeats):
            # Each side goes first by turns, so that neither always finds the caches as the other left them.
            for side in list(workers)[:: -1 if index % 2 else 1]:
                step = self._step(side, call, frame, description, index >= 0)
                self_timed = workers[side].channel.pid, *self.ready[side].guests
                before = meter.cpu_ms(side, self_timed), meter.cpu_ms(WATCHED)
                timed = self._ask(workers[side], step, frame)
                if timed.perception and not (self._scored and step.stamp):
                    self.perceptions[side, frame.labels.id] = timed.perception
                timed.perception = None
                if not _has_answer(step, frame):
                    timed.answered = None
                cpu_ms = meter.cpu_ms(side, self_timed) - before[0] + timed.guest_cpu_ms
                if not self.subjects[side].relayed:
                    cpu_ms += timed.cpu_ms
                watched_ms = meter.cpu_ms(WATCHED) - before[1] if self._watched else None
                if index >= 0:
                    place = side, len(self.rounds), index, call, frame.labels.id
                    self.samples.append(Sample(*place, timed, max(cpu_ms, 0), watched_ms))
            yield max(index + 1, 0) / (values * repeats)

    def _usable(self, call: str) -> list[CorpusFrame]:
        return [frame for frame in self.frames if frame.labels.targets or call in ("tick", "perceive")]

    def _deal(self, call: str) -> Iterator[Question]:
        """Deal every frame before any is repeated, and then with its next description."""
        laps: dict[str, Iterator[int]] = defaultdict(count)
        return (_question(frame, next(laps[frame.labels.id])) for frame in cycle(self._usable(call)))

    def _before(self, question: Question, call: str, steps: int) -> Question:
        frames = self._usable(call)
        return _question(frames[(frames.index(question[0]) - steps) % len(frames)], -1)

    def _step(
        self, side: SideName, call: str, frame: CorpusFrame, description: str, counted: bool
    ) -> TimeCall:
        if call == "tick":
            self._paint(frame)
            return TimeCall(call)
        first = self._scored and counted and (side, call, frame.labels.id) not in self._shown
        if first:
            self._shown.add((side, call, frame.labels.id))
        perception = self.perceptions[side, frame.labels.id] if call == "marks" else None
        return TimeCall(call, str(frame.image), 0 if first else next(self._stamps), description, perception)

    def _paint(self, frame: CorpusFrame) -> None:
        """Show a frame before every tick, as a game draws whether or not anything moved."""
        if self._display is None:
            return
        if frame is not self._painted:
            pixels = cv2.cvtColor(StoredFrame(frame.image).pixels, cv2.COLOR_RGB2BGRA)
            self._painted, self._picture = frame, cv2.resize(pixels, self._display.pixels.shape[1::-1])
        self._display.pixels[:] = self._picture

    def _ask(self, worker: TimingProcess, step: TimeCall, frame: CorpusFrame) -> Timed:
        doing = f"in {step.call} on {frame.labels.id}" if step.image else f"in {step.call}"
        return worker.ask(step, Timed, doing)


def _has_answer(step: TimeCall, frame: CorpusFrame) -> bool:
    """Say whether there is something to find. With an absent target or no marks, to abstain is right."""
    if step.perception is not None and not step.perception.marks:
        return False
    asked = [target for target in frame.labels.targets if target.description == step.description]
    return step.call == "perceive" or not any(target.absent for target in asked)


def _question(frame: CorpusFrame, lap: int) -> Question:
    targets = frame.labels.targets
    return frame, targets[lap % len(targets)].description if targets else ""
