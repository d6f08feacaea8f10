"""Rendering a page. What is put into a template is escaped, and its control characters are spelled out."""

import base64
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from urllib.parse import urlencode

import jinja2
import msgspec
from markupsafe import Markup

from screengauge.gating.judgement import Judgement
from screengauge.reports import wording
from screengauge.reports.lead import Lead
from screengauge.reports.page.history_charts import charts
from screengauge.reports.plain import printable, with_spaces
from screengauge.reports.sections import Section, Widget
from screengauge.runs.header import Header
from screengauge.runs.history import Series

_STYLES = ("base.css", "lead.css", "tables.css", "charts.css", "drawing.css", "gallery.css", "player.css")
_FIRST_SCRIPTS = ("elements.js", "theme.js", "address.js")


def render(template: str, title: str, lead: Lead, scripts: Sequence[str] = (), **fields: object) -> str:
    """Fill in a template that extends ``layout.html``. ``scripts`` run after those that every page has."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader("screengauge", name) for name in ("reports/page/html", "suites")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals |= {"wording": wording, "history_charts": charts, "gallery_link": gallery_link}
    environment.filters |= {
        "number": "{:,}".format,
        "percent": "{:.1%}".format,
        "centred": lambda change, reach: min(max(0.5 + 50 * change / reach, 0), 1),
        "sentence": lambda words: f"{words[:1].upper()}{words[1:]}.",
        "slug": lambda words: words.replace(" ", "-"),
        "with_spaces": with_spaces,
        "indented_json": lambda value: msgspec.json.format(msgspec.json.encode(value)).decode(),
    }
    code = _joined("scripts", (*_FIRST_SCRIPTS, *scripts))
    return environment.get_template(template).render(
        title=title,
        lead=lead,
        style=_joined("styles", _STYLES),
        script=code,
        script_digest=base64.b64encode(hashlib.sha256(code.encode()).digest()).decode(),
        **fields,
    )


def run_page(
    header: Header,
    judgement: Judgement | None,
    title: str,
    lead: Lead,
    lines: Sequence[str],
    sections: Sequence[Section],
    history: Series,
) -> str:
    """Lay out a run as its lead and some sections. ``lines`` say what ran."""
    widgets = [section for section in sections if isinstance(section, Widget)]
    return render(
        "run.html",
        title,
        lead,
        [script for widget in widgets for script in widget.scripts],
        header=header,
        judgement=judgement,
        lines=lines,
        sections=sections,
        links={name: place for widget in widgets for name, place in widget.links.items()},
        history=history,
    )


def gallery_link(filters: Mapping[str, str]) -> str:
    """Give the address, within a page, of the gallery with these filters chosen."""
    return f"#gallery?{urlencode(filters)}"


def script_data(value: object) -> bytes:
    """Encode JSON that is safe inside a script element."""
    return msgspec.json.encode(value).replace(b"<", b"\\u003c")


def _joined(folder: str, names: Iterable[str]) -> Markup:
    files = resources.files("screengauge.reports.page") / folder
    return Markup("\n".join((files / name).read_text("utf-8") for name in names))
