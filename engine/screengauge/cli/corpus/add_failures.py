"""``screengauge corpus add-failures``."""

from screengauge.api.sessions import AddedFailures, add_failures
from screengauge.cli.commands import Verb


def _show(result: AddedFailures, as_json: bool) -> int:
    from screengauge.cli.console import say, show_json

    if as_json:
        show_json(result)
        return 0
    say(f"Targets added: {len(result.added):,}. Added before: {result.repeated:,}.")
    if result.skipped:
        say(
            f"Grounding failures left out, since what they meant is not certain: {result.skipped:,}. "
            "A task's solution, or an episode that succeeded, can confirm it."
        )
    if result.added:
        say(
            f"Check them, and review their privacy, with: screengauge corpus label {result.corpus}\n"
            "The gate guards them from the next baseline that is made on this corpus."
        )
    return 0


VERB = Verb(add_failures, _show)
