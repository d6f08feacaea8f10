"""Serve the page on loopback. Every address holds a secret, and a write must come from the page itself."""

import secrets
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import msgspec

from screengauge.collect.labelling.editor import LabelEditor, RefusedError
from screengauge.errors import ScreengaugeError, describe
from screengauge.geometry import FrameBox
from screengauge.json_lines import MAX_LINE_BYTES

_FILES = {
    "": ("page.html", "text/html"),
    "page.js": ("page.js", "text/javascript"),
    "saving.js": ("saving.js", "text/javascript"),
    "typing.js": ("typing.js", "text/javascript"),
    "page.css": ("page.css", "text/css"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Change(msgspec.Struct):
    id: str
    revision: str
    fields: dict[str, Any] = {}  # msgspec copies an empty default.
    black_out: FrameBox | None = None
    discard: bool = False


class LabellingServer(ThreadingHTTPServer):
    def __init__(self, editor: LabelEditor, port: int) -> None:
        self.writing = threading.Lock()
        super().__init__(("127.0.0.1", port), _Handler)
        self.editor, self.secret = editor, secrets.token_urlsafe(18)
        self.address = f"http://127.0.0.1:{self.server_port}/{self.secret}/"

    def server_close(self) -> None:
        """Finish the change under way, so that Ctrl-C never leaves the original of a blacked-out image."""
        super().server_close()
        self.writing.acquire()


class _Handler(BaseHTTPRequestHandler):
    server: LabellingServer
    timeout = 30

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since a log of requests would hold the secret."""

    def do_GET(self) -> None:
        address, host = urlsplit(self.path), self.headers.get("Host", "")
        secret, _, name = address.path[1:].partition("/")
        allowed = host.partition(":")[0] in ("127.0.0.1", "localhost")
        allowed &= secrets.compare_digest(secret.encode(), self.server.secret.encode())
        if not allowed or (self.command == "POST" and self.headers.get("Origin") != f"http://{host}"):
            self._send(HTTPStatus.FORBIDDEN, "text/plain", b"Open the address that screengauge printed.")
            return
        try:
            kind, body = self._write() if self.command == "POST" else self._read(name, address.query)
        except (RefusedError, ValueError, LookupError, TypeError, AttributeError) as error:
            self._send(HTTPStatus.BAD_REQUEST, "text/plain", describe(error).encode())
        except (ScreengaugeError, OSError) as error:  # The change is sound, so the page will send it again.
            self._send(HTTPStatus.SERVICE_UNAVAILABLE, "text/plain", describe(error).encode())
        else:
            self._send(HTTPStatus.OK, kind, body)

    do_POST = do_GET

    def _read(self, name: str, query: str) -> tuple[str, bytes]:
        if name == "frames":
            shown = dict(parse_qsl(query)).get("shown")
            return "application/json", msgspec.json.encode(self.server.editor.frames(shown))
        if name == "picture":
            return "image/png", self.server.editor.picture(dict(parse_qsl(query))["id"])
        file, kind = _FILES[name]
        return kind, (resources.files("screengauge.collect.labelling") / file).read_bytes()

    def _write(self) -> tuple[str, bytes]:
        if not 0 < (length := int(self.headers.get("Content-Length", 0))) <= MAX_LINE_BYTES:
            raise ValueError("a change is up to 16 MiB of JSON")
        change, editor = msgspec.json.decode(self.rfile.read(length), type=_Change), self.server.editor
        with self.server.writing:
            if change.discard:
                outcome = editor.discard(change.id, change.revision)
            elif change.black_out:
                outcome = editor.black_out(change.id, change.revision, change.black_out)
            else:
                outcome = editor.save(change.id, change.revision, change.fields)
        return "application/json", msgspec.json.encode(outcome)

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        headers = _HEADERS | {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in headers.items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # The tab was closed, or has gone on to another picture.
            self.end_headers()
            self.wfile.write(body)
