"""The same work for Inspect AI: one image request for each target, scored by whether the point is in the box.

It runs in an environment of its own, where screengauge is not installed.
"""

import json
import re
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import TaskState, generate


@scorer(metrics=[accuracy(), stderr(cluster="session")])
def inside() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        x, y = map(float, re.findall(r"\d+", state.output.completion))
        x1, y1, x2, y2 = json.loads(target.text)
        return Score(value=int(x1 <= x < x2 and y1 <= y < y2))

    return score


@task
def grounding(corpus: str) -> Task:
    samples = []
    for frame in map(json.loads, Path(corpus, "frames.jsonl").read_text().splitlines()):
        for target in frame["targets"]:
            content = [
                ContentImage(image=str(Path(corpus, frame["image"]))),
                ContentText(text=target["description"]),
            ]
            message, metadata = ChatMessageUser(content=content), {"session": frame["session"]}
            samples.append(Sample([message], target=json.dumps(target["box"]), metadata=metadata))
    return Task(samples, solver=generate(), scorer=inside())
