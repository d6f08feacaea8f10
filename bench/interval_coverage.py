"""How often the 95% interval holds the true rate, in seeded beta-binomial simulation."""

from itertools import product
from statistics import fmean

import numpy as np

from screengauge.stats.intervals import rate_interval
from targets import conclude

TRIALS = 2000
RATES = (0.05, 0.2, 0.5, 0.8, 0.95)
TARGETS_A_SESSION = (5, 20, 100)


def coverage(sessions: int, size: int, rate: float, correlation: float, equal: bool, trials: int) -> float:
    """Unequal sessions have log-normal sizes with a sigma of 1."""
    random = np.random.default_rng([sessions, size, round(rate * 100), round(correlation * 100), equal])
    shape = (trials, sessions)
    spread = np.ones(shape) if equal else random.lognormal(-0.5, 1, shape)
    sizes = np.maximum(np.rint(size * spread), 1).astype(np.int64)
    rates = np.full(shape, rate)
    if correlation:
        rates = random.beta(rate * (1 / correlation - 1), (1 - rate) * (1 / correlation - 1), shape)
    intervals = map(rate_interval, random.binomial(sizes, rates), sizes)
    return fmean(low <= rate <= high for _, low, high in intervals)


def main() -> None:
    groups = {"2 to 4": (2, 3, 4), "5 to 50": (5, 10, 20, 50)}
    required = []
    print("sessions  sizes    correlation   worst    mean")
    for name, equal, correlation in product(groups, (True, False), (0, 0.05, 0.1, 0.3)):
        cells = product(groups[name], TARGETS_A_SESSION, RATES)
        found = [coverage(*cell, correlation, equal, TRIALS) for cell in cells]
        sizes = "equal" if equal else "unequal"
        print(f"{name:10}{sizes:9}{correlation:<11}{min(found):8.1%}{fmean(found):8.1%}")
        if name == "5 to 50" and equal and correlation <= 0.1:
            required += found
    conclude({"at least 93% for 5 to 50 equal sessions and correlation up to 0.1": min(required) >= 0.93})


if __name__ == "__main__":
    main()
