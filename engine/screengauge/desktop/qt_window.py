"""A window that says where Qt finds each click. Run as a module; it answers one line for each that it reads.

The first line is the screen to open on. Every later one asks for the next click.
"""

import json
import sys
import time
from collections import deque

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QMouseEvent, QWindow

_LOGICAL_SIZE, _OFFSET = (400, 240), QPoint(37, 23)
_TIMEOUT_S = 2.0


class _ClickRecorder(QWindow):
    def __init__(self) -> None:
        super().__init__()
        self.clicks: deque[tuple[float, float]] = deque()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.clicks.append((event.position().x(), event.position().y()))


def main() -> None:
    application = QGuiApplication([])
    name = json.loads(sys.stdin.readline())
    screen = next(each for each in application.screens() if each.name() == name)
    window = _ClickRecorder()
    window.setScreen(screen)
    window.setFlags(Qt.WindowType.FramelessWindowHint)
    window.setPosition(screen.geometry().topLeft() + _OFFSET)
    window.resize(*_LOGICAL_SIZE)
    window.show()
    while not window.isExposed():
        application.processEvents()
    size = window.width(), window.height()
    _reply({"id": int(window.winId()), "scale": window.devicePixelRatio(), "size": size})
    for _ in sys.stdin:
        deadline = time.monotonic() + _TIMEOUT_S
        while not window.clicks and time.monotonic() < deadline:
            application.processEvents()
        _reply(window.clicks.popleft() if window.clicks else None)


def _reply(value: object) -> None:
    print(json.dumps(value), flush=True)  # noqa: T201


if __name__ == "__main__":
    main()
