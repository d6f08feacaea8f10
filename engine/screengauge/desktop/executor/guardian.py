"""The process that makes all input, and releases it when the agent cannot or should not go on.

Since nothing else presses, no press can slip in between a panic and its release.
"""

import select
from multiprocessing.connection import Connection as Pipe

from Xlib import X, error

from screengauge.desktop import raw_input
from screengauge.desktop.executor.injector import Injector, Request


class Guardian:
    def __init__(self, hello: Request) -> None:
        self._injector = Injector()
        self._server = server = self._injector.server
        self._window = server.create_resource_object("window", hello["window"])
        self._panic_code = raw_input.keycode(server, hello["panic_key"])[0]
        self._dry_run = hello["dry_run"]
        self._ended: str | None = None
        self._window.get_attributes()  # One that does not exist is an error here, and not later.
        self._window.change_attributes(event_mask=X.FocusChangeMask)
        raw_input.listen(server)

    def serve(self, front: Pipe, front_pidfd: int) -> None:
        """Serve until the front dies. Its pidfd shows that; a child of it may hold the pipe open."""
        try:
            while True:
                self._handle_events()
                ready = select.select([self._server, front, front_pidfd], [], [])[0]
                if front_pidfd in ready:
                    return
                if front in ready:
                    front.send(self._carry_out(front.recv()))
        finally:
            self._injector.release_all()

    def _handle_events(self) -> None:
        for event in raw_input.events(self._server):
            if isinstance(event, raw_input.RawEvent):
                if event[:3] == ("key", self._panic_code, True):
                    self._end("the panic key was pressed")
            elif event.type == X.FocusOut and _is_loss(event.mode, event.detail):
                self._injector.release_all()

    def _end(self, why: str) -> None:
        self._ended = why
        self._injector.release_all()

    def _carry_out(self, request: Request) -> str | None:
        """Carry out a request, or return the reason for refusing it."""
        method = request["method"]
        if method == "stop":
            self._end("it was stopped")
        if method == "stop" or self._dry_run:
            return None
        if method != "release":
            focused = self._focused()
            self._handle_events()
            if self._ended or not focused:
                return self._ended or "the window does not have the focus"
        getattr(self._injector, method)(request)
        return None

    def _focused(self) -> bool:
        window = self._server.get_input_focus().focus
        try:
            while not isinstance(window, int) and window != self._window:
                window = window.query_tree().parent
        except error.XError:
            return False
        return not isinstance(window, int)


def _is_loss(mode: int, detail: int) -> bool:
    """Tell whether FocusOut is a real loss: a hotkey's grab, or a move to a child, sends it too."""
    return mode in (X.NotifyNormal, X.NotifyWhileGrabbed) and detail != X.NotifyInferior
