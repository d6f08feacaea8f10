"""A grounding result."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from screengauge.protocol import PATHS
from screengauge.reports.plain import plain
from screengauge.reports.terminal.tables import add_breakdowns, aligned, new_table
from screengauge.reports.wording import OUTCOME_NAMES, agent_lines, convention_warning, count, questions
from screengauge.runs.header import Header
from screengauge.stats.rates import WANTED_HALF_WIDTH, Rate
from screengauge.suites.grounding.summary import Rates, Summary


def grounding_result(header: Header, summary: Summary) -> RenderableType:
    return Group(
        plain(
            f"Grounding: {count(summary.targets, 'target')}, {count(summary.frames, 'frame')}, "
            f"{count(summary.sessions, 'session')}",
            "bold",
        ),
        *map(plain, agent_lines(header)),
        *(plain(note, "yellow") for note in header.findings.notes),
        *(plain(warning, "bold yellow") for warning in [convention_warning(header)] if warning),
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


def _rate_table(summary: Summary) -> Table:
    has_marks = summary.median_marks is not None
    paths = [path for path in PATHS if path in summary.paths or path in summary.lacking]
    table = new_table("n", *paths, *["proposed"] * has_marks)

    def add(name: str, rates: Rates, style: str = "") -> None:
        shares = [f"{rate.proposed.rate * 100:.0f}" for rate in rates.values() if rate.proposed]
        n = next(iter(rates.values())).n
        cells = (_rate(rates[path]) if path in rates else "lacks it" if style else "-" for path in paths)
        table.add_row(plain(name), f"{n:,}", *cells, *shares[:1], style=style)

    add("overall", summary.paths, "bold")
    add_breakdowns(table, add, summary.by_game, summary.by_scene_class, summary.by_kind)
    return table


def _rate(rate: Rate) -> str:
    return aligned(rate.rate, rate.low, rate.high)


def _outcome_table(summary: Summary) -> Table:
    table = new_table(*OUTCOME_NAMES.values())
    for path, rate in summary.paths.items():
        counts = {outcome: f"{n:,}" for outcome, n in rate.outcomes.items()}
        if rate.proposed is None:
            counts["not_proposed"] = "-"
        table.add_row(path, *(counts[outcome] for outcome in OUTCOME_NAMES))
    return table


def _notes(header: Header, summary: Summary) -> Iterator[Text]:
    if summary.lacking:
        yield Text(f"Not measured, because the agent lacks it: {', '.join(summary.lacking)}.")
    if header.trials > 1:
        yield Text(f"Each target was asked {header.trials} times, and each time counts in n.")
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
    for question, decision in questions(summary.decisions).items():
        yield Text.assemble(f"{question} ", plain(decision.verdict, "bold"))
        yield Padding.indent(plain(decision.evidence.replace("; ", "\n")), 2)


def _more_sessions(summary: Summary) -> Text:
    if summary.sessions < 2:
        return Text("One session gives no interval, nor an estimate of how many more are needed.")
    needs = ", ".join(f"{path} {rate.more_sessions_needed:,}" for path, rate in summary.paths.items())
    return Text(f"More sessions needed for ±{WANTED_HALF_WIDTH * 100:g} points: {needs}")
