"""Evaluate JavaScript in a page through the browser's own protocol, which costs less than Playwright's."""

from typing import Any

from playwright.sync_api import CDPSession, Error

from screengauge.errors import ExpressionError

_OUTCOME = """async function (asTruth) {
    const value = await (typeof this === "function" ? this() : this);
    return asTruth ? Boolean(value) : value;
}"""
_FALSY_NUMBERS = ("NaN", "-0", "0n")


def evaluate(session: CDPSession, expression: str) -> Any:
    """Give the value of an expression of ours, or raise Playwright's ``Error``."""
    options = {"expression": expression, "awaitPromise": True, "returnByValue": True}
    answer = session.send("Runtime.evaluate", options)
    if "exceptionDetails" in answer:
        raise Error(_thrown(answer))
    return answer["result"].get("value")


def run_script(session: CDPSession, source: str, *, as_truth: bool) -> object:
    """Run a user's JavaScript as the browser's console would, and give its value or only its truth.

    A promise is awaited and a function is called. What the script throws is raised as ``ExpressionError``.
    """
    # The block keeps the script's own names apart from the page's.
    answer = session.send("Runtime.evaluate", {"expression": f"{{\n{source}\n}}", "replMode": True})
    if "exceptionDetails" in answer and "Illegal return" in _thrown(answer):
        answer = session.send("Runtime.evaluate", {"expression": f"async () => {{\n{source}\n}}"})
    if "exceptionDetails" not in answer and (held := answer["result"].get("objectId")):
        call = {"objectId": held, "functionDeclaration": _OUTCOME, "arguments": [{"value": as_truth}]}
        answer = session.send("Runtime.callFunctionOn", call | {"awaitPromise": True, "returnByValue": True})
    if "exceptionDetails" in answer:
        raise ExpressionError(_thrown(answer))
    value = answer["result"].get("value")
    if (number := answer["result"].get("unserializableValue")) and as_truth:
        return number not in _FALSY_NUMBERS
    return bool(value) if as_truth else value


def _thrown(answer: dict[str, Any]) -> str:
    exception = answer["exceptionDetails"].get("exception", {})
    return str(exception.get("description", exception.get("value"))).partition("\n")[0]
