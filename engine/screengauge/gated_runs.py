"""Run and gate in one command: check the baseline before any call, and leave a verdict whatever happens."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import structs

from screengauge.agents.agent_file import read_agent
from screengauge.errors import NoVerdictError, UsageError, describe
from screengauge.gating.judgement import RunCost, no_verdict
from screengauge.gating.sides import open_side, refuse_if_stopped
from screengauge.options import check_margin
from screengauge.reports.outputs import GateOutputs
from screengauge.results import Result
from screengauge.runs.folder import is_run_folder
from screengauge.runs.layout import REPORT
from screengauge.runs.writer import RunWriter
from screengauge.suites.commits import folder_of, named_commit, names_commit
from screengauge.suites.options import PacedOptions, RateOptions


@contextmanager
def gate_outputs(options: RateOptions) -> Iterator[None]:
    """Clear the files of ``--markdown`` and ``--junit``, and put "no verdict" there if the command fails."""
    outputs = GateOutputs.named(None, options.markdown, options.junit)
    try:
        outputs.begin()
        if (
            options.baseline
            and options.out
            and Path(options.baseline).resolve() == Path(options.out).resolve()
        ):
            raise UsageError(f"--out: {options.out} is the baseline; give another folder")
        yield
    except BaseException as error:
        outputs.fail(describe(error))
        raise


def with_baseline(
    options: RateOptions, writer: RunWriter, run_suite: Callable[[PacedOptions], Result]
) -> RateOptions:
    """Check what the options say of the gate. For ``against``, measure the other agent as the baseline."""
    check_margin(options.margin)
    paced = options if isinstance(options, PacedOptions) else None
    against = paced.against if paced else None
    if options.baseline is not None and against is not None:
        raise UsageError("--against measures its own baseline, so it takes no --baseline; give one")
    if options.baseline is None and against is None:
        if options.markdown or options.junit or (paced and paced.quick):
            raise UsageError(
                "--quick, --markdown and --junit are of a verdict, so they need --baseline or --against"
            )
        return options
    if paced and paced.shard:
        raise UsageError("a shard cannot be gated; join them all, and give the baseline to merge")
    if paced and against is not None:
        return _measured_against(paced, writer, run_suite)
    _check_baseline(options)
    return options


def _measured_against(
    options: PacedOptions, writer: RunWriter, run_suite: Callable[[PacedOptions], Result]
) -> PacedOptions:
    """Measure the other agent in a folder within the run's, and give the options that gate against that."""
    if options.against == "":  # Such as a variable that was not set.
        raise UsageError("--against needs a commit or an agent file, and is empty")
    if options.commit is None:
        read_agent(options.agent)  # A fault of its file shows now, before the other agent is paid for.
    other, own = copy.copy(options), copy.copy(options)
    other.against = other.markdown = other.junit = other.history = None
    other.quick = False
    if names_commit(options.against):
        _, other.commit = named_commit("--against", options.against, folder_of(options.agent))
        other.out, other.resume = writer.against / other.commit[:12], not options.replace
        own.build = options.build if options.commit else None
    else:
        other.agent, other.out, other.commit, other.build = (
            options.against,
            writer.against / "agent",
            None,
            None,
        )
    if writer.resumes and not (options.resume or is_run_folder(other.out)):
        raise writer.refusal(
            f"holds a run that was not made against {options.against}; add --resume if it is of this agent"
        )
    options.say(f"Measuring {options.against} first.")
    result = run_suite(other)
    own.baseline = other.out
    if options.max_dollars is not None:
        own.max_dollars = options.max_dollars - (RunCost.of(result.run).dollars or 0)
    if result.header.findings.stopped or (own.max_dollars is not None and own.max_dollars <= 0):
        raise NoVerdictError(
            f"--max-dollars was reached while {options.against} was measured; repeat with a higher one"
        )
    return own


def _check_baseline(options: RateOptions) -> None:
    """Refuse a baseline that could give no verdict, before the agent is called."""
    assert options.baseline is not None
    if not (file := Path(options.baseline)).exists():
        raise NoVerdictError(
            f"there is no baseline at {file}, so nothing was measured. Run an agent that you trust with no "
            f"--baseline, and record one:\n  screengauge baseline {options.out or 'RUN'} --out {file}"
        )
    refuse_if_stopped(open_side(file))


def gate_and_report(result: Result, options: RateOptions) -> None:
    """Give the result its judgement, and write that and the report wherever they are wanted."""
    assert options.baseline is not None
    try:
        result.judgement, before = result.judge(Path(options.baseline), options.margin / 100)
    except NoVerdictError as error:
        result.judgement, before = no_verdict(str(error), options.margin / 100), None
    if getattr(options, "against", None) and before and before.run and (cost := result.judgement.cost):
        both = structs.replace(cost, against=RunCost.of(before.run))
        result.judgement = structs.replace(result.judgement, cost=both)
    GateOutputs.named(options.out, options.markdown, options.junit).finish(result.judgement, before)
    if options.out is not None:
        page = result.page(result.judgement, before, None, reviewed_only=options.reviewed_only)
        (file := Path(options.out) / REPORT).write_bytes(page.encode())
        options.say(f"Wrote {file}")
