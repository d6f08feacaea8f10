"""A game on a private display, with no network and a scratch home folder, that takes a recipe's steps."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from Xlib import X

from screengauge.collect import recipe
from screengauge.desktop.input import XTestInput
from screengauge.desktop.screen import Screen
from screengauge.desktop.windows import Window, titled_windows
from screengauge.desktop.xvfb import private_display
from screengauge.displays import Rectangle
from screengauge.geometry import Size
from screengauge.processes.tree import ProcessTree
from screengauge.sessions.schema import GameState

_TIMEOUT_S, _REACTION_S, POLL_S = 90.0, 8.0, 0.1
HOVER_S, HELD_S, _SETTLE_S = 0.3, 0.15, 0.7
_SLACK_BITS = 12
_OFFLINE = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up; exec "$@"', "sh")
"""Runs a command with no network but a loopback, over which some games talk to themselves."""
_GAME_FOLDERS = ("/usr/games", "/usr/local/games")
_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "SDL_AUDIODRIVER": "dummy",
    "ALSOFT_DRIVERS": "null",
    "USER": "player",
    "LOGNAME": "player",
}


class GameProcess:
    def __init__(self, game: recipe.Game, stack: ExitStack) -> None:
        self._stack = stack
        self.display = stack.enter_context(private_display(Size(game.width, game.height)))
        self._home = Path(stack.enter_context(TemporaryDirectory(prefix="screengauge-")))
        (self._home / ".local" / "share").mkdir(parents=True)
        self._screen = stack.enter_context(closing(Screen(self.display.name)))
        self._xtest = stack.enter_context(closing(XTestInput(self.display)))
        self._game: subprocess.Popen[bytes] | None = None

    def take(self, step: recipe.RecipeStep) -> None:
        """Carry out one step. Raise ``ValueError`` where it did not do what it should."""
        match step:
            case recipe.File(path, line):
                (self._home / path).parent.mkdir(parents=True, exist_ok=True)
                with (self._home / path).open("a", encoding="utf-8") as stream:
                    stream.write(f"{line}\n")
            case recipe.Start(command):
                self._start(shlex.split(command))
            case recipe.Wait(seconds):
                time.sleep(seconds)
            case recipe.Expect(signature):
                if not self._until(
                    lambda: (self.signature() ^ int(signature, 16)).bit_count() <= _SLACK_BITS
                ):
                    raise ValueError(f"the screen is not the expected one, but {self.signature():016x}")
            case recipe.Move() | recipe.Key() | recipe.Type():
                self._act(step)

    def pixels(self) -> np.typing.NDArray[np.uint8]:
        return self._screen.grab(self._screen.whole)

    def signature(self) -> int:
        """Hash the screen: a bit for each of 64 parts that is clearly lighter than the part to its left."""
        grey = cv2.cvtColor(self.pixels(), cv2.COLOR_RGB2GRAY)
        parts = cv2.resize(grey, (9, 8), interpolation=cv2.INTER_AREA)
        return int.from_bytes(np.packbits(np.diff(parts.astype(int)) > 1))

    def pause(self, paused: bool) -> None:
        if self._game and sys.platform == "linux":
            with suppress(ProcessLookupError):
                os.killpg(self._game.pid, signal.SIGSTOP if paused else signal.SIGCONT)

    def _start(self, command: list[str]) -> None:
        path = os.pathsep.join([os.environ.get("PATH", os.defpath), *_GAME_FOLDERS])
        if self._game:
            raise ValueError("the game has already started")
        if not command or not shutil.which(command[0], path=path):
            raise ValueError(f"{command[:1]} is not installed")
        environment = _ENVIRONMENT | {"PATH": path, "HOME": str(self._home), "DISPLAY": self.display.name}
        with (self._home / "game.log").open("wb") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "cwd": self._home}
            running = ProcessTree().running([*_OFFLINE, *command], environment, **options)
            self._game = self._stack.enter_context(running)
        if not self._until(lambda: bool(titled_windows(self._xtest.server))):
            raise ValueError("the game opened no window")

    def _window(self) -> Window:
        """Return the game's topmost window, placed and focused, since there is no window manager."""
        if not self._until(lambda: bool(titled_windows(self._xtest.server))):
            raise ValueError("the game has no window")
        window = Window(self._xtest.server, [*titled_windows(self._xtest.server)][-1])
        if window.place().size == self._screen.whole.size and window.place() != self._screen.whole:
            window.handle.configure(x=0, y=0)
        window.handle.set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
        window.disturbed()
        return window

    def _act(self, step: recipe.Move | recipe.Key | recipe.Type) -> None:
        xtest, before = self._xtest, self.pixels()
        self._window()
        if isinstance(step, recipe.Move):
            if not self._screen.holds(Rectangle((step.x, step.y), (1, 1))):
                size = Size(*self._screen.whole.size)
                raise ValueError(f"({step.x}, {step.y}) is outside the {size} screen")
            for nudge in (1, 0):  # Some games heed a pointer only once it has moved within a control.
                xtest.move(step.x + nudge, step.y)
            time.sleep(HOVER_S)
        match step:
            case recipe.Click(_, _, button, times):
                for _ in range(times):
                    xtest.click(recipe.BUTTONS.index(button) + 1, HELD_S / times)
                    time.sleep(HELD_S / times)
            case recipe.Drag(x, y, to_x, to_y, button):
                xtest.button(recipe.BUTTONS.index(button) + 1, True)
                for point in np.linspace((x, y), (to_x, to_y), 6).round().astype(int).tolist():
                    xtest.move(*point)
                    time.sleep(HELD_S)
                xtest.button(recipe.BUTTONS.index(button) + 1, False)
            case recipe.Key(keys, seconds):
                xtest.press(keys.split("+"), seconds)
            case recipe.Type(text):
                for character in text:
                    xtest.press([character], HELD_S / 3)
            case _:
                return
        if not self._until(lambda: not np.array_equal(before, self.pixels()), _REACTION_S):
            raise ValueError("the screen did not change")
        time.sleep(_SETTLE_S)

    def filled_window(self) -> Window:
        """Return the game's window. Raise ``ValueError`` unless it fills the screen."""
        window, whole, server = self._window(), self._screen.whole, self._xtest.server
        places = [Window(server, number).place() for number in titled_windows(server)]
        if whole not in places:
            raise ValueError(f"the game's window is {Size(*places[0].size)}, and not {Size(*whole.size)}")
        return window

    def state(self) -> GameState:
        if self._game is None or self._game.poll() is None:
            return "running"
        return "crashed" if self._game.returncode else "ended"

    def _until(self, condition: Callable[[], bool], timeout_s: float = _TIMEOUT_S) -> bool:
        deadline = time.monotonic() + timeout_s
        while not (met := condition()) and time.monotonic() < deadline:
            if self._game is None or self._game.poll() is not None:
                if not (log := self._home / "game.log").exists():
                    raise ValueError("the game is not running")
                said = log.read_text("utf-8", "replace")[-500:].strip()
                raise ValueError(f"the game is not running; it said: {said}")
            time.sleep(POLL_S)
        return met
