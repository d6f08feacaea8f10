"""HTTP for an endpoint: what is tried again, what costs a row, and what stops the run."""

import random
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

import httpx2
from tenacity import RetryCallState, Retrying, retry_if_exception

from screengauge.agents.base import Workspace
from screengauge.agents.endpoint.chat import (
    CutOffError,
    Received,
    Reply,
    ServerFaultError,
    WithheldError,
    reply_of,
)
from screengauge.agents.endpoint.connections import CONNECT_TIMEOUT_S, Connection, Connections
from screengauge.agents.endpoint.deadlines import Deadlines
from screengauge.agents.endpoint.options import LONGEST_WAIT_S, EndpointOptions, TokenLimit
from screengauge.agents.endpoint.refusals import is_cut_off, is_flagged, is_over_token_rate
from screengauge.agents.endpoint.usage import total_usage
from screengauge.agents.endpoint.waits import Pause, asked_wait_s
from screengauge.errors import AgentError, CallError
from screengauge.key_echoes import without_key
from screengauge.protocol import Usage

MAX_RESPONSE_BYTES = 16 * 2**20
MOST_FAILURES_IN_A_ROW = 20
_FIRST_WAIT_S = 0.5
_MOST_EXAMINED = 20_000


class UnreachableError(AgentError):
    pass


class TimedOutError(CallError):
    pass


class Client:
    """An endpoint's client, safe for threads."""

    def __init__(self, settings: EndpointOptions, workspace: Workspace) -> None:
        self._settings, self._key, self._timeout_s = settings, settings.key(), workspace.timeout_s
        self.base_url = settings.address
        self.model, self._url = settings.model, settings.completions_url
        self._pause = Pause(workspace.scratch / "pause")
        self._deadlines = Deadlines(workspace.scratch / "turns", settings.concurrency, workspace.timeout_s)
        self._failures_in_a_row = self._replies = 0
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
            if urlsplit(self.base_url).path.startswith("/openai/"):  # Azure's older addresses need this.
                headers["api-key"] = self._key
        # Frames for this machine must not go to a proxy.
        self._connections = Connections(headers, trust_env=not settings.local)

    def close(self) -> None:
        self._connections.close()
        self._deadlines.close()

    def get(self, url: str) -> Received | None:
        """Try once, briefly, for what a server may not offer."""
        with (
            self._connections.exchange(partial(self._send, "GET", url, None)) as request,
            suppress(CallError, TimeoutError),
        ):
            return request.result(CONNECT_TIMEOUT_S + 1)
        return None

    def complete(self, body: bytes, limit: TokenLimit | None, retries: int) -> Reply:
        """Return the model's reply and the cost of all attempts, trying again after a fault that may pass."""
        paid: list[Usage] = []
        retrying = Retrying(
            stop=self._stop_after(retries), wait=_wait_s, retry=retry_if_exception(_may_pass), reraise=True
        )
        try:
            reply = retrying(self._attempt, body, limit, paid)
        except (CallError, UnreachableError) as error:
            if isinstance(error, CallError) and paid:
                error.usage = total_usage(paid)
            self._failures_in_a_row = 0 if isinstance(error, WithheldError) else self._failures_in_a_row + 1
            if self._failures_in_a_row < MOST_FAILURES_IN_A_ROW:
                raise
            message = f"{self.base_url} failed {MOST_FAILURES_IN_A_ROW} requests in a row: {error}"
            raise AgentError(message) from error
        self._failures_in_a_row, self._replies = 0, self._replies + 1
        return reply._replace(usage=total_usage(paid))

    def _stop_after(self, retries: int) -> Callable[[RetryCallState], bool]:
        """Count failed attempts. A rate limit that lets other requests through is a queue, and no failure."""
        failures, replies = 0, self._replies

        def stop(state: RetryCallState) -> bool:
            nonlocal failures, replies
            if not (retries and _is_rate_limit(state) and self._replies > replies):
                failures += 1
            replies = self._replies
            return failures > retries

        return stop

    def _attempt(self, body: bytes, limit: TokenLimit | None, paid: list[Usage]) -> Reply:
        """Send a request once, and add to ``paid`` what it cost, whether or not it gave a reply."""
        self._pause.wait()
        try:
            with self._connections.exchange(partial(self._send, "POST", self._url, body)) as request:
                received = self._deadlines.result(request)
            if received.status != 200:
                raise ServerFaultError(received.cause, received.status)
            reply = reply_of(received, limit)
        except TimeoutError:
            message = f"no answer in {self._timeout_s:g} s; a slow model needs a longer --timeout"
            raise TimedOutError(message) from None
        except CallError as error:
            if error.usage:
                paid.append(error.usage)
            if isinstance(error, ServerFaultError):
                self._examine(error, received)
            raise
        paid.append(reply.usage)
        return reply

    def _examine(self, fault: ServerFaultError, received: Received) -> None:
        """Note what a fault says, and raise another error in its place if trying again is of no use."""
        fault.said = received.text[:_MOST_EXAMINED].lower()
        if is_flagged(fault.status, fault.said):
            raise WithheldError(
                f"the service's content filter refused this input ({received.cause}); "
                "relax the filter, or leave this frame out"
            )
        if is_cut_off(fault.status, fault.said):
            error = CutOffError(
                f"the reply was cut off ({received.cause}); raise the agent file's max_tokens"
            )
            error.while_thinking = True
            raise error
        if is_over_token_rate(fault.said):
            fault.status = 400  # It comes as a rate limit, but no wait would let it through.
        self._raise_if_hopeless(received, fault.status, fault.said)
        if _may_pass(fault):
            fault.asked_wait_s = asked_wait_s(fault.status, received.headers, fault.said)
            if fault.asked_wait_s > LONGEST_WAIT_S:
                raise AgentError(
                    f"{self.base_url} asks to wait {fault.asked_wait_s:.0f} s ({received.cause})"
                )
            self._pause.extend(fault.asked_wait_s)

    def _raise_if_hopeless(self, received: Received, status: int, said: str) -> None:
        """Stop the run at a fault that every request would meet. ``status`` may be from the body."""
        if received.status == 200 and status in (403, 404, 405):
            return  # The key and the address were taken, so it is about this request.
        if status in (400, 401, 404) and "/deployments/" in self.base_url and "?" not in self._url:
            resource = self.base_url.partition("/deployments/")[0]
            raise AgentError(
                f"{self.base_url} answered {received.cause}; a deployment's address needs ?api-version=, "
                f"so set base_url to {resource}/v1, and model to the deployment's name"
            )
        if status in (401, 403) or (status == 400 and re.search(r"api[ _]key", said)):
            variable = self._settings.key_variable
            advice = (
                f"check the key in {variable}"
                if self._key
                else f"no key was sent: set {variable or 'api_key_env in the agent file'}"
            )
            raise AgentError(f"{self.base_url} refused access ({received.cause}); {advice}")
        if status in (404, 405) or status < 400:
            raise AgentError(f"{self.base_url} answered {received.cause}; check base_url and model")
        spent_for_the_day = status == 429 and "perday" in said and "perminute" not in said
        if (
            status == 402
            or spent_for_the_day
            or re.search("insufficient_quota|credit balance is too low", said)
        ):
            raise AgentError(f"{self.base_url} says that the account's quota is spent ({received.cause})")
        if "mmproj" in said:
            raise AgentError(f"{self.base_url} takes no images ({received.cause}); start it with --mmproj")

    def _send(self, method: str, url: str, body: bytes | None, connection: Connection) -> Received:
        started, data = time.perf_counter(), bytearray()
        try:
            with connection.stream(method, url, body) as response:
                for chunk in response.iter_bytes():
                    data += chunk
                    if len(data) > MAX_RESPONSE_BYTES:
                        raise CallError("the response is over the limit of 16 MiB")
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL) as error:
            raise UnreachableError(
                f"cannot reach {self.base_url} ({self._hidden(_first_cause(error))}); "
                "check the server and base_url"
            ) from None
        except httpx2.HTTPError as error:
            raise CallError(f"the connection failed: {self._hidden(_first_cause(error))}") from None
        elapsed_ms = (time.perf_counter() - started) * 1000
        text = self._hidden(data.decode(errors="replace"))
        return Received(response.status_code, text, response.headers, elapsed_ms)

    def _hidden(self, text: str) -> str:
        return without_key(text, self._key)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, ServerFaultError):
        return error.status >= 500 or error.status in (408, 409, 429)
    return isinstance(error, CallError | UnreachableError) and not isinstance(error, WithheldError)


def _is_rate_limit(state: RetryCallState) -> bool:
    error = state.outcome and state.outcome.exception()
    return isinstance(error, ServerFaultError) and error.status == 429


def _wait_s(state: RetryCallState) -> float:
    """Wait as long as the server asked, or else back off: for longest from a rate limit."""
    error, earlier = state.outcome and state.outcome.exception(), min(state.attempt_number - 1, 10)
    if isinstance(error, ServerFaultError) and error.asked_wait_s:
        return error.asked_wait_s + random.uniform(0, _FIRST_WAIT_S) * min(earlier + 1, 4)
    backoff_s = 3**earlier if _is_rate_limit(state) else _FIRST_WAIT_S * 2**earlier
    return float(min(backoff_s, LONGEST_WAIT_S / 4) * random.uniform(1, 1.25))


def _first_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return f"{type(error).__name__}: {error}"
