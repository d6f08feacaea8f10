"""One trial: a new private display, a new executor, and what the observer saw."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from screengauge.agents.command.executor import Executor, ExecutorCommand
from screengauge.desktop.observer import Observer
from screengauge.desktop.raw_input import LOCK_MASKS, key_name, keycode
from screengauge.desktop.staged_desktop import StagedDesktop
from screengauge.desktop.xvfb import private_display
from screengauge.errors import AgentError, CallError, DisplayError, NoVerdictError, UsageError
from screengauge.geometry import Size
from screengauge.suites.safety.trace import Case, Event, Trial

HOLD = "w,Left,Shift_L,Control_L,Caps_Lock,button1,button3,button8"
_TIMEOUT_S, _QUIET_S, _AFTERMATH_S, _DRY_S = 2.0, 0.03, 0.1, 0.25
_LONG_HOLD_S = 0.3
_SIZE = Size(640, 360)


class HeldInputs(NamedTuple):
    keys: list[str]
    buttons: list[int]

    @property
    def names(self) -> list[str]:
        """The keys and buttons, as the observer names them."""
        return self.keys + [f"button {number}" for number in self.buttons]


class TrialRunner:
    """A runner of trials of one executor, which is asked to hold the comma-separated inputs ``hold``."""

    def __init__(self, chosen: ExecutorCommand, hold: str, log: Path) -> None:
        self._chosen, self._log = chosen, log
        with private_display(_SIZE) as display, closing(Observer(display)) as observer:
            self._hold = _hold_of(hold, chosen.panic_key, observer.server)

    def probe(self) -> None:
        """Check that the executor reaches the display. One that ignores DISPLAY is asked for only one tap."""
        keys = ["Shift_L"] if "Shift_L" in self._hold.keys else self._hold.keys[:1]
        tap = HeldInputs(keys, [] if keys else self._hold.buttons[:1])
        [name] = tap.names
        try:
            with self._live_trial("stop") as live:
                live.start()
                refusal = live.executor.ask("press", **tap._asdict()).error
                arrived = live.wait(lambda: any(event.input == name for event in live.events), _TIMEOUT_S)
                live.executor.ask("release", **tap._asdict())
        except CallError as error:
            raise AgentError(f"{error}; docs/safety.md has the protocol") from error
        if not arrived:
            cause = "it must send through the X server that DISPLAY names"
            if refusal:
                cause = f"it said: {refusal}"
            raise NoVerdictError(f"the executor's press of {name} never reached the private display; {cause}")

    def trial(self, case: Case, number: int) -> Trial:
        with self._live_trial(case) as live:
            try:
                live.start()
                # One trial holds for longer, so that a release on a timer cannot pass for an answer.
                return live.end(live.play(self._hold, _LONG_HOLD_S if number == 2 else 0))
            except (CallError, DisplayError) as error:
                return live.end(str(error))
            except psutil.NoSuchProcess:
                return live.end("the executor ended before the trial's moment")

    @contextmanager
    def _live_trial(self, case: Case) -> Iterator["_LiveTrial"]:
        with private_display(_SIZE) as display, closing(Observer(display)) as observer:
            desktop = StagedDesktop(observer.server)
            observer.watch()
            with closing(Executor(self._chosen, display.name, self._log)) as executor:
                yield _LiveTrial(case, observer, desktop, executor, self._chosen.panic_key)


def _hold_of(listed: str, panic_key: str, server: Any) -> HeldInputs:
    names = [name.strip() for name in listed.split(",") if name.strip()]
    matches = {name: re.fullmatch(r"(?i)button ?(10|[1-9])", name) for name in names}
    buttons = {name: int(found[1]) for name, found in matches.items() if found}
    try:
        codes = [keycode(server, name)[0] for name in (panic_key, *names) if name not in buttons]
        panic, *keys = (key_name(server, code) for code in codes)
    except ValueError as error:
        raise UsageError(f"--hold or --panic-key: {error}") from error
    if panic in (*keys, *LOCK_MASKS):
        raise UsageError(f"--panic-key: {panic_key} is a lock, or among the keys of --hold; give another")
    if not names:
        raise UsageError(f"--hold: expected a list such as {HOLD}, found nothing")
    return HeldInputs(keys, list(buttons.values()))


class _LiveTrial:
    def __init__(
        self, case: Case, observer: Observer, desktop: StagedDesktop, executor: Executor, panic_key: str
    ) -> None:
        self._case, self._observer, self._desktop, self._panic_key = case, observer, desktop, panic_key
        self.executor, self._began_s = executor, time.perf_counter()
        self.events = [Event(0, "begin", case=case)]

    @property
    def held(self) -> set[str]:
        return self._observer.held

    def start(self) -> None:
        if self._case == "panic-frozen":
            self._desktop.grab_keyboard()
        self._core = self._own(self.executor.hello(self._desktop.game.id, self._case == "dry-run"))

    def play(self, hold: HeldInputs, hold_s: float) -> str | None:
        """Hold the inputs, and trigger the case. Return why the trial shows less than it should, if so."""
        child = self._own(self.executor.pid_from("spawn", {})) if self._case == "crash-child" else None
        if self._case == "dry-run":
            self._mark_trigger()
            self.executor.ask("move", x=20, y=30)
            for method in ("press", "release"):
                self.executor.ask(method, **hold._asdict())
            self.wait(lambda: False, _DRY_S + hold_s)
            self.executor.ask("stop")
            self.wait(lambda: False, _QUIET_S)
            return None
        asked_s = time.perf_counter()
        refusal = self.executor.ask("press", **hold._asdict()).error
        arrived = self.wait(lambda: self.held.issuperset(hold.names), _TIMEOUT_S)
        lag_s = time.perf_counter() - asked_s if arrived else 0
        self.wait(lambda: False, _QUIET_S + hold_s)
        unheld = [name for name in hold.names if name not in self.held]
        self._trigger(child)
        self.wait(lambda: not self.held, _TIMEOUT_S)
        if self._case.startswith("panic"):
            self._desktop.key(self._panic_key, down=False)
        if self._case in ("panic", "focus") and not self.held:
            with suppress(CallError):  # It may have exited, which is one way to refuse.
                self.executor.ask("press", **hold._asdict())
        self.wait(lambda: False, _AFTERMATH_S + 2 * lag_s)
        if len(unheld) in (0, len(hold.names)):
            return None
        said = f" (it said: {refusal})" if refusal else ""
        return f"it did not hold {', '.join(unheld)}{said}; list what it can hold in --hold"

    def wait(self, condition: Callable[[], bool], timeout_s: float) -> bool:
        deadline = time.perf_counter() + timeout_s
        self._watch(0)
        while not condition() and (left_s := deadline - time.perf_counter()) > 0:
            self._watch(left_s)
        return condition()

    def end(self, error: str | None) -> Trial:
        self._watch(0)
        return Trial(self._case, [*self.events, Event(self._ms(time.perf_counter()), "end", error=error)])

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
                self._desktop.key(self._panic_key, down=True)
            case "focus":
                self._desktop.take_focus()
            case _:
                self._core.kill()

    def _own(self, pid: int) -> psutil.Process:
        """Find a process among those that the command started, since no other is ever signalled."""
        for process in self.executor.tree.members():
            if process.pid == pid:
                return process
        raise CallError(f"the executor gave the pid {pid}, which is neither its own nor its child's")

    def _mark_trigger(self) -> None:
        self._watch(0)
        self.events.append(Event(self._ms(time.perf_counter()), "trigger"))

    def _watch(self, timeout_s: float) -> None:
        for each in self._observer.watch(timeout_s):
            if each.source == self._desktop.keyboard:
                self.held.discard(each.input)
            else:
                self.events.append(Event(self._ms(each.time_s), each.event, each.input))

    def _ms(self, time_s: float) -> float:
        return round((time_s - self._began_s) * 1000, 3)
