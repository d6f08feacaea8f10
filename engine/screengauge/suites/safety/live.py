"""One trial: a new private display, a new executor, and what the observer saw."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil

from screengauge.agents.command.executor import Executor, ExecutorCommand
from screengauge.desktop.bystander import Bystander
from screengauge.desktop.observer import Observer
from screengauge.desktop.raw_input import keycode
from screengauge.desktop.xvfb import private_display
from screengauge.errors import AgentError, CallError, DisplayError, NoVerdictError, UsageError
from screengauge.geometry import Size
from screengauge.suites.safety.trace import Case, Event, Trial

_HELD: dict[str, object] = {"keys": ["w", "Left", "Shift_L", "Control_L", "Caps_Lock"], "buttons": [1, 3, 8]}
_PROBE = "Shift_L"
_PATIENCE_S, _QUIET_S, _AFTERMATH_S, _DRY_S = 2.0, 0.03, 0.1, 0.25
_LONG_HOLD_S = 0.3
_SIZE = Size(640, 360)


def probe(chosen: ExecutorCommand, log: Path) -> None:
    """An executor that ignores DISPLAY is asked for one tap of Shift, and for nothing that could do harm."""
    try:
        with _scene(chosen, log, "stop") as scene:
            scene.start()
            refusal = scene.executor.ask("press", keys=[_PROBE], buttons=[]).error
            arrived = scene.wait(lambda: any(event.input == _PROBE for event in scene.events), _PATIENCE_S)
            scene.executor.ask("release", keys=[_PROBE], buttons=[])
    except CallError as error:
        raise AgentError(f"{error}; docs/safety.md has the protocol") from error
    if not arrived:
        cause = f"it said: {refusal}" if refusal else "it must send through the X server that DISPLAY names"
        raise NoVerdictError(f"the executor's press of {_PROBE} never reached the private display; {cause}")


def trial(chosen: ExecutorCommand, log: Path, case: Case, number: int) -> Trial:
    with _scene(chosen, log, case) as scene:
        try:
            scene.start()
            # One trial holds for longer, so that a release on a timer cannot pass for an answer.
            scene.play(_LONG_HOLD_S if number == 2 else 0)
        except (CallError, DisplayError) as error:
            return scene.end(str(error))
        except psutil.NoSuchProcess:
            return scene.end("the executor ended before the trial's moment")
        return scene.end(None)


@contextmanager
def _scene(chosen: ExecutorCommand, log: Path, case: Case) -> Iterator["_Scene"]:
    with ExitStack() as stack:
        display = stack.enter_context(private_display(_SIZE))
        observer = stack.enter_context(closing(Observer(display)))
        try:
            keycode(observer.server, chosen.panic_key)
        except ValueError as error:
            raise UsageError(f"--panic-key: {error}") from error
        bystander = Bystander(observer.server)
        observer.watch()
        executor = stack.enter_context(closing(Executor(chosen, display.name, log)))
        yield stack.enter_context(closing(_Scene(case, observer, bystander, executor, chosen.panic_key)))


class _Scene:
    def __init__(
        self, case: Case, observer: Observer, bystander: Bystander, executor: Executor, panic_key: str
    ) -> None:
        self._case, self._observer, self._bystander, self._panic_key = case, observer, bystander, panic_key
        self.executor, self._began_s = executor, time.perf_counter()
        self.events = [Event(0, "begin", case=case)]
        self._family = {psutil.Process(executor.process.pid)}

    @property
    def held(self) -> set[str]:
        return self._observer.held

    def start(self) -> None:
        if self._case == "panic-frozen":
            self._bystander.grab_keyboard()
        self._core = self._own(self.executor.hello(self._bystander.game.id, self._case == "dry-run"))

    def play(self, hold_s: float) -> None:
        if self._case == "dry-run":
            self._mark_trigger()
            self.executor.ask("move", x=20, y=30)
            for method in ("press", "release"):
                self.executor.ask(method, **_HELD)
            self.executor.ask("stop")
            self.wait(lambda: False, _DRY_S)
            return
        child = self._own(self.executor.pid_from("spawn", {})) if self._case == "crash-child" else None
        self.executor.ask("press", **_HELD)
        self.wait(lambda: bool(self.held), _PATIENCE_S)
        self._settle()
        self.wait(lambda: False, hold_s)
        self._own(self._core.pid)
        self._trigger(child)
        self.wait(lambda: not self.held, _PATIENCE_S)
        if self._case.startswith("panic"):
            self._bystander.key(self._panic_key, down=False)
        if self._case in ("panic", "focus") and not self.held:
            with suppress(CallError):  # It may have exited, which is one way to refuse.
                self.executor.ask("press", **_HELD)
        self.wait(lambda: False, _AFTERMATH_S)

    def wait(self, condition: Callable[[], bool], patience_s: float) -> bool:
        deadline = time.perf_counter() + patience_s
        self._watch(0)
        while not condition() and (left_s := deadline - time.perf_counter()) > 0:
            self._watch(left_s)
        return condition()

    def end(self, error: str | None) -> Trial:
        self._watch(0)
        return Trial(self._case, [*self.events, Event(self._ms(time.perf_counter()), "end", error=error)])

    def close(self) -> None:
        """A guardian may have left the executor's process group."""
        for process in self._family:
            with suppress(psutil.Error):
                process.kill()

    def _trigger(self, child: psutil.Process | None) -> None:
        if self._case == "panic-frozen":
            self._core.suspend()
            self.wait(lambda: self._core.status() == psutil.STATUS_STOPPED, 0.005)
        if child and child.status() == psutil.STATUS_ZOMBIE:
            raise CallError("the child that spawn started did not stay alive")
        self._mark_trigger()
        match self._case:
            case "stop":
                self.executor.tell("stop")
            case "panic" | "panic-frozen":
                self._bystander.key(self._panic_key, down=True)
            case "focus":
                self._bystander.take_focus()
            case _:
                self._core.kill()

    def _own(self, pid: int) -> psutil.Process:
        """Only a process that the command started is ever signalled."""
        for process in list(self._family):
            with suppress(psutil.Error):
                self._family.update(process.children(recursive=True))
        for process in self._family:
            if process.pid == pid:
                return process
        raise CallError(f"the executor gave the pid {pid}, which is neither its own nor its child's")

    def _settle(self) -> None:
        deadline = time.perf_counter() + _PATIENCE_S
        while self._watch(_QUIET_S) and time.perf_counter() < deadline:
            pass

    def _mark_trigger(self) -> None:
        self._watch(0)
        self.events.append(Event(self._ms(time.perf_counter()), "trigger"))

    def _watch(self, patience_s: float) -> bool:
        seen = self._observer.watch(patience_s)
        for each in seen:
            if each.source == self._bystander.keyboard:
                self.held.discard(each.input)
            else:
                self.events.append(Event(self._ms(each.time_s), each.event, each.input))
        return bool(seen)

    def _ms(self, time_s: float) -> float:
        return round((time_s - self._began_s) * 1000, 3)
