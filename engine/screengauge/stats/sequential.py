"""Tests that may be looked at after every frame, and the order of frames that they rest on.

Each test is a bet that is fair if its hypothesis is true. By Ville's inequality, such a bet's wealth ever
reaches 1 / tail at most ``tail`` of the time, however often it is looked at.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_BOLDNESS = np.array([0.3, 0.6, 1.0, 2.0])
"""The bets against a rerun, whose wealth is averaged. The bold ones suit an agent that never varies."""
_STAKE_UNTIL_A_CHANGE, _STAKE = 0.99, 0.85
"""The most of its wealth that the bet against a drop may lose on one frame."""
_SHARE_IF_IT_VARIES = 0.4
"""An agent that varies may still pass by luck at the last frame, so it gets this share of the tail before."""
_LEANING = 0.9
"""A net loss of so many standard deviations is on its way to a failure. One lone loss is 1."""


def spread_order(
    games: Sequence[str], sessions: Sequence[str], weights: Floats, seed: int
) -> NDArray[np.intp]:
    """Shuffle frames, so that each next one is drawn with a chance in proportion to its weight.

    Every target is then as likely to be met early, whatever its frame's size. The draws are stratified, so
    that any start of the order holds about its share of each session and each game.
    """
    random, draws = np.random.default_rng(seed), np.zeros(len(weights))
    members: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, (game, session) in enumerate(zip(games, sessions, strict=True)):
        members[game][session].append(index)
    for game_sessions in members.values():
        offsets = (random.permutation(len(game_sessions)) + random.random()) / len(game_sessions)
        for frames, offset in zip(game_sessions.values(), offsets, strict=True):
            draws[frames] = (random.permutation(len(frames)) + offset) / len(frames)
    return np.argsort(-np.log1p(-draws) / weights)


def is_certain_drop(changes: Floats, tail: float) -> bool:
    """Say whether frames' net changes, in hits, lean further to losses than a rerun's would at any look.

    Between reruns each change is as likely as its opposite, so ``1 - tanh`` of it is 1 on average.
    """
    moved = changes[changes != 0]
    wealth = (math.log(2) + scipy.special.log_expit(-2 * np.outer(_BOLDNESS, moved))).sum(axis=1)
    return bool(np.logaddexp.reduce(wealth) >= math.log(len(_BOLDNESS) / tail))


def rules_out_loss(changes: Floats, hits: Floats, weights: Floats, loss: float, tail: float) -> bool:
    """Say whether the first frames' changes rule out a net ``loss`` of hits in all frames, however it lies.

    ``hits`` are the baseline's, and like ``weights`` they are of every frame, in their ``spread_order``. This
    is the bet of Shekhar and others (2023), for weighted draws without replacement.
    """
    seen = len(changes)
    if not seen or changes.sum() < -_LEANING * math.sqrt(float(np.square(changes).sum())):
        return False
    rates = changes / weights[:seen]
    variance = _sums_before(np.square(rates)) / np.maximum(np.arange(seen), 1)
    # What the next frame would lose for its weight if the loss were real, and the most that it could lose.
    # Until anything changes, all of the loss must lie in the frames that are left.
    left = np.cumsum(weights[::-1])[::-1][:seen]
    expected = loss / np.where(variance > 0, left[0], left)
    worst = np.maximum.accumulate((hits / weights)[::-1])[::-1][:seen]
    most = np.where(variance > 0, _STAKE, _STAKE_UNTIL_A_CHANGE) / np.maximum(worst - expected, 1e-9)
    stakes = np.clip(expected / np.maximum(variance + expected**2, 1e-12), 0, most)
    wealth = np.log(np.maximum(1 + stakes * (rates + expected), 1e-12)).sum()
    return bool(wealth >= -math.log(tail * _SHARE_IF_IT_VARIES if changes.any() else tail))


def _sums_before(values: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(values)[:-1]])
