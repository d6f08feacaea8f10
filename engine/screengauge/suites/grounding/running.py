"""Corpus and agent in, run folder out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from screengauge.agents.assembly import AgentSpec
from screengauge.agents.parts import Say, Workplace
from screengauge.contract import PATHS, Answer, GroundingPath
from screengauge.corpus.loading import Corpus, CorpusFrame
from screengauge.corpus.regions import EdgeRule
from screengauge.errors import AgentError, InputError, RunFolderError
from screengauge.pool.capacity import plan_workers, usable_cores
from screengauge.pool.local import Job, Pool
from screengauge.runs.folder import Run, open_run
from screengauge.runs.header import new_header, stack_of
from screengauge.suites.grounding.asking import Abilities, Asker, Perceived, Questions, Response
from screengauge.suites.grounding.findings import findings_of
from screengauge.suites.grounding.judging import judge
from screengauge.suites.grounding.tabulating import tabulate
from screengauge_kernels.warming import compile_kernels


@dataclass(frozen=True)
class Options:
    paths: tuple[GroundingPath, ...] = PATHS
    workers: int | None = None
    timeout_s: float = 60
    edges: EdgeRule = "half-open"
    resume: bool = False


def run_grounding(
    corpus: Corpus,
    spec: AgentSpec,
    out: Path,
    options: Options,
    say: Say = lambda message: None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Run:
    """Measure the frames that ``out`` does not hold yet."""
    frames = {frame.labels.id: frame for frame in corpus.frames if frame.labels.targets}
    if not frames:
        raise InputError(f"{corpus.folder} has no targets; the grounding suite needs at least one")
    plan = plan_workers(options.workers, len(frames), spec.threads, spec.grounder.concurrency)
    if (threads := len(plan.lanes) * (spec.threads or 0)) > usable_cores():
        say(f"{threads} threads share {usable_cores()} cores; fewer workers would be faster.")
    with open_run(out) as writer:
        if writer.used and not (spec.knowable or options.resume):
            raise RunFolderError(
                f"{out} already holds a run, and a change to this agent's code or weights would go "
                "unseen; add --resume if it has not changed, or give another --out"
            )
        workplace = Workplace(writer.scratch, writer.log, options.timeout_s)
        limits = spec.longest_call_s(workplace), 2 * workplace.start_timeout_s
        with Pool(partial(Asker, spec, workplace), plan, *limits) as pool:
            pool.start()
            compile_kernels()  # While the workers load models, and before any of them can call a kernel.
            agent = pool.identity()
            paths = _paths_of(agent, options.paths)
            header = new_header(
                "grounding",
                corpus.folder,
                stack_of(agent.declared),
                paths=paths,
                lacking=tuple(path for path in options.paths if path not in paths),
                edges=options.edges,
                corpus_digest=corpus.digest,
                agent=spec.settings(),
                perception=agent.perception_declared and stack_of(agent.perception_declared),
                threads=spec.threads,
                operation={
                    "workers": len(plan.lanes),
                    "concurrency": sum(plan.lanes),
                    "timeout_s": options.timeout_s,
                },
            )
            finished = writer.begin(header)
            # Largest first, so that the run does not end with one worker on a long frame and the rest idle.
            pending = sorted(
                (frames[name] for name in frames if name not in finished), key=_cost, reverse=True
            )
            done, reused = len(finished), 0
            on_progress(done, len(frames))
            for jobs in filter(None, pool.run(_questions(frame, paths) for frame in pending)):
                sent = [(frames[job.task.frame].first_target, _items(job)) for job in jobs]
                writer.add(judge(corpus.labels, tabulate(corpus.labels, sent, options.edges), options.edges))
                reused += sum(
                    item.reused for job in jobs for item in job.items if isinstance(item, Perceived)
                )
                on_progress(done := done + len(jobs), len(frames))
        if reused:
            say(f"Results reused from the cache: {reused:,}. --no-cache works them out again.")
        rows = writer.rows()
        return writer.finish(rows, findings_of(rows, corpus.labels, options.edges))


def _paths_of(agent: Abilities, wanted: Sequence[GroundingPath]) -> tuple[GroundingPath, ...]:
    paths = tuple(path for path in wanted if path in agent.paths)
    if not paths:
        has = (
            f"it has {', '.join(agent.paths)}"
            if agent.paths
            else "one that only perceives goes in [perception]"
        )
        raise AgentError(f"the agent has none of the paths {', '.join(wanted)}; {has}")
    if "marks" in paths and not agent.perceives:
        raise AgentError(
            "the agent chooses marks, but nothing perceives them; give it perceive, or add an empty "
            "[perception] table to the agent file to use the reference agent's"
        )
    return paths


def _items(job: Job[Questions, Perceived | Response]) -> Sequence[Perceived | Response]:
    if job.error is None:
        return job.items
    lost, targets = Answer(None, job.error), range(len(job.task.descriptions))
    return [Response(index, path, lost, failed=True) for index in targets for path in job.task.paths]


def _cost(frame: CorpusFrame) -> tuple[int, int]:
    width, height = frame.labels.size
    return width * height, len(frame.labels.targets)


def _questions(frame: CorpusFrame, paths: tuple[GroundingPath, ...]) -> Questions:
    descriptions = tuple(target.description for target in frame.labels.targets)
    return Questions(frame.labels.id, frame.image, frame.image_sha256, descriptions, paths)
