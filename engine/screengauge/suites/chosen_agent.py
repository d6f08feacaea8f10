"""The agent of a resumable run, and the workers that host it."""

import dataclasses
from collections.abc import Callable

from screengauge.agents.agent_file import AgentFile, read_agent
from screengauge.agents.commit_files import CommitAgent
from screengauge.agents.spec import AgentSpec
from screengauge.errors import UsageError
from screengauge.execution.backend import Backend, LocalBackend, Work
from screengauge.options import Notify
from screengauge.runs.folder import read_header
from screengauge.runs.writer import RunWriter
from screengauge.store import Store
from screengauge.suites.commits import agent_at_commit
from screengauge.suites.options import PacedOptions


class ChosenAgent:
    """The agent that the options name. ``past`` is that of ``--commit``, where it is written out already."""

    def __init__(self, options: PacedOptions, run: RunWriter, past: CommitAgent | None = None) -> None:
        if options.resume and options.replace:
            raise UsageError("--resume goes on with the run in --out, and --replace starts afresh; give one")
        self._options, self._run, self._past = options, run, past or agent_at_commit(options, run)
        self.commit = self._past.export.commit if self._past else None
        if self.commit and run.resumes and read_header(run.folder).commit != self.commit:
            raise run.refusal("holds a run of another commit")
        self.file = read_agent(self._past.source if self._past else options.agent)

    def backend(
        self, prepare: Callable[[AgentFile, Notify], AgentSpec], work: Work, store: Store | None = None
    ) -> Backend:
        """Choose this machine or a cluster. ``prepare`` may be called on a cluster's worker."""
        options, past = self._options, self._past
        if options.scheduler is None:
            spec = past.prepare(prepare, options.say) if past else prepare(self.file, options.say)
            if store:
                spec = dataclasses.replace(spec, store=store)
            return LocalBackend(spec, options.workers, options.say, work)
        if past:
            raise UsageError("a commit's files stay on this machine, so it cannot be run with --scheduler")
        if not (address := options.scheduler.strip()):  # Dask would start a cluster of its own.
            raise UsageError("--scheduler: expected an address, such as tcp://127.0.0.1:8786, found nothing")
        from screengauge.execution.dask_backend import DaskBackend

        return DaskBackend(address, self.file, prepare, options.workers, options.say, work)

    def check_resumable(self, backend: Backend) -> None:
        """Refuse to go on with a run whose agent may have changed unseen."""
        if self._run.resumes and not (backend.knowable or self._options.resume):
            raise self._run.refusal(
                "already holds a run, and a change to this agent's code or weights would go unseen; add "
                "--resume if it has not changed"
            )
