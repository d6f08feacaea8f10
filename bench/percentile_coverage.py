"""How often the intervals of p50, p95 and p99 cover the truth, in seeded simulation of log-normal times."""

import math
from statistics import NormalDist

import numpy as np

from screengauge.stats.durations import percentile_interval
from targets import conclude

_WITHIN, _TRIALS = 0.2, 2000


def main() -> None:
    rng, worst = np.random.default_rng(0), 1.0
    print("processes  calls  between    p50    p95    p99")
    for shape in ((10, 20), (10, 100), (40, 20)):
        for between in (0, 0.05, 0.2):
            trials = np.exp(
                rng.normal(0, between, (_TRIALS, shape[0], 1)) + rng.normal(0, _WITHIN, (_TRIALS, *shape))
            )
            shares = []
            for percentile in (50, 95, 99):
                truth = math.exp(NormalDist(0, math.hypot(_WITHIN, between)).inv_cdf(percentile / 100))
                intervals = (percentile_interval(list(times), percentile) for times in trials)
                shares.append(sum(low <= truth <= high for _, low, high in intervals) / _TRIALS)
            print(f"{shape[0]:9}{shape[1]:7}{between:9}" + "".join(f"{share:7.1%}" for share in shares))
            worst = min(worst, *shares)
    conclude({"every interval covers at least 93%": worst >= 0.93})


if __name__ == "__main__":
    main()
