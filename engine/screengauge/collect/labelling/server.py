"""Serve the page on loopback. Every address holds a secret, and a write must come from the page itself."""

import errno
import secrets
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from pathlib import PurePath
from typing import Any
from urllib.parse import parse_qs, urlsplit

import msgspec

from screengauge.collect.labelling.address import (
    Address,
    corpus_key,
    last_address,
    new_secret,
    remember_address,
)
from screengauge.collect.labelling.editor import LabelEditor, RefusedError
from screengauge.errors import ImageError, ScreengaugeError, UsageError, describe
from screengauge.geometry import FrameBox
from screengauge.json_lines import MAX_LINE_BYTES
from screengauge.options import Notify

_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'",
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


class _Review(msgspec.Struct):
    revisions: dict[str, str]
    approved: bool


class LabellingServer(ThreadingHTTPServer):
    allow_reuse_address = sys.platform != "win32"  # There it would share a port that is in use.
    request_queue_size = 64

    def __init__(self, editor: LabelEditor, address: Address, say: Notify) -> None:
        self.writing = threading.Lock()
        super().__init__(("127.0.0.1", address.port), _Handler)
        self.editor, self.secret, self._say = editor, address.secret, say
        self.address = f"http://127.0.0.1:{self.server_port}/{self.secret}/"
        self.files = {file.name: file for file in (resources.files(__package__) / "page").iterdir()}

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Give one line for a failed request, and none where the browser only lost interest in it."""
        if (error := sys.exception()) and not isinstance(error, ConnectionError | TimeoutError):
            self._say(f"A request failed: {describe(error)}")

    def server_close(self) -> None:
        """Finish the change under way, so that Ctrl-C never leaves the original of a blacked-out image."""
        super().server_close()
        self.writing.acquire()


def open_server(editor: LabelEditor, port: int, renew_secret: bool, say: Notify) -> LabellingServer:
    """Listen at the corpus's last address, or on ``port`` if that is not 0."""
    last = last_address(editor.file)
    secret = new_secret() if renew_secret else last.secret
    try:
        server = LabellingServer(editor, Address(port or last.port, secret), say)
    except OSError as error:
        if port:
            in_use = error.errno == errno.EADDRINUSE
            cause = (
                "is in use, perhaps by another `corpus label`" if in_use else f"is refused ({error.strerror})"
            )
            raise UsageError(f"--port: port {port} {cause}; give another, or leave --port out") from error
        server = LabellingServer(editor, Address(0, secret), say)
    remember_address(editor.file, Address(server.server_port, secret))
    return server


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
            kind, body = self._write(name) if self.command == "POST" else self._read(name, address.query)
        except (ConnectionError, TimeoutError):
            raise
        except (RefusedError, ValueError, LookupError, TypeError, AttributeError) as error:
            self._send(HTTPStatus.BAD_REQUEST, "text/plain", describe(error).encode())
        except ImageError as error:
            self._send(HTTPStatus.UNPROCESSABLE_ENTITY, "text/plain", describe(error).encode())
        except (ScreengaugeError, OSError) as error:  # The change is sound, so the page will send it again.
            self._send(HTTPStatus.SERVICE_UNAVAILABLE, "text/plain", describe(error).encode())
        else:
            self._send(HTTPStatus.OK, kind, body)

    do_POST = do_GET

    def _read(self, name: str, query: str) -> tuple[str, bytes]:
        editor, ids = self.server.editor, parse_qs(query).get("id", [])
        if name == "frames":
            return _json(editor.frames(ids))
        if name == "revisions":
            corpus = {"key": corpus_key(editor.file), "name": editor.file.resolve().parent.name}
            return _json(corpus | {"frames": editor.revisions(), "faults": {x: editor.fault(x) for x in ids}})
        if name == "picture":
            return "image/png", editor.picture(ids[0])
        if name == "thumbnail":
            return "image/jpeg", editor.thumbnail(ids[0])
        file = self.server.files[name or "page.html"]
        return _TYPES[PurePath(file.name).suffix], file.read_bytes()

    def _write(self, name: str) -> tuple[str, bytes]:
        if not 0 < (length := int(self.headers.get("Content-Length", 0))) <= MAX_LINE_BYTES:
            raise ValueError("a change is up to 16 MiB of JSON")
        body, editor = self.rfile.read(length), self.server.editor
        if name == "reviews":
            review = msgspec.json.decode(body, type=_Review)
            with self.server.writing:
                return _json(editor.review(review.revisions, review.approved))
        change = msgspec.json.decode(body, type=_Change)
        with self.server.writing:
            if change.discard:
                outcome = editor.discard(change.id, change.revision)
            elif change.black_out:
                outcome = editor.black_out(change.id, change.revision, change.black_out)
            else:
                outcome = editor.save(change.id, change.revision, change.fields)
        return _json(outcome)

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        headers = _HEADERS | {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _json(value: object) -> tuple[str, bytes]:
    return "application/json", msgspec.json.encode(value)
