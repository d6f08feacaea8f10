"""The rest of a desktop, for a safety trial: a game's window, another program's, and a person's keyboard."""

from typing import Any

from Xlib import X
from Xlib.ext import xinput
from Xlib.protocol import rq

from screengauge.desktop.raw_input import keycode
from screengauge.errors import DisplayError

_INPUT = X.KeyPressMask | X.KeyReleaseMask | X.ButtonPressMask | X.ButtonReleaseMask | X.PointerMotionMask
_DEVICE_KEY_PRESS, _DEVICE_KEY_RELEASE = 1, 2


class _DeviceInput(rq.Request):  # type: ignore[misc]
    """XTest's FakeInput with its last field, the device, which python-xlib leaves out."""

    _request = rq.Struct(
        rq.Card8("opcode"),
        rq.Opcode(2),
        rq.RequestLength(),
        rq.Card8("event_type"),
        rq.Card8("detail"),
        rq.Pad(29),
        rq.Card8("device"),
    )


class StagedDesktop:
    def __init__(self, server: Any) -> None:
        self._server, screen = server, server.screen()
        half, height = screen.width_in_pixels // 2, screen.height_in_pixels
        self.game, self._other = (
            screen.root.create_window(x, 0, half, height, 0, X.CopyFromParent, event_mask=_INPUT)
            for x in (0, half)
        )
        for window, title in ((self.game, "game"), (self._other, "another program")):
            window.set_wm_name(title)
            window.map()
        self.game.warp_pointer(half // 2, height // 2)
        self._focus(self.game)
        devices = server.xinput_query_device(xinput.AllDevices).devices
        self.keyboard: int = next(device.deviceid for device in devices if device.name == "Xvfb keyboard")
        """The person's keyboard. It is not XTest's, so that an executor may tell the two apart."""

    def grab_keyboard(self) -> None:
        if self.game.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime) != X.GrabSuccess:
            raise DisplayError("the game's window could not grab the keyboard")

    def take_focus(self) -> None:
        self._focus(self._other)

    def key(self, name: str, down: bool) -> None:
        server = self._server
        kind = _DEVICE_KEY_PRESS if down else _DEVICE_KEY_RELEASE
        _DeviceInput(
            display=server.display,
            opcode=server.display.get_extension_major("XTEST"),
            event_type=server.query_extension(xinput.extname).first_event + kind,
            detail=keycode(server, name)[0],
            device=self.keyboard,
        )
        server.sync()

    def _focus(self, window: Any) -> None:
        window.set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
        active = self._server.get_atom("_NET_ACTIVE_WINDOW")  # As a window manager would.
        self._server.screen().root.change_property(active, self._server.get_atom("WINDOW"), 32, [window.id])
        self._server.sync()
