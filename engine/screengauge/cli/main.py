"""The ``screengauge`` command. Verbs import their work when called, which keeps ``--help`` quick."""

import gc
import io
import signal
import sys
from typing import NoReturn

import typer

from screengauge.cli import godot
from screengauge.cli.command_list import GroupedByJob
from screengauge.errors import NoVerdictError, ScreengaugeError
from screengauge.suites import SUITES

BAD_INPUT, NO_VERDICT = 2, 3


def main() -> None:
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
    app = application([word for word in sys.argv[1:] if not word.startswith("-")][:1])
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

            names = [each.name for each in app.registered_commands] + [
                each.name for each in app.registered_groups
            ]
            void_outputs(sys.argv[1:], map(str, names))
        raise
    except NoVerdictError as error:
        _fail(str(error), NO_VERDICT)
    except ScreengaugeError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    finally:
        gc.freeze()  # A last collection over numba's objects would take a quarter of a second.


def application(first_word: list[str]) -> typer.Typer:
    """Make the commands. Making one takes time, so all but the one that is named are only listed."""
    app = typer.Typer(
        cls=GroupedByJob,
        help="Measure agents that act on a screen. Start with: screengauge demo",
        epilog="Exit status: 0 done or passed, 1 failed, 2 bad usage or input, 3 no verdict. "
        "COMMAND --help lists a command's options. The manual starts at docs/README.md.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    if first_word == ["godot"]:
        app.add_typer(godot.commands(), name="godot")
        return app
    from screengauge.cli import check_agent, doctor, marks, quantise, verbs
    from screengauge.cli.commands import command_for, listed_only

    run = _group("Run a suite of measurements, and store the results in the folder that --out names.")
    for name, verb in (verbs.VERBS | {suite: verbs.suite_verb(suite) for suite in SUITES}).items():
        words = SUITES.get(name, name).split()
        if words[:1] == first_word:
            (run if words[0] == "run" else app).command(words[-1])(command_for(verb))
        elif len(words) == 1:
            app.command(words[0])(listed_only(verb))
    for other in (quantise.quantise, marks.marks, check_agent.check_agent, doctor.doctor):
        app.command(other.__name__.replace("_", "-"))(other)
    corpus = _group("Work on a corpus: a folder of screenshots, labelled with the things to find in them.")
    if first_word == ["corpus"]:
        from screengauge.cli.corpus import add_failures, capture, check, exchange, harvest, label, play, split

        for tool in (
            capture.capture,
            play.play,
            label.label,
            exchange.import_,
            exchange.export,
            check.check,
            split.split,
        ):
            corpus.command(tool.__name__.rstrip("_"))(tool)
        corpus.command("harvest")(command_for(harvest.VERB))
        corpus.command("add-failures")(command_for(add_failures.VERB))
    for name, group in {"run": run, "corpus": corpus, "godot": typer.Typer(help=godot.HELP)}.items():
        app.add_typer(group, name=name)
    return app


def _group(summary: str) -> typer.Typer:
    return typer.Typer(cls=GroupedByJob, help=summary, no_args_is_help=True)


def _fail(message: str, status: int = BAD_INPUT) -> NoReturn:
    from screengauge.cli.console import say

    say(f"error: {message}")
    sys.exit(status)
