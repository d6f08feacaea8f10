"""Real latency runs, at the default settings, on an agent with a planted slowdown and on one without."""

import timeit
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import tomli_w

import screengauge
from planted import planted
from screengauge.phases import recording
from screengauge.suites.latency.metering import this_machine
from targets import STARTER_CORPUS, conclude


def phase_us() -> float:
    with recording():
        return min(timeit.repeat("with phase('a'): pass", "from screengauge import phase", number=10**5)) * 10


def main() -> None:
    print(f"Timing a phase costs {(cost_us := phase_us()):.2f} microseconds.")
    with TemporaryDirectory() as scratch:
        corpus, caught, unchanged = STARTER_CORPUS, 0, []
        for name in islice(cycle(["blur", "edges", "regions"]), 10):
            checks = screengauge.run_latency(corpus, planted(slowed=name, by=0.1), against=planted())
            blamed = {check.reason.partition("Cause: ")[2] for check in checks.judgement.checks} - {""}
            caught += checks.judgement.verdict == "fail" and blamed == {f"perceive.{name}"}
            print(f"10% in {name}: {checks.judgement.verdict}, blamed {sorted(blamed)}", flush=True)
        for _ in range(20):
            unchanged.append(screengauge.run_latency(corpus, planted(), against=planted()).judgement.verdict)
            print(f"Unchanged: {unchanged[-1]}", flush=True)
        print("In all:", {verdict: unchanged.count(verdict) for verdict in ("pass", "no verdict", "fail")})

        usual = screengauge.run_latency(corpus, planted()).latency
        assert usual is not None
        budget = {"percentile": 95, "ms": 2 * usual.phases["perceive.blur"].p95_ms.estimate}
        fields = {"machine": msgspec.to_builtins(this_machine()), "phases": {"perceive.blur": budget}}
        (file := Path(scratch, "budgets.toml")).write_text(tomli_w.dumps(fields))
        tails = []
        for agent in (planted(), planted(slowed="blur", by=9, every=10)):
            tails.append(
                (judgement := screengauge.run_latency(corpus, agent, budgets=file).judgement).verdict
            )
            print(judgement.checks[0].reason)
    conclude(
        {
            "timing a phase costs under 2 microseconds": cost_us < 2,
            f"a 10% slowdown is caught and blamed in at least 9 of 10 trials: {caught}": caught >= 9,
            "an unchanged agent fails at most 1 of 20": unchanged.count("fail") <= 1,
            "one slow call in ten breaks a p95 budget that is otherwise met": tails == ["pass", "fail"],
        }
    )


if __name__ == "__main__":
    main()
