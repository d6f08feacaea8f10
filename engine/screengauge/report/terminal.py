"""A grounding result in 80 columns."""

from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from screengauge.report.plain import plain
from screengauge.runs.header import Header
from screengauge.stats.rates import UNSPECIFIED, WANTED_HALF_WIDTH, Rate
from screengauge.stats.summary import Rates, Summary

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
        plain(f"Agent: {header.agent.get('kind')}, {header.provider}, {header.precision}"),
        "",
        Text("Hit rate, % (95% interval, clustered by session)", "bold"),
        _rate_table(summary),
        "",
        _outcome_table(summary),
        *_notes(summary),
        "",
        *_decisions(summary),
        "",
        _more_sessions(summary),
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
    table = _table("n", *summary.paths, *["proposed"] * has_marks)

    def add(name: str, rates: Rates, style: str = "") -> None:
        shares = [f"{rate.proposed.rate * 100:.0f}" for rate in rates.values() if rate.proposed]
        n = next(iter(rates.values())).n
        table.add_row(plain(name), f"{n:,}", *map(_rate, rates.values()), *shares[:1], style=style)

    add("overall", summary.paths, "bold")
    groups = {"game": summary.by_game, "scene class": summary.by_scene_class, "kind": summary.by_kind}
    for title, group in groups.items():
        if list(group) != [UNSPECIFIED]:
            table.add_row(f"by {title}", style="dim")
            for name, rates in group.items():
                add(f"  {name}", rates)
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


def _notes(summary: Summary) -> Iterator[Text]:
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
