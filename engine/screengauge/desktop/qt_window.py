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
_PATIENCE_S = 2.0


class _Window(QWindow):
    def __init__(self) -> None:
        super().__init__()
        self.clicks: deque[tuple[float, float]] = deque()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.clicks.append((event.position().x(), event.position().y()))


def main() -> None:
    application = QGuiApplication([])
    name = json.loads(sys.stdin.readline())
    screen = next(each for each in application.screens() if each.name() == name)
    window = _Window()
    window.setScreen(screen)
    window.setFlags(Qt.WindowType.FramelessWindowHint)
    window.setPosition(screen.geometry().topLeft() + _OFFSET)
    window.resize(*_LOGICAL_SIZE)
    window.show()
    while not window.isExposed():
        application.processEvents()
    opened = {
        "id": int(window.winId()),
        "scale": window.devicePixelRatio(),
        "size": [window.width(), window.height()],
    }
    sys.stdout.write(json.dumps(opened) + "\n")
    sys.stdout.flush()
    for _ in sys.stdin:
        deadline = time.monotonic() + _PATIENCE_S
        while not window.clicks and time.monotonic() < deadline:
            application.processEvents()
        sys.stdout.write(json.dumps(window.clicks.popleft() if window.clicks else None) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
