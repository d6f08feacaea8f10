"""Run and gate in one command: check the baseline before any call, and leave a verdict whatever happens."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import structs

from screengauge.agents.agent_file import read_agent
from screengauge.errors import NoVerdictError, UsageError, describe
from screengauge.gating.judgement import Judgement, RunCost
from screengauge.gating.sides import open_side, refuse_if_stopped
from screengauge.options import check_margin
from screengauge.reports.outputs import GateOutputs
from screengauge.results import Result
from screengauge.runs.baseline import Side
from screengauge.runs.folder import is_run_folder
from screengauge.runs.layout import REPORT
from screengauge.runs.writer import RunWriter
from screengauge.suites.commits import folder_of, named_commit, names_commit
from screengauge.suites.options import PacedOptions, Policy, SuiteOptions


@contextmanager
def gate_outputs(options: Policy) -> Iterator[None]:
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


def with_baseline(options: Policy, writer: RunWriter, run_suite: Callable[[PacedOptions], Result]) -> Policy:
    """Check what the options say of the gate, and give them with their baseline opened, if they have one.

    For ``against``, the baseline is a run of the other agent, which is made here.
    """
    check_margin(options.margin)
    paced = options if isinstance(options, PacedOptions) else None
    if options.baseline is not None and options.against is not None:
        raise UsageError("--against measures its own baseline, so it takes no --baseline; give one")
    if options.baseline is None and options.against is None:
        if options.markdown or options.junit or (paced and paced.quick):
            raise UsageError(
                "--quick, --markdown and --junit are of a verdict, so they need --baseline or --against"
            )
        return options
    if paced and paced.shard:
        raise UsageError("a shard cannot be gated; join them all, and give the baseline to merge")
    if paced and paced.against is not None:
        return _measured_against(paced, writer, run_suite)
    own = copy.copy(options)
    own.opened_baseline = _open_baseline(options)
    return own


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
    if options.max_dollars is not None:
        own.max_dollars = options.max_dollars - (RunCost.of(result.run).dollars or 0)
    if result.header.findings.stopped or (own.max_dollars is not None and own.max_dollars <= 0):
        raise NoVerdictError(
            f"--max-dollars was reached while {options.against} was measured; repeat with a higher one"
        )
    own.opened_baseline = open_side(other.out)
    return own


def _open_baseline(options: Policy) -> Side:
    """Open the baseline, and refuse one that could give no verdict."""
    assert options.baseline is not None
    if not (file := Path(options.baseline)).exists():
        raise NoVerdictError(
            f"there is no baseline at {file}, so nothing was measured. Run an agent that you trust with no "
            f"--baseline, and record one:\n  screengauge baseline {options.out or 'RUN'} --out {file}"
        )
    refuse_if_stopped(side := open_side(file))
    return side


def report_verdict(
    result: Result, judgement: Judgement, before: Side | None, options: SuiteOptions[object]
) -> None:
    """Give the result its judgement, and write that and the report wherever they are wanted."""
    if options.against and before and before.run and judgement.cost:
        both = structs.replace(judgement.cost, against=RunCost.of(before.run))
        judgement = structs.replace(judgement, cost=both)
    result.judgement = judgement
    GateOutputs.named(options.out, options.markdown, options.junit).finish(judgement, before)
    if options.out is not None:
        page = result.page(judgement, before, None, reviewed_only=options.reviewed_only)
        (file := Path(options.out) / REPORT).write_bytes(page.encode())
        options.say(f"Wrote {file}")
