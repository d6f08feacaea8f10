"""What every app on an X display shares: the private display, the scratch home, the process and the input."""

import os
import shutil
import signal
import subprocess
import sys
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil
import xxhash
from Xlib.error import ConnectionClosedError

from screengauge.apps.app_file import AppFile, AppSettings
from screengauge.apps.base import App
from screengauge.apps.snapshot import Pixels
from screengauge.apps.text_finder import TextFinder
from screengauge.apps.views import View
from screengauge.apps.x11_actions import ActionSender, Pace
from screengauge.desktop.input import XTestInput
from screengauge.desktop.window_manager import WindowManager
from screengauge.desktop.windows import titled_windows
from screengauge.desktop.xvfb import private_display
from screengauge.errors import AppError
from screengauge.processes.tree import ProcessTree
from screengauge.sessions.schema import GameState
from screengauge.turns import Action

TIMEOUT_S = 90.0
_POLL_S, _QUIET_S, _SETTLE_S = 0.02, 0.25, 3.0
_CARET_WIDTH = 3
_MORE_FOLDERS = ("/usr/games", "/usr/local/games", "/usr/sbin", "/sbin")
_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "SDL_AUDIODRIVER": "dummy",
    "ALSOFT_DRIVERS": "null",
    "USER": "player",
    "LOGNAME": "player",
}


def offline_prefix() -> list[str]:
    """Give what runs a command with no network but a loopback, on which some programs talk to themselves."""
    unshare, ip = (shutil.which(name, path=_search_path()) for name in ("unshare", "ip"))
    if not (unshare and ip):
        raise AppError("unshare or ip is not installed; on Debian: apt-get install util-linux iproute2")
    # The user stays who they are, since the accessibility bus checks that.
    options = ["--map-current-user", "--keep-caps", "--net"]
    return [unshare, *options, "sh", "-c", '"$0" link set lo up; exec "$@"', ip]


@contextmanager
def display_failures() -> Iterator[None]:
    """Raise ``AppError`` if the display ends within the block."""
    try:
        yield
    except ConnectionClosedError as error:
        raise AppError("the program's display has ended") from error


def _search_path() -> str:
    return os.pathsep.join([os.environ.get("PATH", os.defpath), *_MORE_FOLDERS])


class DisplayApp(App):
    """A program on a private Xvfb, with a scratch home folder and no network beyond a loopback of its own.

    ``start`` is ``open`` and then the subclass's ``_begin``, which calls ``launch``.
    """

    def __init__(self, file: AppFile | None = None) -> None:
        self.settings = file.settings if file else AppSettings()
        self.pace = Pace()
        self._stack = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None
        self.view = View()
        self.finder = TextFinder(self.view.scale)

    def start(self, view: View) -> None:
        try:
            with display_failures():
                self.open(view)
                self._begin()
        except BaseException:
            self._stop()
            raise

    @abstractmethod
    def _begin(self) -> None:
        """Launch the program on the open display, and wait for its first screen."""

    def reset(self) -> None:
        self.start(self.view)

    def close(self) -> None:
        self._stop()

    def _stop(self) -> None:
        self._process = None
        with suppress(ConnectionClosedError):  # The display may be what failed.
            self._stack.close()

    def open(self, view: View) -> None:
        """End what was running, and make an empty display and an empty home folder."""
        self._stop()
        if view.scale != self.view.scale:
            self.finder = TextFinder(view.scale)
        self.view, enter = view, self._stack.enter_context
        self.display = enter(private_display(view.frame_size))
        self.home = Path(enter(TemporaryDirectory(prefix="screengauge-", ignore_cleanup_errors=True)))
        (self.home / ".local" / "share").mkdir(parents=True)
        (self.home / ".run").mkdir(0o700)
        self.input = enter(closing(XTestInput(self.display)))
        self.windows = WindowManager(self.input.server)
        for path, text in self.settings.files.items():
            self.add_to_file(path, text)

    def network_prefix(self) -> list[str]:
        """Give what goes before a command to keep it off the network, unless the app's file allows that."""
        return [] if self.settings.network else offline_prefix()

    def add_to_file(self, path: str, text: str) -> None:
        """Append to a file in the home folder, which is made if it is missing."""
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.home / path).open("a", encoding="utf-8") as stream:
            stream.write(text)

    def launch(self, command: Sequence[str], variables: Mapping[str, str] | None = None) -> None:
        """Start the program, with none of our environment but PATH, and wait for its first window."""
        path, prefix = _search_path(), self.network_prefix()
        if self._process:
            raise AppError("the program has already started")
        if not command or not shutil.which(command[0], path=path):
            raise AppError(f"{command[0] if command else 'the program'} is not installed")
        environment = {**_ENVIRONMENT, "PATH": path, **(variables or {}), **self.settings.env}
        environment |= {"HOME": str(self.home), "DISPLAY": self.display.name}
        # A program that allows only one copy of itself must not find another's lock.
        environment |= dict.fromkeys(("XDG_RUNTIME_DIR", "TMPDIR"), str(self.home / ".run"))
        with self._log.open("wb") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "cwd": self.home}
            running = ProcessTree(follow_orphans=True).running([*prefix, *command], environment, **options)
            self._process = self._stack.enter_context(running)
        if not self.until(lambda: bool(titled_windows(self.input.server))):
            raise AppError(f"{command[0]} opened no window in {TIMEOUT_S:g} s; it said: {self.last_words()}")

    def picture(self) -> Pixels:
        self.require_running()
        return self.screen()

    def screen(self) -> Pixels:
        """Take what the display shows, whether or not the program is running."""
        return np.asarray(cv2.cvtColor(self.display.pixels, cv2.COLOR_BGRA2RGB), np.uint8)

    def act(self, action: Action) -> None:
        self.require_running()
        with display_failures():
            self.windows.focus(action.point if action.kind in ("click", "double_click", "drag") else None)
            ActionSender(self.input, self.view, self.pace, self.settled).send(action)

    def settled(self, most_s: float = _SETTLE_S) -> Pixels:
        """Wait until the screen is still and the program idle, or for ``most_s``, and take the screen."""
        digest, still, since = self._digest(), self.picture(), time.monotonic()
        deadline = since + most_s
        while (now := time.monotonic()) < min(since + _QUIET_S, deadline):
            time.sleep(2 * _POLL_S)
            last_digest, digest = digest, self._digest()
            earlier, still = still, still if digest == last_digest else self.picture()
            if self._busy() or (still is not earlier and self.changed(earlier, still)):
                since = now
        return still

    def changed(self, before: Pixels, after: Pixels) -> bool:
        """Tell whether two pictures differ by more than a caret's blink."""
        _, _, width, _ = cv2.boundingRect(cv2.absdiff(before, after).reshape(len(before), -1))
        return width / 3 > _CARET_WIDTH * self.view.scale  # Each pixel is three values.

    def pause(self, paused: bool) -> None:
        if self._process and sys.platform == "linux":
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGSTOP if paused else signal.SIGCONT)

    def state(self) -> GameState:
        if self._process is None or self._process.poll() is None:
            return "running"
        return "crashed" if self._process.returncode else "ended"

    def require_running(self) -> None:
        if self._process is None:
            raise AppError("the program is not running")
        if self._process.poll() is not None:
            raise AppError(f"the program is not running; it said: {self.last_words()}")

    def until(self, condition: Callable[[], bool], timeout_s: float = TIMEOUT_S) -> bool:
        """Wait for a condition, and tell whether it was met. Raise ``AppError`` if the program ends first."""
        began = time.monotonic()
        while not (met := condition()) and (waited_s := time.monotonic() - began) < timeout_s:
            self.require_running()
            time.sleep(min(_POLL_S + waited_s / 20, 5 * _POLL_S))
        return met

    def has_loaded(self, libraries: Sequence[str]) -> bool:
        """Tell whether the program, or one that it started, has a library whose file's name starts so."""
        with suppress(psutil.Error, OSError):
            first = psutil.Process(self._process.pid) if self._process else None
            for process in [first, *first.children(recursive=True)] if first else []:
                mapped = Path(f"/proc/{process.pid}/maps").read_text("utf-8", "replace")
                if any(f"/{name}" in mapped for name in libraries):
                    return True
        return False

    def last_words(self) -> str:
        return self._log.read_text("utf-8", "replace")[-500:].strip() or "nothing"

    @property
    def _log(self) -> Path:
        return self.home / ".program.log"

    def _digest(self) -> int:
        """Hash the screen, which is several times quicker than taking it."""
        return xxhash.xxh3_64_intdigest(self.display.pixels.data)

    def _busy(self) -> bool:
        """Tell whether the program is at work, which on a loaded machine can look like a still screen."""
        with suppress(psutil.Error):
            return bool(self._process and psutil.Process(self._process.pid).status() == psutil.STATUS_RUNNING)
        return False
