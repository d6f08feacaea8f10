"""Match free descriptions of controls to their screens, as blame does with an action's target.

Each is judged for a click on its control, on the controls that are easiest to take for it, and on nothing.
The rules were corrected on these, so this is a development set. It needs Chromium for a few seconds.
"""

import argparse
import json
import math
import random
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np

from screengauge.agents.embeddings import TextSimilarity
from screengauge.apps.app_file import read_app
from screengauge.apps.views import View
from screengauge.episodes import Tree
from screengauge.matching.aim import WEIGHTS, clues_of, judge_aim
from screengauge.matching.description import parse
from screengauge.matching.screen import Screen, Thing
from screengauge.matching.words import Similarity
from targets import conclude

FOLDER = Path(__file__).with_name("wordings")
Example = tuple[str, Thing, str]
"""A screen's name, one of its controls, and words for that."""


def read_trees(names: list[str]) -> dict[str, Tree]:
    trees = {}
    with closing(read_app(FOLDER / "screens.html").make_app()) as app:
        app.start(View(900, 560))
        for name in names:
            app.visit(f"screens.html#{name}")
            trees[name] = Tree.of(0, app.snapshot())
    return trees


def rivals(right: Thing, screen: Screen) -> Iterator[Thing]:
    """Give a control's two nearest neighbours, and the nearest that is called the same."""
    others = sorted(screen.controls, key=lambda each: math.dist(each.box.centre, right.box.centre))[1:]
    yield from dict.fromkeys([*others[:2], *[each for each in others if each in right.twins][:1]])


def fit(examples: list[Example], screens: dict[str, Screen], similarity: Similarity) -> dict[str, float]:
    """Find the weights under which the right things are likeliest, by gradient descent.

    Each description is also tried on another screen, with less say, where it should mean nothing.
    """
    chance, tables, rights, says = random.Random(0), [], [], []
    for name, right, words in examples:
        other = chance.choice([each for each in screens if each != name])
        for screen, meant, say in ((screens[name], right, 1), (screens[other], None, 0.15)):
            clues = clues_of(parse(words, screen.names), screen, similarity)
            tables.append([[own.get(clue, 0) for clue in WEIGHTS] for own in clues.values()])
            rights.append(list(clues).index(meant))
            says.append(say)
    sizes = [len(table) for table in tables]
    starts, amounts = np.cumsum([0, *sizes[:-1]]), np.concatenate(tables)
    is_right = np.isin(np.arange(len(amounts)), starts + rights)
    weights = np.array(list(WEIGHTS.values()))
    for _ in range(1500):
        odds = np.exp(amounts @ weights)
        errors = odds / np.repeat(np.add.reduceat(odds, starts), sizes) - is_right
        weights -= 0.01 * ((errors * np.repeat(says, sizes)) @ amounts + 0.1 * weights)
    return dict(zip(WEIGHTS, weights.round(1).tolist(), strict=True))


def judge(examples: list[Example], screens: dict[str, Screen], similarity: Similarity) -> dict[str, bool]:
    counts, targets = Counter[tuple[str, str]](), {}
    for name, right, words in examples:
        for hit in (right, *rivals(right, screens[name]), None):
            aim = judge_aim(words, screens[name], hit, similarity)
            click = "its control" if hit is right else "another" if hit else "nothing"
            is_right = aim.verdict == ("hit" if hit is right else "missed")
            grade = "right" if is_right else "unsure" if aim.verdict in ("ambiguous", "unclear") else "wrong"
            counts[click, grade] += 1
            if grade == "wrong":
                print(f"wrong: {words!r} is {right}, and for {hit or 'nothing'} it is {aim.verdict}")
    for click in ("its control", "another", "nothing"):
        right_n, unsure_n, wrong_n = (counts[click, grade] for grade in ("right", "unsure", "wrong"))
        print(f"a click on {click}: {right_n} right, {unsure_n} unsure, {wrong_n} wrong")
        targets[f"under 2% of clicks on {click} are misjudged"] = wrong_n < 0.02 * (right_n + unsure_n)
    return targets


def examples_of(wordings: dict[str, dict[str, str]], screens: dict[str, Screen]) -> Iterator[Example]:
    for name, controls in wordings.items():
        for key, alternatives in controls.items():
            [right] = (each for each in screens[name].controls if each.control.key.startswith(f"{key}|"))
            yield from ((name, right, words) for words in alternatives.split("|"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a file for the trees, which are read only once")
    parser.add_argument("--wordings", type=Path, default=FOLDER / "wordings.toml")
    parser.add_argument("--fit", action="store_true", help="print the weights that fit best, and stop")
    options = parser.parse_args()
    wordings = tomllib.loads(options.wordings.read_text("utf-8"))
    if options.keep and options.keep.exists():
        trees = msgspec.json.decode(options.keep.read_bytes(), type=dict[str, Tree])
    else:
        trees = read_trees(list(wordings))
    if options.keep:
        options.keep.write_bytes(msgspec.json.encode(trees))
    screens, similarity = {name: Screen(tree) for name, tree in trees.items()}, TextSimilarity(print)
    examples = list(examples_of(wordings, screens))
    if options.fit:
        print(json.dumps(fit(examples, screens, similarity), indent=4))
    else:
        conclude(judge(examples, screens, similarity))


if __name__ == "__main__":
    main()
