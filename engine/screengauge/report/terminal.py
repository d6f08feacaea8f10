"""A grounding result in 80 columns."""

from collections.abc import Iterator
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from screengauge.contract import PATHS
from screengauge.report.plain import plain
from screengauge.runs.header import UNDECLARED, Header, Stack
from screengauge.stats.rates import UNSPECIFIED, WANTED_HALF_WIDTH, Rate
from screengauge.stats.summary import Rates, Summary

_MOST_CELLS = 50
_OUTCOME_NAMES = {
    "hit": "hit",
    "miss": "wrong choice",
    "not_proposed": "never proposed",
    "bad_reply": "bad reply",
    "abstained": "abstained",
    "error": "error",
}


def grounding_result(header: Header, summary: Summary) -> RenderableType:
    return Group(
        plain(
            f"Grounding: {_count(summary.targets, 'target')}, {_count(summary.frames, 'frame')}, "
            f"{_count(summary.sessions, 'session')}",
            "bold",
        ),
        *_stack("Agent", header.agent, header),
        *_stack("Perception", header.agent.get("perception", {}), header.perception),
        *_wrong_convention(header),
        "",
        Text("Hit rate, % (95% interval, clustered by session)", "bold"),
        _rate_table(summary),
        "",
        _outcome_table(summary),
        *_notes(header, summary),
        "",
        *_decisions(summary),
        "",
        _more_sessions(summary),
    )


def _stack(title: str, settings: dict[str, Any], stack: Stack | None) -> Iterator[Text]:
    if stack is None:
        return
    name = settings.get("model") or settings.get("factory") or " ".join(settings.get("command", ()))
    runtime = [f"{library} {version}" for library, version in stack.runtime.items()]
    parts = [
        settings.get("kind"),
        name,
        settings.get("convention"),
        *runtime[:1],
        stack.provider,
        stack.precision,
    ]
    yield plain(f"{title}: {', '.join(part for part in parts if part and part != UNDECLARED)}")
    if stack.undeclared:
        yield Text(f"  {UNDECLARED}: {', '.join(stack.undeclared)}")


def _wrong_convention(header: Header) -> Iterator[Text]:
    if better := header.findings.better_convention:
        cap = f" with max_pixels {better.max_pixels}" if better.max_pixels else ""
        yield Text(
            f"The convention looks wrong: direct hits {better.rate_as_read:.1%} as read, and would hit "
            f"{better.rate:.1%} under {better.convention}{cap}.",
            "bold yellow",
        )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _table(*columns: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column(overflow="fold")
    for column in columns:
        table.add_column(column, justify="right", no_wrap=True)
    return table


def _rate_table(summary: Summary) -> Table:
    has_marks = summary.median_marks is not None
    paths = [path for path in PATHS if path in summary.paths or path in summary.lacking]
    table = _table("n", *paths, *["proposed"] * has_marks)

    def add(name: str, rates: Rates, style: str = "") -> None:
        shares = [f"{rate.proposed.rate * 100:.0f}" for rate in rates.values() if rate.proposed]
        n = next(iter(rates.values())).n
        cells = (_rate(rates[path]) if path in rates else "lacks it" if style else "-" for path in paths)
        table.add_row(plain(name), f"{n:,}", *cells, *shares[:1], style=style)

    add("overall", summary.paths, "bold")
    groups = {"game": summary.by_game, "scene class": summary.by_scene_class, "kind": summary.by_kind}
    for title, group in groups.items():
        if list(group) != [UNSPECIFIED]:
            table.add_row(f"by {title}", style="dim")
            for name, rates in list(group.items())[:_MOST_CELLS]:
                add(f"  {name}", rates)
            if len(group) > _MOST_CELLS:
                table.add_row(f"  {len(group) - _MOST_CELLS:,} more in --json", style="dim")
    return table


def _rate(rate: Rate) -> str:
    interval = f"({rate.low * 100:.0f}-{rate.high * 100:.0f})"
    return f"{rate.rate * 100:5.1f} {interval:>8}"


def _outcome_table(summary: Summary) -> Table:
    table = _table(*_OUTCOME_NAMES.values())
    for path, rate in summary.paths.items():
        counts = {outcome: f"{count:,}" for outcome, count in rate.outcomes.items()}
        if rate.proposed is None:
            counts["not_proposed"] = "-"
        table.add_row(path, *(counts[outcome] for outcome in _OUTCOME_NAMES))
    return table


def _notes(header: Header, summary: Summary) -> Iterator[Text]:
    if summary.lacking:
        yield Text(f"Not measured, because the agent lacks it: {', '.join(summary.lacking)}.")
    if header.edges == "inclusive":
        yield Text("All four edges of a box count as hits.")
    for path, cost in summary.usage.items():
        figures = {
            "{:,} tokens in": cost.prompt_tokens,
            "{:,} out": cost.completion_tokens,
            "median latency {:,.0f} ms": cost.median_latency_ms,
        }
        yield Text(f"{path}: " + ", ".join(form.format(n) for form, n in figures.items() if n is not None))
    if summary.median_marks is not None:
        yield Text(f"The median frame has {summary.median_marks:g} marks.")
    if summary.first_error is not None:
        yield plain(f"Errors count as misses. The first, on {summary.first_error}", "red")


def _decisions(summary: Summary) -> Iterator[RenderableType]:
    decisions = summary.decisions
    for question, decision in {
        "Is direct viable?": decisions.direct_viable,
        "Which path should the agent prefer?": decisions.preferred_path,
        "Does refinement earn its extra call?": decisions.refinement_earns_its_call,
        "Where is perception the limit?": decisions.perception_limit,
    }.items():
        yield Text.assemble(f"{question} ", plain(decision.verdict, "bold"))
        yield Padding.indent(plain(decision.evidence.replace("; ", "\n")), 2)


def _more_sessions(summary: Summary) -> Text:
    if summary.sessions < 2:
        return Text("One session gives no interval, nor an estimate of how many more are needed.")
    needs = ", ".join(f"{path} {rate.more_sessions_needed:,}" for path, rate in summary.paths.items())
    return Text(f"More sessions needed for ±{WANTED_HALF_WIDTH * 100:g} points: {needs}")
