"""The connections to an endpoint: proxies, certificates, reuse, and breaking a request off."""

import shutil
import socket
import ssl
import subprocess
from contextlib import closing, contextmanager, suppress
from functools import partial

import httpx2
import pytest

from harness import missing
from screengauge.agents.endpoint.connections import Connections

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nSet-Cookie: replica=7\r\n\r\n"


@pytest.fixture(autouse=True)
def _no_proxy_of_this_machines(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.settimeout(30)
        yield listening


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        missing("openssl")
    folder = tmp_path_factory.mktemp("tls")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out certificate"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *f"{request} {names}".split()], cwd=folder, check=True, capture_output=True)
    return folder / "certificate"


def address(listener, scheme="http"):
    return f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"


def status_of(url, connection):
    with connection.stream("GET", url, None) as response:
        response.read()
        return response.status_code


@contextmanager
def accepted(listener, certificate=None):
    theirs, _ = listener.accept()
    theirs.settimeout(30)
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, certificate.with_name("key"))
        theirs = context.wrap_socket(theirs, server_side=True)
    with theirs:
        yield theirs


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_request_that_is_given_up_is_broken_off(listener, certificate, monkeypatch, scheme):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    exchange = Connections({}, trust_env=True).exchange(partial(status_of, address(listener, scheme)))
    request = exchange.__enter__()
    with accepted(listener, certificate if scheme == "https" else None) as theirs:
        assert theirs.recv(4096).startswith(b"GET")
        exchange.__exit__(None, None, None)
        assert theirs.recv(4096) == b""
        assert isinstance(request.exception(30), httpx2.HTTPError)


def test_an_unknown_certificate_is_refused(listener, certificate):
    with (
        closing(Connections({}, trust_env=True)) as connections,
        connections.exchange(partial(status_of, address(listener, "https"))) as request,
    ):
        with suppress(OSError), accepted(listener, certificate) as theirs:
            assert theirs.recv(4096) == b""  # Where the system judges it, that is after the handshake.
        assert isinstance(request.exception(30), httpx2.ConnectError)


def test_a_slow_handshake_holds_up_no_other_where_the_system_has_the_certificates(listener, monkeypatch):
    truststore = pytest.importorskip("truststore", reason="the oldest httpx2 never asks the system")
    monkeypatch.setattr(
        httpx2, "create_ssl_context", lambda **_: truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )
    talk = partial(status_of, address(listener, "https"))
    with (
        closing(Connections({}, trust_env=False)) as connections,
        connections.exchange(talk) as one,
        connections.exchange(talk) as other,
    ):
        with accepted(listener) as first, accepted(listener) as second:
            assert [first.recv(1), second.recv(1), one.done(), other.done()] == [
                b"\x16",
                b"\x16",
                False,
                False,
            ]
        assert one.exception(30)
        assert other.exception(30)


def test_the_environments_proxy_is_used_and_its_connection_is_kept(listener, monkeypatch):
    monkeypatch.setenv("http_proxy", address(listener))
    with socket.create_server(("127.0.0.1", 0)) as server, closing(Connections({}, trust_env=True)) as kept:
        talk = partial(status_of, f"{address(server)}/models")
        first = kept.exchange(talk)
        request = first.__enter__()
        with accepted(listener) as proxy:
            assert proxy.recv(4096).startswith(f"GET {address(server)}/models".encode())
            proxy.sendall(OK)
            assert request.result(30) == 200
            first.__exit__(None, None, None)
            with kept.exchange(talk), kept.exchange(talk), accepted(listener) as second:
                assert [b"replica=7" in each.recv(4096) for each in (proxy, second)] == [True, True]
