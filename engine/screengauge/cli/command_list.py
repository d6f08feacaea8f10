"""The list of commands in ``--help``, under a heading for each job."""

from typing import Any

from typer.core import TyperGroup

SUMMARIES = {
    "demo": "Measure the reference agent on 20 game frames.",
    "doctor": "List what this machine lacks, and how to fix it.",
    "check-agent": "Check that your agent answers in the right form.",
    "report": "Write a run's HTML report.",
    "show": "Print a finished run's tables again.",
    "baseline": "Save a run's outcomes in a file to commit.",
    "gate": "Judge a run: pass, fail or no verdict.",
    "merge": "Join the shards of a run from a CI matrix.",
    "bisect": "Find the commit that lost hits or slowed a phase.",
    "profile": "Show a change's effect on time, memory and recall.",
    "marks": "Draw what an agent perceives in one image.",
    "quantise": "Convert your own text recogniser to int8.",
    "prove": "Check that each task can pass, and can fail.",
    "blame": "Find why episodes failed.",
    "record": "Record an agent's session, for replay.",
    "rerecord": "Accept an agent's new actions as the expected ones.",
    "compare": "Rank runs by hit rate, latency and cost.",
    "sweep": "Run every combination of an agent's settings.",
    "score": "Score predictions or logs that were made elsewhere.",
    "godot": "Drive a live Godot editor.",
    "run": "All suites, such as replay, safety and transforms.",
    "run grounding": "Measure whether the agent points at the right thing.",
    "run perception": "Measure whether the agent sees text and controls.",
    "run tasks": "Measure whether the agent finishes tasks in an app.",
    "run latency": "Time the agent, against budgets or another commit.",
    "run transforms": "Check that clicks land right on any monitor layout.",
    "run replay": "Check that the agent repeats its recorded actions.",
    "run safety": "Check that keys are released on a stop or a crash.",
    "run scenarios": "Check what a coding agent builds in a Godot editor.",
    "corpus": "Capture, import, label, check and export screenshots.",
    "corpus harvest": "Take labelled screenshots from a live app.",
    "corpus capture": "Take screenshots of a window while you play.",
    "corpus play": "Take screenshots of a game that a script plays.",
    "corpus import": "Import a public data set, labels or bare images.",
    "corpus add-failures": "Turn the missed clicks of a task run into targets.",
    "corpus label": "Label and review frames in your browser.",
    "corpus check": "Print a datasheet, and find faults and leaks.",
    "corpus split": "Split a corpus by session, as for tuning and test.",
    "corpus export": "Write a corpus as COCO or ScreenSpot-Pro.",
}
"""A line for each command, short enough for a terminal of 80 columns. A command's own help says more."""

HEADINGS: dict[str, dict[str, tuple[str, ...]]] = {
    "": {
        "Get a first result": (
            "demo",
            "doctor",
            "check-agent",
            "corpus harvest",
            "run grounding",
            "report",
            "show",
        ),
        "Gate pull requests in CI": ("baseline", "gate", "merge"),
        "Watch speed every night": ("run latency", "bisect"),
        "Profile a perception change": ("profile", "run perception", "marks", "quantise"),
        "Run live tasks": ("prove", "run tasks", "blame", "record", "rerecord"),
        "Choose among models": ("compare", "sweep", "score"),
        "Groups with more commands": ("run", "corpus", "godot"),
    },
    "run": {
        "Measure a rate, to gate against a baseline": ("grounding", "perception", "tasks"),
        "Run checks, which the gate judges with no baseline": (
            "latency",
            "transforms",
            "replay",
            "safety",
            "scenarios",
        ),
    },
    "corpus": {
        "Make a corpus, or add to one": ("harvest", "capture", "play", "import", "add-failures"),
        "Label, check and share it": ("label", "check", "split", "export"),
    },
}
"""For the top level and for each group: its headings, and the commands under each."""


class GroupedByJob(TyperGroup):
    """A group whose help lists its commands under ``HEADINGS``. Any that are under none come last."""

    # The types are click's, which later versions of typer keep in a private copy.
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        group = str(self.name) if ctx.parent else ""
        sections = {
            heading: {name: SUMMARIES[f"{group} {name}".strip()] for name in names}
            for heading, names in HEADINGS[group].items()
        }
        listed = {name for rows in sections.values() for name in rows}
        if others := [name for name in self.commands if name not in listed]:
            sections["Other commands"] = {name: self.commands[name].get_short_help_str() for name in others}
        width = max(map(len, [*listed, *others]))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in rows.items()])
