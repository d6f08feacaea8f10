"""The pages' templates. Whatever is put into one is escaped, and its control characters are spelled out."""

from importlib import resources

import jinja2
import msgspec
from markupsafe import Markup

from screengauge.gate.verdict import Judgement
from screengauge.report import wording
from screengauge.report.plain import printable
from screengauge.runs.header import Header


def asset(name: str) -> Markup:
    return Markup((resources.files("screengauge.report.page") / name).read_text("utf-8"))


def render(template: str, header: Header, judgement: Judgement | None, **fields: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("screengauge.report", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.get_template(template).render(
        header=header,
        header_json=msgspec.json.format(msgspec.json.encode(header)).decode(),
        judgement=judgement,
        wording=wording,
        style=asset("page.css"),
        **fields,
    )
