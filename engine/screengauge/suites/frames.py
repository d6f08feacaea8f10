"""The measuring that every suite over a corpus's frames has in common."""

from collections.abc import Callable, Mapping, Set
from typing import Any

from msgspec import structs

from screengauge.agents.agent_file import AgentFile
from screengauge.agents.cache import reuse_notes
from screengauge.agents.commit_files import CommitAgent
from screengauge.agents.spec import AgentSpec
from screengauge.corpus.loading import Corpus, CorpusFrame
from screengauge.execution.backend import FrameWork
from screengauge.execution.pool import ATTEMPTS
from screengauge.options import Notify
from screengauge.runs.cache import keep_run, kept_run
from screengauge.runs.call_times import call_time_fields
from screengauge.runs.folder import Run
from screengauge.runs.header import Shard, new_header
from screengauge.runs.writer import Finished, Measurement, RunWriter
from screengauge.store import key_of, store_if
from screengauge.suites.chosen_agent import ChosenAgent
from screengauge.suites.clustering import DuplicateSearch
from screengauge.suites.frame_scorer import FrameCalls, FrameScorer
from screengauge.suites.inputs import check_by, checked_corpus
from screengauge.suites.options import FrameOptions
from screengauge.suites.shards import dealt, parse_shard, shard_advice
from screengauge.version import code_digest

_OF_THE_AGENT = ("paths", "lacking", "agent", "perception", "threads")
"""What a header says of the agent, beyond its stack."""


def measure_frames(
    options: FrameOptions,
    run: RunWriter,
    scorer_of: Callable[[Corpus], FrameScorer],
    prepare: Callable[[AgentFile, Notify], AgentSpec],
    past: CommitAgent | None = None,
) -> Measurement:
    """Measure the frames that the run does not hold yet. ``prepare`` may be called on a cluster's worker.

    ``past`` is the agent at ``--commit``, where the suite has already had to write that out.
    """
    chosen, shard, say = ChosenAgent(options, run, past), parse_shard(options.shard), options.say
    store = store_if(options.cache and chosen.file.uses_cache)
    corpus = options.checked or checked_corpus(
        options.corpus, say, options.progress, options.split, options.final, store
    )
    check_by(options.by, corpus.labels)
    scorer, backend = (
        scorer_of(corpus),
        chosen.backend(prepare, FrameWork(1 if options.watch else ATTEMPTS), options.store),
    )
    if options.only is not None:
        scorer.narrow(options.only)
    # They are dealt out largest first, so that the shards are even.
    frames = {frame.labels.id: frame for frame in dealt(sorted(scorer.frames, key=_order), shard, "frames")}
    asked: dict[str, Any] = {
        "edges": scorer.edges,
        "text_rule": scorer.text_rule,
        "trials": options.trials,
        "split": corpus.labels.split,
        "shard": shard and Shard(*shard, len(scorer.frames)),
        "corpus_digest": corpus.digest if options.only is None else _part_digest(corpus, options.only),
        "commit": chosen.commit,
        "labels_digest": corpus.labels.digest,
    }
    fingerprint = store.folder and backend.fingerprint()
    key = key_of(code_digest(), fingerprint, options.suite, scorer.wanted, asked) if fingerprint else None
    chosen.check_resumable(backend)
    if key and (kept := kept_run(store, key)):
        known = {name: getattr(kept.header, name) for name in _OF_THE_AGENT}
        yield new_header(options.suite, corpus.folder, kept.header, **asked, **known)
        if len(run.done) < len(frames) * options.trials:
            yield kept.rows
        say("The whole run was reused from the cache. --no-cache works it out again.")
        findings = structs.replace(kept.header.findings, notes=reuse_notes(["all rows"]))
        yield Finished(corpus.labels.with_attributes(kept.rows), findings)
    else:
        with DuplicateSearch(corpus) as duplicates:
            if shard or chosen.file.grounder.most_calls_at_once():  # Then workers decode few of the images.
                duplicates.start()
            calls = FrameCalls(scorer, frames, options, duplicates)
            header = yield from calls.ask(backend, run, asked)
            rows = calls.clustered(corpus.labels.with_attributes(run.rows()))
        if moved := rows.drop_nulls("cluster")["frame"].n_unique():
            say(f"Frames that nearly repeat one of another session, and are clustered with it: {moved:,}")
        if calls.reused:
            say(f"Results reused from the cache: {calls.reused.total():,}. --no-cache works them out again.")
        notes = (*calls.stop_notes(needs_resume=not backend.knowable), *reuse_notes(calls.reused))
        findings = scorer.findings(rows)
        findings = structs.replace(findings, notes=notes + findings.notes, stopped=calls.stop)
        if key and not calls.stop:
            keep_run(store, key, Run(structs.replace(header, findings=findings), rows))
        yield Finished(rows, findings, call_time_fields(calls.times_ms, run.operation))
    if shard:
        say(shard_advice(asked["shard"]))


def _part_digest(corpus: Corpus, only: Mapping[str, Set[str]]) -> str:
    """Digest a part of a corpus, so that neither the cache nor a run folder takes it for the whole."""
    return key_of(corpus.digest, {frame: sorted(targets) for frame, targets in only.items()})


def _order(frame: CorpusFrame) -> tuple[int, int, str]:
    """Order by size, and then at random."""
    width, height = frame.labels.size
    return -width * height, -len(frame.labels.targets), key_of(frame.labels.id)
