"""From rows to decisions, and on to the terminal."""

import io

import msgspec
import polars as pl
import pytest
from rich.console import Console

from screengauge.protocol import Declaration
from screengauge.reports.terminal import rendered
from screengauge.runs.folder import Run
from screengauge.runs.header import new_header, stack_of
from screengauge.runs.rows import as_rows
from screengauge.suites.grounding.decisions import UNSETTLED
from screengauge.suites.grounding.result import GroundingResult
from screengauge.suites.grounding.summary import summarise

OUTCOMES = {"h": "hit", "m": "miss", "n": "not_proposed", "e": "error", "a": "abstained"}


def rows_of(sessions=30, game="g", kinds="", **paths):
    """Each path is a string with a letter for each target of a session."""
    return as_rows(
        pl.DataFrame(
            {"target": f"{session}-{i}", "frame": f"f{session}", "game": game, "session": f"s{session}"}
            | {
                "scene_class": "menu",
                "kind": kinds[i : i + 1] or "(none)",
                "absent": False,
                "trial": 0,
                "reply": "why",
            }
            | {"path": path, "outcome": OUTCOMES[letter], "proposed": letter != "n", "marks": 7}
            for path, letters in paths.items()
            for session in range(sessions)
            for i, letter in enumerate(letters)
        ).with_columns(
            pl.when(pl.col("path") != "direct").then(pl.col("proposed", "marks")),
            pl.col("kind").replace("(none)", None),
        )
    )


def verdicts(viable_rate=0.5, **options):
    decisions = summarise(rows_of(**options), viable_rate).decisions
    return [decision.verdict for decision in msgspec.structs.astuple(decisions)]


def test_every_outcome_stays_in_the_denominator():
    marks = summarise(rows_of(marks="hhmnnaeh")).paths["marks"]
    assert (marks.n, marks.hits, marks.rate) == (240, 90, 3 / 8)
    assert (marks.outcomes["not_proposed"], marks.outcomes["miss"]) == (60, 30)
    assert (marks.proposed.rate, marks.rate_when_proposed) == (6 / 8, 3 / 6)


def test_breakdowns_part_the_rows():
    by_kind = summarise(rows_of(direct="hhmh", kinds="aab")).by_kind
    assert {kind: rates["direct"].rate for kind, rates in by_kind.items()} == {"a": 1, "b": 0, "(none)": 1}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"direct": "hhhhm", "marks": "hmmmm", "refine": "hhmmm"}, ["yes", "direct", "no", "nowhere"]),
        ({"direct": "hmmmm", "marks": "hhnnn", "refine": "hhhhn"}, ["no", "refine", "yes", "overall"]),
        # Refinement is judged against the answer that it refines, whichever path is best.
        ({"direct": "mmmmm", "marks": "hhhmn", "refine": "hhmmn"}, ["no", "marks", "yes", UNSETTLED]),
        ({"marks": "hmmmm", "refine": "hhhhm"}, [UNSETTLED, "refine", UNSETTLED, "nowhere"]),
        ({"direct": "hm", "marks": "mh", "refine": "hm"}, [UNSETTLED] * 3 + ["nowhere"]),
        ({"direct": "hhhhm", "viable_rate": 0.9}, ["no"] + [UNSETTLED] * 3),
        ({"marks": "mmmmmmnn", "kinds": "aaaaaabb"}, [UNSETTLED] * 3 + ["kind b"]),
        ({"direct": "h" * 99, "marks": "n" * 99, "refine": "n" * 99, "sessions": 1}, [UNSETTLED] * 4),
        ({"direct": "mmmme", "marks": "hhhhe", "refine": "mmmme"}, [UNSETTLED] * 4),
    ],
)
def test_decisions(options, expected):
    assert verdicts(**options) == expected


def test_the_table_fits_80_columns_and_text_stays_text(tmp_path):
    game = "[red]\x1b[2J" + "long" * 30
    rows = rows_of(2000, game, direct="hm", marks="hn", refine="he")
    header = new_header(
        "grounding",
        tmp_path,
        stack_of(Declaration()),
        paths=(),
        edges="",
        corpus_digest="",
        labels_digest="",
        agent={},
    )
    console = Console(file=io.StringIO(), width=80)
    console.print(rendered(GroundingResult(Run(header, rows), tmp_path).sections()))
    shown = console.file.getvalue()
    assert max(map(len, shown.splitlines())) <= 80
    assert "\x1b" not in shown
    assert "[red]\\x1b[2J" in shown
    assert "\N{HORIZONTAL ELLIPSIS}" not in shown
    assert "The first, on frame f0: why" in shown
