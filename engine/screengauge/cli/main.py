"""The ``screengauge`` command. Verbs import their work when called, which keeps ``--help`` quick."""

import gc
import io
import signal
import sys
from typing import NoReturn

import typer

from screengauge.cli import (
    baseline,
    blame,
    check_agent,
    compare,
    demo,
    doctor,
    gate,
    godot,
    latency,
    marks,
    merge,
    profile,
    quantise,
    record,
    replay,
    report,
    run,
    safety,
    scenarios,
    score,
    transforms,
)
from screengauge.cli.corpus import capture, check, exchange, label, play, split
from screengauge.errors import NoVerdictError, ScreengaugeError

BAD_INPUT, NO_VERDICT = 2, 3


def main() -> None:
    app = typer.Typer(
        help="Measure agents that act on a screen. Start with: screengauge demo",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    suites = typer.Typer(help="Run a suite and store its rows in a run folder.", no_args_is_help=True)
    for suite in (
        run.grounding,
        run.perception,
        latency.latency,
        transforms.transforms,
        replay.replay,
        safety.safety,
        scenarios.scenarios,
    ):
        suites.command()(suite)
    verbs = demo.demo, score.score, merge.merge, baseline.baseline, compare.compare, gate.gate, report.report
    sessions = record.record, replay.rerecord, blame.blame, scenarios.prove
    for verb in (
        *verbs,
        *sessions,
        profile.profile,
        quantise.quantise,
        marks.marks,
        check_agent.check_agent,
        doctor.doctor,
    ):
        app.command()(verb)
    app.add_typer(suites, name="run")
    tools = typer.Typer(help="Capture, label, import, check and split a corpus.", no_args_is_help=True)
    for tool in (
        capture.capture,
        play.play,
        label.label,
        exchange.import_,
        exchange.export,
        check.check,
        split.split,
    ):
        tools.command(tool.__name__.rstrip("_"))(tool)
    app.add_typer(tools, name="corpus")
    app.add_typer(godot.commands(), name="godot")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Redirected on Windows, it would have a legacy code page.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    # A cancelled CI job sends it. As an exception, it lets scratch folders and locks be cleared away.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        app(prog_name="screengauge")
    except SystemExit as ending:
        if ending.code == BAD_INPUT:  # Only the parser exits so.
            from screengauge.cli.misuse import void_outputs

            void_outputs(sys.argv[1:])
        raise
    except NoVerdictError as error:
        _fail(str(error), NO_VERDICT)
    except ScreengaugeError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    finally:
        gc.freeze()  # A last collection over numba's objects would take a quarter of a second.


def _fail(message: str, status: int = BAD_INPUT) -> NoReturn:
    from screengauge.cli.console import say

    say(f"error: {message}")
    sys.exit(status)
