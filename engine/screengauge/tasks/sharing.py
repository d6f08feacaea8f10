"""Find tasks whose episodes would disturb each other, and so must run one at a time."""

from collections.abc import Sequence

from screengauge.options import Notify
from screengauge.tasks.task import Task


def workers_for(tasks: Sequence[Task], asked: int | None, say: Notify) -> int | None:
    """Give how many episodes may run at once, or ``None`` for as many as the machine allows."""
    if asked == 1:
        return asked
    if fixed := next(filter(_has_fixed_port, tasks), None):
        say(
            f"Episodes run one at a time, since {fixed.app.source} starts its server on a fixed port. "
            "Write {port} in its url and its serve to run several."
        )
        return 1
    if asked is None and any(map(_shares_state, tasks)):
        say("Episodes run one at a time, since they share a server or its files. --workers overrides that.")
        return 1
    return asked


def _has_fixed_port(task: Task) -> bool:
    return task.app.settings.serve is not None and "{port}" not in (task.app.settings.url or "")


def _shares_state(task: Task) -> bool:
    """Tell whether a task resets or reads a server that we do not start, and so cannot have a copy of."""
    is_theirs = (task.app.settings.url or "").startswith("http") and not task.app.settings.serve
    return is_theirs and (
        task.settings.setup is not None or not all(each.js for each in task.settings.scripts)
    )
