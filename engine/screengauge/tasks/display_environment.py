"""An X11 program or a Godot game as an environment."""

from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import cast

from msgspec import structs
from Xlib.error import ConnectionClosedError

from screengauge.apps.display_app import DisplayApp
from screengauge.apps.godot_game import GodotGame
from screengauge.apps.snapshot import Snapshot
from screengauge.apps.x11_actions import key_names
from screengauge.desktop.observer import Observer
from screengauge.desktop.raw_input import key_name, keycode
from screengauge.errors import GodotError, UsageError
from screengauge.sessions.schema import GameState
from screengauge.tasks.environment import Environment, ScriptError
from screengauge.tasks.task import Task, filled_app
from screengauge.tasks.verification import Pixels, verify
from screengauge.turns import Action, Verification


class DisplayEnvironment(Environment):
    """A new process, display and home folder for each episode. An observer on the display sees the input."""

    app: DisplayApp
    observer: Observer

    def __init__(self) -> None:
        self._apps, self._observers = ExitStack(), ExitStack()
        self._game: GodotGame | None = None
        """It is kept, since its project is then imported only once."""
        self._just_before: Pixels | None = None

    def start(self, task: Task, seed: int) -> None:
        file = filled_app(task.app, {"seed": str(seed)})
        if self._game:
            self._game.settings = file.settings
        else:
            self._apps.close()
            self.app = self._apps.enter_context(closing(cast("DisplayApp", file.make_app())))
            self._game = self.app if isinstance(self.app, GodotGame) else None
        self.app.start(file.view)
        self.observe()

    def observe(self) -> None:
        self.observer = self._observers.enter_context(closing(Observer(self.app.display)))

    def look(self) -> Snapshot:
        return self.app.snapshot()

    def act(self, action: Action) -> None:
        self._just_before = self.app.picture()
        self.app.act(action)

    def verification(self, before: Snapshot, after: Snapshot) -> Verification:
        assert self._just_before is not None
        return verify(before.pixels, self._just_before, after.pixels)

    def received(self, sent: Action) -> list[Action] | None:
        """Give what was pressed and let go again, with where the pointer was."""
        seen = self.observer.watch()
        names = [each.input for each in seen if each.event == "down" and each.source is not None]
        names = [name for name in names if name not in self.observer.held]
        buttons = [int(name.removeprefix("button ")) for name in names if name.startswith("button ")]
        if sent.kind not in ("click", "key"):  # How the others are made of presses is not taken apart.
            return [structs.replace(sent, target="", mark=None)] if names else []
        arrived = [Action("click", self.observer.pointer, button) for button in buttons]
        if keys := "+".join(name for name in names if not name.startswith("button ")):
            is_as_sent = sent.kind == "key" and keys == "+".join(self.pressed_keys(sent))
            arrived.append(Action("key", text=sent.text if is_as_sent else keys))
        return arrived

    def pressed_keys(self, action: Action) -> list[str]:
        """List the keys that make a ``key`` action, each by the observer's name for it."""
        server, keys = self.observer.server, []
        try:
            for code, shifted in (keycode(server, name) for name in key_names(action.text)):
                keys += ["Shift_L", key_name(server, code)] if shifted else [key_name(server, code)]
        except ValueError as error:
            raise UsageError(f"cannot carry out {action}: {error}") from error
        return list(dict.fromkeys(keys))

    def state(self) -> GameState:
        return self.app.state()

    def places(self) -> dict[str, str]:
        return {"home": str(self.app.home)}

    def working_folder(self, task: Task) -> Path:
        return self.app.home

    def evaluate(self, expression: str, *, as_truth: bool = False) -> object:
        if self._game is None:
            return super().evaluate(expression)
        try:
            value = self._game.evaluate(expression)
        except GodotError as error:
            raise ScriptError(str(error)) from error
        return bool(value) if as_truth else value

    def finish(self, was_over: bool) -> None:
        with suppress(ConnectionClosedError):
            self._observers.close()
        if self._game:
            self._game.stop()
        else:
            self._apps.close()

    def close(self) -> None:
        with self._apps, suppress(ConnectionClosedError):
            self._observers.close()
