"""A timed run, or one of scenarios, as titled tables, which the terminal and the page lay out alike."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from screengauge.gating.checks import Checks
from screengauge.reports.wording import MEASURE_NAMES, change_cells, in_percent
from screengauge.suites.latency.summary import LatencySummary, Phase, Range
from screengauge.suites.latency.timing import Conditions
from screengauge.suites.latency.verdict import milliseconds
from screengauge.suites.profile.summary import Profile
from screengauge.suites.scenarios.summary import summarise_trials
from screengauge.suites.scenarios.trials import Trial

_MOST_OPERATORS = 8


class Row(NamedTuple):
    name: str
    cells: list[str]
    nested: bool = False


class Section(NamedTuple):
    title: str
    headings: list[str]
    rows: list[Row]
    notes: list[str] = []  # noqa: RUF012


def sections(checks: Checks) -> Iterator[Section]:
    if checks.scenarios:
        yield _scenarios(checks.scenarios)
    if checks.timing is None or checks.latency is None:
        return
    summary, conditions = checks.latency, checks.timing.conditions
    if not (checks.profile and summary.against):
        yield _percentiles(summary)
    if summary.against:
        yield _ratios(summary)
    yield _resources(summary, conditions)
    if checks.profile:
        yield _accuracy(checks.profile)
        yield _slowest(checks.profile)
        yield _operators(checks.profile)


def _scenarios(trials: list[Trial]) -> Section:
    rows = [
        Row(
            name,
            [
                f"{each.score * 100:.0f}",
                f"{each.passes.count} of {each.trials}",
                in_percent(each.passes.rate, each.passes.low, each.passes.high),
                f"{each.worker_s:.1f}",
                f"{each.harness_s:.1f}",
            ],
        )
        for name, each in summarise_trials(trials).items()
    ]
    headings = ["checks, %", "trials passed", "pass rate, %", "worker, s", "harness, s"]
    return Section("Scores (95% interval over trials)", headings, rows)


def _row(phase: str, *cells: str) -> Row:
    call, _, within = phase.partition(".")
    return Row(within or call, list(cells), bool(within))


def _times(times: Range) -> str:
    ends = f"({milliseconds(times.low)}-{milliseconds(times.high)})"
    return f"{milliseconds(times.estimate)} {ends.replace('0.', '.') if times.high < 1 else ends}"


def _ratio(ratio: Range) -> str:
    return (
        f"{ratio.estimate:.2f} ({ratio.low:.2f}-{ratio.high:.2f})"
        if ratio.high < 1e6
        else f"{ratio.estimate:.2f}"
    )


def _percentiles(summary: LatencySummary) -> Section:
    rows = [
        _row(
            name if "." in name else f"{name} x{phase.n}",
            *map(_times, (phase.p50_ms, phase.p95_ms, phase.p99_ms)),
        )
        for name, phase in summary.phases.items()
    ]
    notes = ["? marks an end that needs more calls."] * any("?" in row.cells[-1] for row in rows)
    notes += [f"{call} was not timed: {why}." for call, why in summary.unmeasured.items()]
    return Section("Time, ms (95% interval, clustered by process)", ["p50", "p95", "p99"], rows, notes)


def _ratios(summary: LatencySummary) -> Section:
    def mean(phase: Phase | None) -> str:
        return milliseconds(phase.mean_ms) if phase else "-"

    calls = [name.partition(".")[0] for name in summary.phases]
    names = sorted(summary.phases | summary.against, key=lambda name: calls.index(name.partition(".")[0]))
    rows = []
    for name in names:
        ratio = summary.ratios.get(name)
        cells = (_ratio(ratio.total), _ratio(ratio.typical)) if ratio else ("-", "-")
        rows.append(_row(name, mean(summary.against.get(name)), mean(summary.phases.get(name)), *cells))
    headings = ["against", "agent", "ratio", "typical call"]
    return Section("Mean time, ms, and agent over against (95% interval)", headings, rows)


def _resources(summary: LatencySummary, conditions: Conditions) -> Section:
    sides = {"against": summary.against, "agent": summary.phases}
    columns = [name for name in (*sides, "watched") if name in summary.footprints]
    peaks = [summary.footprints[name] for name in columns]
    rows = [
        Row("peak memory, MB", [f"{peak.memory_mb:,.0f}" for peak in peaks]),
        Row("in the median process", [f"{summary.typical_memory_mb[name]:,.0f}" for name in columns], True),
        Row("threads", [str(peak.threads) for peak in peaks]),
    ]
    if summary.gpus:
        rows.append(
            Row("GPU memory, MB", [f"{p.gpu_memory_mb:,.0f}" if p.gpu_memory_mb else "-" for p in peaks])
        )
    for call, whole in summary.phases.items():
        if whole.cpu_ms is not None:
            cpu_ms = {side: phases[call].cpu_ms for side, phases in sides.items() if call in phases}
            found = [(cpu_ms | {"watched": whole.watched_cpu_ms}).get(name) for name in columns]
            rows.append(
                Row(f"CPU ms for each {call}", ["-" if ms is None else milliseconds(ms) for ms in found])
            )
    notes = [f"Watched: {conditions.watched}."] * bool(conditions.watched)
    for gpu in summary.gpus:
        figures = {"up to {:,.0f} MB in use": gpu.memory_mb, "mean load {:.0f}%": gpu.load_percent}
        said = [form.format(figure) for form, figure in figures.items() if figure is not None]
        throttling = f"throttled by {' and '.join(gpu.throttled)}" if gpu.throttled else "not throttled"
        notes.append(f"{gpu.name}: {', '.join([*said, throttling])}.")
    notes.append(f"Machine: {summary.machine}{'' if summary.gpus else ', no GPU'}.")
    notes += [f"It was busy: {summary.busy}."] * bool(summary.busy)
    return Section("Resources", columns, rows, notes)


def _accuracy(profile: Profile) -> Section:
    ours, theirs = profile.accuracy["agent"], profile.accuracy.get("against")
    if theirs is None:
        rows = [
            Row(MEASURE_NAMES[m], [f"{e.n:,}", in_percent(e.rate, e.low, e.high)]) for m, e in ours.items()
        ]
        return Section("Accuracy, % (95% interval, clustered by session)", ["n", "agent"], rows)
    rows = []
    for measure in (each for each in MEASURE_NAMES if each in ours or each in theirs):
        n = (ours.get(measure) or theirs[measure]).n
        rates = [f"{side[measure].rate:.1%}" if measure in side else "-" for side in (theirs, ours)]
        change = profile.changes.get(measure)
        rows.append(
            Row(MEASURE_NAMES[measure], change_cells(change) if change else [f"{n:,}", *rates, "", ""])
        )
    notes = [f"{MEASURE_NAMES[measure]}: {cause}." for measure, cause in profile.cause.items()]
    headings = ["n", "against", "agent", "points", "95% interval"]
    return Section("Accuracy, paired and clustered by session", headings, rows, notes)


def _slowest(profile: Profile) -> Section:
    compared = "against" in profile.accuracy
    rows = [
        Row(
            slow.frame,
            [
                *[milliseconds(slow.against_ms or 0)] * compared,
                milliseconds(slow.ms),
                slow.costliest_phase or "-",
            ],
        )
        for slow in profile.slowest_frames
    ]
    return Section("Slowest frames, ms", [*["against"] * compared, "agent", "mostly in"], rows)


def _operators(profile: Profile) -> Section:
    costs = {
        side: {f"{each.model}: {each.name}": each.ms for each in operators}
        for side, operators in sorted(profile.operators.items())
    }
    greatest: Counter[str] = Counter()
    for spent in costs.values():
        greatest |= Counter(spent)
    rows = [
        Row(name, [milliseconds(spent[name]) if name in spent else "-" for spent in costs.values()])
        for name, _ in greatest.most_common(_MOST_OPERATORS)
    ]
    note = (
        "From a few frames under onnxruntime's profiler, which slows them."
        if rows
        else "No ONNX model ran in Python."
    )
    return Section("Costliest ONNX operators, ms a frame", list(costs), rows, [note])
