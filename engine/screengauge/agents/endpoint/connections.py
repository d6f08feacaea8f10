"""HTTP connections that each carry one request at a time, so that a request can be broken off.

httpx2's asynchronous client can cancel a request by itself, and takes twice the CPU time for each.
"""

import socket
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, suppress
from http.cookiejar import CookieJar
from typing import Any, TypeVar

import httpx2

T = TypeVar("T")

CONNECT_TIMEOUT_S = 5.0


class Connection:
    """A client that has one socket at most, which another thread may shut."""

    def __init__(self, http: httpx2.Client) -> None:
        self._http, self._closed = http, False
        self._socket: socket.socket | None = None

    def stream(self, method: str, url: str, body: bytes | None) -> AbstractContextManager[httpx2.Response]:
        return self._http.stream(method, url, content=body, extensions={"trace": self._note_socket})

    def close(self) -> None:
        """End any request that is under way. The server sees that, and can stop working on it."""
        self._closed = True
        self._shut_socket()
        self._http.close()

    def _note_socket(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
            if self._closed:
                self._shut_socket()

    def _shut_socket(self) -> None:
        if self._socket:
            with suppress(OSError):  # It is closed already.
                # A TLS socket's own method stops encrypting first, while the other thread may be sending.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


class Connections:
    """As many connections as are needed at once, kept open for the next request. It is safe for threads."""

    def __init__(self, headers: Mapping[str, str], *, trust_env: bool) -> None:
        self._headers, self._trust_env, self._cookies = headers, trust_env, CookieJar()
        tls = httpx2.create_ssl_context(trust_env=trust_env)
        # A plain context is slow to make. One that asks the system, as on Windows and macOS, is not, and
        # those that share it would shake hands one at a time.
        self._verify = tls if type(tls) is ssl.SSLContext else True
        self._idle = [self._new()]

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def exchange(self, talk: Callable[[Connection], T]) -> Iterator[Future[T]]:
        """Call ``talk`` in a thread of its own. If the block ends first, its request is broken off."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._new()
        outcome = Future[T]()

        def run() -> None:
            try:
                outcome.set_result(talk(connection))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        try:
            yield outcome
        finally:
            if outcome.done():
                self._idle.append(connection)
            else:
                connection.close()

    def _new(self) -> Connection:
        http = httpx2.Client(
            headers=self._headers,
            cookies=self._cookies,
            timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT_S),
            verify=self._verify,
            trust_env=self._trust_env,
        )
        return Connection(http)
