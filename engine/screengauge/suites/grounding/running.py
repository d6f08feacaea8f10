"""Corpus and agent in, run folder out."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from screengauge.contract import PATHS, AgentSpec, Answer, GroundingPath
from screengauge.corpus.loading import Corpus, CorpusFrame
from screengauge.errors import CorpusError
from screengauge.pool.local import Pool
from screengauge.runs.folder import Run, open_run
from screengauge.runs.header import new_header
from screengauge.runs.rows import row_table
from screengauge.suites.grounding.asking import Asker, Questions, Response
from screengauge.suites.grounding.scoring import score_frame
from screengauge_kernels.warming import compile_kernels


def run_grounding(
    corpus: Corpus,
    spec: AgentSpec,
    out: Path,
    *,
    paths: tuple[GroundingPath, ...] = PATHS,
    workers: int = 1,
    timeout_s: float = 60,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Run:
    """Measure the frames that ``out`` does not hold yet."""
    frames = {frame.labels.id: frame for frame in corpus.frames if frame.labels.targets}
    if not frames:
        raise CorpusError([f"{corpus.folder} has no targets; the grounding suite needs at least one"])
    with (
        open_run(out) as writer,
        Pool(partial(Asker, spec), threads=spec.threads, timeout_s=timeout_s) as pool,
    ):
        pool.start(min(workers, len(frames)))
        compile_kernels()  # While the workers load models, and before any has a frame to call a kernel on.
        declared = pool.identity()
        finished = writer.begin(new_header("grounding", paths, corpus.folder, corpus.digest, spec, declared))
        pending = [frame for name, frame in frames.items() if name not in finished]
        # Largest first, so that the run does not end with one worker on a long frame and the rest idle.
        pending.sort(key=_cost, reverse=True)
        on_progress(len(finished), len(frames))
        jobs = pool.run(_questions(frame, paths) for frame in pending)
        for done, job in enumerate(jobs, len(finished) + 1):
            labels = frames[job.task.frame].labels
            if job.error is not None:
                lost = Answer(None, job.error)
                job.items = [Response(i, p, lost, "error") for i in range(len(labels.targets)) for p in paths]
            writer.add(row_table(score_frame(labels, job.items)))
            on_progress(done, len(frames))
        return writer.finish()


def _cost(frame: CorpusFrame) -> tuple[int, int]:
    width, height = frame.labels.size
    return width * height, len(frame.labels.targets)


def _questions(frame: CorpusFrame, paths: tuple[GroundingPath, ...]) -> Questions:
    descriptions = tuple(target.description for target in frame.labels.targets)
    return Questions(frame.labels.id, frame.image, frame.image_sha256, descriptions, paths)
