"""Leave no pass behind when a command line is refused before its command can start."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from screengauge.errors import ScreengaugeError

_WRITE_RUNS = ("run", "merge", "score", "demo", "profile")


def void_outputs(arguments: Sequence[str]) -> None:
    """Void the run or the verdict that these arguments would have replaced, as far as they can be read."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for option in ("--out", "--junit", "--markdown", "--baseline", "--corpus", "--margin"):
        parser.add_argument(option, type=Path, nargs="?")
    with suppress(argparse.ArgumentError, ScreengaugeError, OSError):
        named, (verb, *rest) = parser.parse_known_args([*arguments, ""])
        if verb in _WRITE_RUNS:
            from screengauge.cli.options import PROFILE_OUT
            from screengauge.runs.writer import void_run

            if out := named.out or (PROFILE_OUT if verb == "profile" else None):
                void_run(out)
        elif verb in ("gate", "report"):
            from screengauge.reports.outputs import GateOutputs

            run = next((Path(word) for word in rest if word and Path(word).is_dir()), None)
            outputs = GateOutputs(run, named.markdown, named.junit)
            outputs.fail("its command line was refused")
            outputs.begin()
