"""The pages' templates. Whatever is put into one is escaped, and its control characters are spelled out."""

import base64
import hashlib
from importlib import resources

import jinja2
import msgspec
from markupsafe import Markup

from screengauge.reports import wording
from screengauge.reports.plain import printable


def render(template: str, script: str | None = None, **fields: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("screengauge.reports", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["indented_json"] = lambda value: msgspec.json.format(
        msgspec.json.encode(value)
    ).decode()
    code = _asset("elements.js") + _asset(script) if script else ""
    return environment.get_template(template).render(
        wording=wording,
        style=_asset("page.css"),
        script=code,
        script_digest=base64.b64encode(hashlib.sha256(code.encode()).digest()).decode(),
        **fields,
    )


def script_data(value: object) -> bytes:
    """JSON that is safe inside a script element."""
    return msgspec.json.encode(value).replace(b"<", b"\\u003c")


def _asset(name: str) -> Markup:
    return Markup((resources.files("screengauge.reports.page") / name).read_text("utf-8"))
