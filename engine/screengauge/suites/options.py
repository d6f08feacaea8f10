"""The options that suites share. A suite's own class adds its fields, and its docstring is its help."""

from collections.abc import Callable, Mapping, Set
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, TypeVar

from screengauge.options import (
    DEFAULT_MARGIN,
    DEFAULT_TIMEOUT_S,
    OUT,
    Agent,
    AgentSource,
    By,
    Cache,
    Corpus,
    Junit,
    Location,
    Margin,
    Markdown,
    Notify,
    Option,
    Progress,
    ReviewedOnly,
    Split,
    Timeout,
    Trials,
    Workers,
    no_progress,
    quietly,
)

if TYPE_CHECKING:
    import polars as pl

    from screengauge.agents.commit_files import Export
    from screengauge.corpus import loading
    from screengauge.results import Checks, Result  # noqa: F401  # The aliases below name them in quotes.
    from screengauge.runs.baseline import Side
    from screengauge.store import Store

R = TypeVar("R", covariant=True)

Replace = Annotated[bool, Option("Start afresh in a folder that holds a run of this suite.")]
Final = Annotated[bool, Option("Allow a held-out corpus, and log this use of it.")]
Build = Annotated[str | None, Option("A shell command to run first in a commit's files.", "COMMAND")]
Resume = Annotated[bool, Option("Continue the run in --out. You vouch that your agent has not changed.")]
MaxDollars = Annotated[
    float | None, Option("Stop before the run costs more. It can be resumed.", "N", (1e-9, 1e9))
]
HistoryFolder = Annotated[
    Location | None, Option("Add the result to a history, which the report charts.", "FOLDER")
]
Against = Annotated[
    AgentSource,
    Option("Compare with this agent file or commit, alternating calls.", "FILE_OR_COMMIT", command_type=str),
]


class Policy:
    """What the runner needs to know of a suite."""

    resumable: ClassVar[bool] = False
    """Whether a run in ``out`` is gone on with. Otherwise it is always replaced."""
    attachments: ClassVar[tuple[str, ...]] = ()
    """The files and folders that it stores beside the rows."""
    has_rates: ClassVar[bool] = False
    """Whether it is gated against a baseline, which the command that runs it can then do too."""
    out: Location | None
    opened_baseline: "Side | None" = None
    """What the run is gated against. The runner opens it before the suite measures."""

    # What a suite is taken to have been given, where it lacks the option.
    agent: AgentSource = None
    against: AgentSource = None
    baseline: Location | None = None
    margin: float = DEFAULT_MARGIN
    markdown: Location | None = None
    junit: Location | None = None
    reviewed_only: bool = False
    history: Location | None = None

    @property
    def suite(self) -> str:
        """The name of the suite's folder."""
        return type(self).__module__.split(".")[-2]

    @property
    def stored_suite(self) -> str | None:
        """The suite that the run's header will name, or ``None`` where only the input tells."""
        return self.suite

    def result_settings(self) -> dict[str, Any]:
        """Give the options that shape how the finished run is summarised, and not its rows."""
        return {}

    def held_out_use(self) -> tuple[Location, bool] | None:
        """Give its corpus and its ``final``, for a suite that may use a held-out corpus."""
        return None


@dataclass(kw_only=True, eq=False, repr=False)
class SuiteOptions(Policy, Generic[R]):
    """The options of every suite. ``R`` is its result."""

    replace: Replace = False
    say: Notify = quietly
    progress: Progress = no_progress


@dataclass(kw_only=True, eq=False, repr=False)
class AgentOptions(SuiteOptions[R]):
    """The options of a suite that calls an agent."""

    timeout: Timeout = DEFAULT_TIMEOUT_S


@dataclass(kw_only=True, eq=False, repr=False)
class CommitOptions:
    """The options of a suite that can take its agent from a commit."""

    commit: Annotated[str | None, Option("Measure the agent as it was at this commit.", "COMMIT")] = None
    build: Build = None
    exports: Mapping[str, "Export"] = field(default_factory=dict, init=False)
    """For callers within the engine: commits that are written out and built already, by their full names."""
    checked: "loading.Corpus | None" = field(default=None, init=False)
    """For callers within the engine: the corpus, where it is loaded already."""
    start_timeout_s: float | None = field(default=None, init=False)
    """For callers within the engine: how long the agent may take to start, where that is known."""


@dataclass(kw_only=True, eq=False, repr=False)
class RateOptions(SuiteOptions["Result"]):
    """The options of every suite that has rates. With a baseline, one command runs, gates and reports."""

    has_rates = True

    baseline: Annotated[
        Location | None,
        Option(
            "Gate against this, and write the report. Exits 0 to pass, 1 to fail, 3 with no verdict.",
            "RUN_OR_BASELINE",
        ),
    ] = None
    margin: Margin = DEFAULT_MARGIN
    markdown: Markdown = None
    junit: Junit = None
    reviewed_only: ReviewedOnly = False
    history: HistoryFolder = None


CheckOptions = SuiteOptions["Checks"]
AgentCheckOptions = AgentOptions["Checks"]


ResumableOut = Annotated[Location | None, OUT._replace(help="The run folder. Repeat the command to resume.")]


@dataclass(kw_only=True, eq=False, repr=False)
class PacedOptions(CommitOptions, AgentOptions["Result"], RateOptions):
    """The options of a suite whose calls can be resumed, shared out, and stopped early."""

    resumable = True

    workers: Workers = None
    trials: Trials = 1
    resume: Resume = False
    against: Annotated[
        AgentSource,
        Option(
            "Gate against this commit or agent file, which is measured first.",
            "FILE_OR_COMMIT",
            command_type=str,
        ),
    ] = None
    quick: Annotated[bool, Option("Stop at a certain pass, as well as at a certain failure.")] = False
    max_dollars: MaxDollars = None
    shard: Annotated[str | None, Option("Only the I-th of N parts, from 1. Join them with merge.", "I/N")] = (
        None
    )
    scheduler: Annotated[str | None, Option("Run the agent on this Dask cluster.", "ADDRESS")] = None
    by: By = None
    first_trial: int = field(default=0, init=False)
    """For callers within the engine: the number of the first trial, in a run that is not kept."""
    watch: "Callable[[pl.DataFrame], None] | None" = field(default=None, init=False)
    """For callers within the engine: is given the rows as they come. A frame then has only one attempt."""
    share: float | None = field(default=None, init=False)
    """For callers within the engine: stop when this share of the targets has been asked."""

    def result_settings(self) -> dict[str, Any]:
        return {"by": self.by}


@dataclass(eq=False, repr=False)
class FrameOptions(PacedOptions):
    """The options of a suite that asks an agent about each frame of a corpus."""

    corpus: Corpus
    agent: Agent = None
    out: ResumableOut = None
    _: KW_ONLY
    cache: Cache = True
    split: Split = None
    final: Final = False
    only: Mapping[str, Set[str]] | None = field(default=None, init=False)
    """For callers within the engine: the only frames to measure, each with the ids of the targets to ask."""
    store: "Store | None" = field(default=None, init=False)
    """For callers within the engine: a cache to use in place of the user's."""

    def held_out_use(self) -> tuple[Location, bool]:
        return self.corpus, self.final


@dataclass(kw_only=True, eq=False, repr=False)
class TimingOptions(CommitOptions, AgentCheckOptions):
    """The options of a suite that times an agent, alone or in turns with another."""

    attachments = (
        "timing.json",
        "samples.parquet",
        "pyperf.json",
        "pyperf-against.json",
        "trace.json",
        "profile.json",
    )

    against: Against = None
    split: Split = None
