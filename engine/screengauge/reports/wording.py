"""What every layout says in the same words."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from screengauge.gating.judgement import Judgement, RunCost
from screengauge.reports.model_server import misreading_warning, server_lines
from screengauge.runs.cost import money
from screengauge.runs.header import UNDECLARED, Header, Stack
from screengauge.stats.paired import Difference

MEASURE_NAMES = {
    "text": "text recall",
    "cer": "character errors",
    "text_precision": "text precision",
    "elements": "element recall",
    "precision": "element precision",
    "scene_class": "scene class",
}
LOWER_IS_BETTER = ("cer",)
CAUSE_MEANINGS = {
    "perception": "A control that the agent needed had no mark, or it misread text that it needed.",
    "grounding": "The agent meant one control, and hit another or nothing.",
    "action choice": "The agent's step was right, and it chose the wrong action for it.",
    "plan": "The agent acted as it meant to, and that did not reach the goal.",
    "execution": "The input was lost, was refused, or arrived somewhere else.",
    "game": "The app crashed, hung, or did not answer a right action.",
    "unknown": "The evidence does not settle it.",
}
MEANING_NAMES = {"corpus": "corpus", "runtime": "runtime", "agent": "agent", "circumstance": "also"}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def measure_name(path: str) -> str:
    return MEASURE_NAMES.get(path, path)


def listed(parts: Sequence[str]) -> str:
    """Join parts as a sentence does: "a, b and c"."""
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def verdict_lines(judgement: Judgement) -> Iterator[str]:
    """Say what a verdict rests on: its caveats, and what it cost."""
    yield from caveats(judgement)
    if judgement.cost:
        yield cost_line(judgement.cost)


def caveats(judgement: Judgement) -> Iterator[str]:
    """Say which targets a verdict compared, if not all, and give its notes."""
    if judgement.comparison and judgement.comparison.growth:
        yield f"The corpus differs from the baseline's. Targets: {judgement.comparison.growth}."
    yield from judgement.notes


def cost_line(cost: RunCost) -> str:
    other = f" The other side of --against: {_cost_words(cost.against)}." if cost.against else ""
    return f"Cost: {_cost_words(cost)}.{other}"


def _cost_words(cost: RunCost) -> str:
    price = "" if cost.dollars is None else f", for {money(cost.dollars)}"
    return f"{count(cost.rows, 'answer')}{price}"


def on_axis(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def in_percent(rate: float, low: float, high: float) -> str:
    return f"{rate * 100:.1f} ({low * 100:.0f}-{high * 100:.0f})"


def milliseconds(ms: float) -> str:
    """Format a time to three figures, or to the microsecond."""
    if not 0 < ms < math.inf:
        return "0" if ms == 0 else "?"
    return f"{ms:.{min(max(2 - math.floor(math.log10(ms)), 0), 3)}f}"


def aligned_percent(share: Any) -> str:
    """Give a ``rate`` with its ``low`` and ``high``, padded so that a column of them lines up."""
    interval = f"({share.low * 100:.0f}-{share.high * 100:.0f})"
    return f"{share.rate * 100:5.1f} {interval:>8}"


def change_cells(change: Difference) -> list[str]:
    """Give a change's cells, under the headings n, before, after, points and interval."""
    interval = f"{100 * change.low:+.1f} to {100 * change.high:+.1f}"
    return [
        f"{change.n:,}",
        f"{change.before:.1%}",
        f"{change.after:.1%}",
        f"{100 * change.difference:+.1f}",
        interval,
    ]


def agent_lines(header: Header) -> Iterator[str]:
    yield from stack_lines("Agent", header.agent, header)
    yield from server_lines(header)
    if header.perception:
        yield from stack_lines("Perception", header.agent.get("perception", {}), header.perception)


def convention_warning(header: Header) -> str | None:
    better = header.findings.better_convention
    return misreading_warning(better) if better else None


def stack_lines(title: str, settings: dict[str, Any], stack: Stack) -> Iterator[str]:
    name = settings.get("model") or settings.get("factory") or " ".join(settings.get("command", ()))
    runtime = [f"{library} {version}" for library, version in stack.runtime.items()]
    parts = [
        settings.get("kind"),
        name,
        settings.get("convention"),
        *runtime,
        stack.provider,
        stack.precision,
    ]
    yield f"{title}: {', '.join(part for part in parts if part and part != UNDECLARED)}"
    if stack.undeclared:
        yield f"  {UNDECLARED}: {', '.join(stack.undeclared)}"
