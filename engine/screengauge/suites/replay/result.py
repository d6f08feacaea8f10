"""A finished replay."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from screengauge.gating.judgement import EXIT_STATUS
from screengauge.reports.sections import Section
from screengauge.results import Checks
from screengauge.runs.folder import Run
from screengauge.suites.replay.replays import Replayed, read_replays


class ReplayResult(Checks):
    row_noun = "session"
    purpose = (
        "The agent was shown recorded sessions again, and had to act at every tick as it was expected to."
    )
    replays: list[Replayed]

    def __init__(self, run: Run, folder: Path) -> None:
        super().__init__(run, folder)
        self.replays = read_replays(folder)

    def exit_status(self) -> int:
        if any(session.changed_runtime for session in self.replays):
            return EXIT_STATUS["no verdict"]
        return super().exit_status()

    def json_fields(self) -> dict[str, Any]:
        return super().json_fields() | {"sessions": {each.name: each.summary() for each in self.replays}}

    def page_figures(self, inputs: Path | None) -> Iterator[Section]:
        from screengauge.reports.page.sessions import player_widget
        from screengauge.suites.replay.page import replay_steps

        links = {
            self.check_name("replay", each.name): (place, each.divergence.got.tick)
            for place, each in enumerate(self.replays)
            if each.divergence
        }
        yield player_widget(replay_steps(self.replays, self.header, inputs), links)
