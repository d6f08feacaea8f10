"""Judge and report finished runs. No agent is called."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from screengauge.api.suites import open_result
from screengauge.errors import describe
from screengauge.options import (
    DEFAULT_MARGIN,
    Baseline,
    By,
    Junit,
    Location,
    Margin,
    Markdown,
    Notify,
    Option,
    ReviewedOnly,
    RunFolder,
    quietly,
    with_options,
)

if TYPE_CHECKING:
    from screengauge.gating.judgement import Judgement


@with_options
def gate(
    run: RunFolder,
    baseline: Baseline = None,
    *,
    margin: Margin = DEFAULT_MARGIN,
    markdown: Markdown = None,
    junit: Junit = None,
) -> "Judgement":
    """Judge whether the agent got worse, and keep the verdict in the run's folder.

    The judgement's ``verdict`` is "pass", "fail" or "no verdict". Only the first is a pass.
    """
    from screengauge.reports.outputs import GateOutputs
    from screengauge.runner import judge_run

    outputs = GateOutputs.named(run, markdown, junit)
    try:
        outputs.begin()
        judgement, before = judge_run(Path(run), _path(baseline), margin)
        outputs.finish(judgement, before)
    except Exception as error:
        outputs.fail(describe(error))
        raise
    return judgement


@with_options
def baseline(
    run: RunFolder,
    out: Annotated[Location, Option("The baseline to write, or to replace.", "FILE")],
    *,
    say: Notify = quietly,
) -> Path:
    """Record a run's outcomes in a small file to commit, for the gate."""
    from screengauge.gating.renewal import record_baseline, shortfall_lines

    side = record_baseline(Path(run), Path(out), say)
    say(f"Recorded {len(side.outcomes):,} outcomes of the {side.header.suite} suite in {out}. Commit it.")
    for line in shortfall_lines(side):
        say(line)
    return Path(out)


@with_options
def report(
    run: RunFolder,
    baseline: Baseline = None,
    *,
    margin: Margin = DEFAULT_MARGIN,
    corpus: Annotated[
        Location | None, Option("Where the corpus or the sessions are, if moved.", "FOLDER")
    ] = None,
    reviewed_only: ReviewedOnly = False,
    by: By = None,
    say: Notify = quietly,
) -> Path:
    """Write RUN/report.html, with the last gate's verdict, or with one against --baseline."""
    from screengauge.agents.embeddings import TextSimilarity
    from screengauge.gating.record import recall
    from screengauge.runner import judge_run, read_result
    from screengauge.runs.folder import is_run_folder
    from screengauge.runs.layout import REPORT

    file = (folder := Path(run)) / REPORT
    if is_run_folder(folder):  # If this fails, the last page must not stand for it.
        file.unlink(missing_ok=True)
    result = open_result(folder, by=by) if by else read_result(folder)
    result.similarity = TextSimilarity(say)
    judgement, before = recall(folder) if baseline is None else judge_run(result, Path(baseline), margin)
    file.write_bytes(result.page(judgement, before, _path(corpus), reviewed_only).encode())
    say(f"Wrote {file}")
    return file


def _path(location: Location | None) -> Path | None:
    return None if location is None else Path(location)
