"""The gate: judge a run folder, against a baseline or by its own rows."""

from pathlib import Path

from screengauge.errors import NoVerdictError, UsageError
from screengauge.gating.judgement import OUTCOME_OF, Check, Judgement, judgement_of, no_verdict
from screengauge.gating.rates import judge
from screengauge.gating.sides import open_side, run_to_judge, side_of
from screengauge.runs.baseline import Side

_NOTHING_TO_JUDGE = (
    "the run has nothing to judge; for a verdict on speed, give run latency --budgets or --against"
)


def gate(run: Path, baseline: Path | None, margin: float) -> tuple[Judgement, Side | None]:
    """Judge a run, with ``margin`` in points. Also returns the baseline, if it came to a comparison."""
    # Under half a point it is far more likely to be a fraction than to be meant.
    if not 0.5 <= margin < 100:
        raise UsageError(f"--margin: expected points, from 0.5 to under 100, found {margin}")
    margin /= 100
    try:
        after = side_of(str(run), run_to_judge(run))
        if after.header.absolute:
            return judge_absolutely(after, margin), None
        if baseline is None or not baseline.exists():
            file = baseline or "baseline.json"
            raise NoVerdictError(
                f"there is no baseline{f' at {baseline}' if baseline else ''}. Record one from a run "
                f"that you trust, commit it, and name it here:\n  screengauge baseline {run} --out {file}\n"
                f"  screengauge gate RUN --baseline {file}"
            )
        before = open_side(baseline)
        return judge(before, after, margin), before
    except NoVerdictError as error:
        return no_verdict(str(error), margin), None


def judge_absolutely(run: Side, margin: float) -> Judgement:
    """Judge a suite whose every row must hit. One failure is a defect, whatever the baseline had."""
    assert run.run is not None
    verdicts = {outcome: verdict for verdict, outcome in OUTCOME_OF.items()}
    rows = run.run.rows.select("path", "target", "outcome", "reply").iter_rows()
    checks = [
        Check(
            path if run.header.suite == "safety" else f"{path} {target}", verdicts.get(outcome, "fail"), reply
        )
        for path, target, outcome, reply in rows
    ]
    missing = set(run.header.paths) - set(run.outcomes["path"])
    checks += [Check(path, "no verdict", "it was not checked") for path in sorted(missing)]
    checks = checks or [Check("checks", "no verdict", _NOTHING_TO_JUDGE)]
    return judgement_of(checks, margin, notes=run.header.findings.notes)
