"""The exact sign-flip test, which a further loss can only make clearer."""

import math

import numpy as np
from numpy.typing import NDArray

_REACH_IN_DEVIATIONS = 9
"""By Hoeffding's bound, less than 1e-17 of the distribution lies further from its middle."""


def is_clearly_negative(values: NDArray[np.int64], tail: float) -> bool:
    """Say whether random signs would give the values a sum this low at most ``tail`` of the time."""
    total, squares = int(values.sum()), float(np.square(values, dtype=np.float64).sum())
    if total >= 0:
        return False
    if math.exp(-(total**2) / (2 * squares)) <= tail:  # Hoeffding's bound on the same chance.
        return True
    return sign_flip_p(values) <= tail + 1e-12


def sign_flip_p(values: NDArray[np.int64]) -> float:
    """Give the chance that the values, each with a random sign, sum to no more than they do.

    That is the chance that a random subset of their sizes sums to no more than the positive ones do. Its
    distribution is a convolution of binomials, one for each size, and is taken by Fourier transform.
    """
    values = values[values != 0] // max(int(np.gcd.reduce(values)), 1)
    sizes, counts = np.unique(np.abs(values), return_counts=True)
    total, gains = int(np.abs(values).sum()), int(values[values > 0].sum())
    deviation = math.sqrt(float(np.square(values, dtype=np.float64).sum())) / 2
    least = max(math.floor(total / 2 - _REACH_IN_DEVIATIONS * deviation), 0)
    length = total - 2 * least + 1
    angles = -2j * np.pi * np.arange(length // 2 + 1) / length
    spectrum = np.ones(len(angles), np.complex128)
    for size, count in zip(sizes, counts, strict=True):
        spectrum *= ((1 + np.exp(angles * size)) / 2) ** count
    chances = np.roll(np.fft.irfft(spectrum, length), -least)
    return float(chances[: max(gains - least + 1, 0)].sum())
