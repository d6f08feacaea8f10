"""Plant one fault in each of many episodes in a real browser, and see what is blamed, with no labels.

Each failed episode is blamed alone, and again beside one that succeeded. It needs Chromium and MiniWoB++.
"""

import argparse
import random
import shutil
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from planted_episodes import CAUSE_OF, SHOP, Plant, play
from screengauge import Frame, FrameBox, add_failures, baseline, blame, gate, run_grounding
from screengauge.corpus.editing import read_lines
from screengauge.episodes import read_outcome
from screengauge.images import StoredFrame
from screengauge.tasks.staging import Environments
from screengauge.tasks.task_file import read_tasks
from targets import conclude

MINIWOB = "miniwob:login-user,click-checkboxes,email-inbox-delete"


def play_all(folder: Path, seed: int) -> dict[str, Plant]:
    """Play each fault once in each task, unless ``folder`` has that episode."""
    plants = {}
    with closing(Environments()) as environments:
        for task in [*read_tasks(SHOP), *read_tasks(MINIWOB)]:
            for number, fault in enumerate(CAUSE_OF):
                name = f"{task.name}.{number}"
                plant = plants[name] = Plant(fault, *random.Random(f"{seed} {name}").sample(range(1000), 2))
                if read_outcome(folder / name) is None:
                    shutil.rmtree(folder / name, ignore_errors=True)
                    with environments.lent(task) as environment:
                        play(environment, task, plant, folder / name, trial=seed)
    return plants


def tally(folder: Path, plants: dict[str, Plant]) -> dict[str, bool]:
    together, targets = {each.session: each for each in blame(folder).failures}, {}
    verdicts = {name: outcome.verdict for name in plants if (outcome := read_outcome(folder / name))}
    failed = [name for name in plants if verdicts[name] == "failure"]
    for way, found in {
        "beside a success": together,
        "alone": {name: blame(folder / name).failures[0] for name in failed},
    }.items():
        counts = Counter[str]()
        for name in failed:
            cause = found[name].cause
            result = (
                "right"
                if cause == CAUSE_OF[plants[name].fault]
                else "unknown"
                if cause == "unknown"
                else "wrong"
            )
            counts[result] += 1
            if result != "right":
                print(f"{way}: {name}, {plants[name].fault}: {cause}: {found[name].evidence}")
        print(f"{way}: of {len(failed)} failures, {dict(counts)}")
        targets[f"{way}, 90% are blamed rightly"] = counts["right"] >= 0.9 * len(failed) > 0
        targets[f"{way}, under 5% are blamed wrongly"] = counts["wrong"] < 0.05 * len(failed)
    print(f"episodes: {dict(Counter(verdicts.values()))}")
    return targets | {"no success is blamed": all(verdicts[name] != "success" for name in together)}


class Pointer:
    """Answers each description of a corpus with the middle of its box, or ``slip`` pixels below that."""

    def __init__(self, corpus: str, slip: int) -> None:
        self._slip = slip
        self._boxes: dict[tuple[bytes, str], tuple[float, float, float, float]] = {}
        for line in read_lines(Path(corpus, "frames.jsonl")):
            pixels = StoredFrame(Path(corpus, line.labels.image)).pixels.tobytes()
            self._boxes |= {(pixels, each.description): each.box for each in line.labels.targets if each.box}

    def direct(self, frame: Frame, description: str) -> tuple[float, float]:
        x, y = FrameBox(*self._boxes[frame.pixels.tobytes(), description]).centre
        return x, y + self._slip


def guard(folder: Path, scratch: Path) -> dict[str, bool]:
    """Make targets of the grounding failures, and gate an agent that misses them again."""
    first, again = (add_failures(folder, scratch / "corpus") for _ in range(2))
    for name, slip in {"mended": 0, "relapsed": 40}.items():
        agent = {"kind": "python", "factory": Pointer, "options": {"corpus": first.corpus, "slip": slip}}
        run_grounding(first.corpus, agent, scratch / name, paths="direct", workers=1)
    baseline(scratch / "mended", scratch / "baseline.json")
    verdict = gate(scratch / "relapsed", scratch / "baseline.json").verdict
    print(f"targets: {len(first.added)} added, {first.skipped} left out; the gate, on a relapse: {verdict}")
    return {"no target is added twice": not again.added, "the gate fails a relapse": verdict == "fail"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder for the episodes, which are played only once")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch, "episodes")
        conclude(tally(folder, play_all(folder, options.seed)) | guard(folder, Path(scratch)))


if __name__ == "__main__":
    main()
