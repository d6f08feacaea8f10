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
from screengauge.suites.latency.meter import this_machine
from targets import STARTER_CORPUS, conclude


def phase_us() -> float:
    with recording():
        return min(timeit.repeat("with phase('a'): pass", "from screengauge import phase", number=10**5)) * 10


def caught_and_blamed(name: str) -> bool:
    judgement = screengauge.run_latency(
        STARTER_CORPUS, planted(slowed=name, by=0.1), against=planted()
    ).judgement
    blamed = {check.reason.partition("Cause: ")[2] for check in judgement.checks} - {""}
    print(f"10% in {name}: {judgement.verdict}, blamed {sorted(blamed)}", flush=True)
    return judgement.verdict == "fail" and blamed == {f"perceive.{name}"}


def unchanged() -> str:
    verdict = screengauge.run_latency(STARTER_CORPUS, planted(), against=planted()).judgement.verdict
    print(f"Unchanged: {verdict}", flush=True)
    return verdict


def tail_verdicts() -> list[str]:
    """Under a budget of twice the usual p95: as it is, and ten times slower in one call of ten."""
    usual = screengauge.run_latency(STARTER_CORPUS, planted()).latency
    assert usual is not None
    budget = {"percentile": 95, "ms": round(2 * usual.phases["perceive.blur"].p95_ms.estimate, 1)}
    fields = {"machine": msgspec.to_builtins(this_machine()), "phases": {"perceive.blur": budget}}
    with TemporaryDirectory() as scratch:
        (file := Path(scratch, "budgets.toml")).write_text(tomli_w.dumps(fields))
        agents = planted(), planted(slowed="blur", by=9, every=10)
        checks = [
            screengauge.run_latency(STARTER_CORPUS, agent, budgets=file).judgement.checks[0]
            for agent in agents
        ]
    print(*(check.reason for check in checks), sep="\n")
    return [check.verdict for check in checks]


def main() -> None:
    print(f"Timing a phase costs {(cost_us := phase_us()):.2f} microseconds.")
    caught = sum(map(caught_and_blamed, islice(cycle(["blur", "edges", "regions"]), 10)))
    conclude(
        {
            "timing a phase costs under 2 microseconds": cost_us < 2,
            f"a 10% slowdown is caught and blamed in at least 9 of 10 trials: {caught}": caught >= 9,
            "an unchanged agent fails at most 1 of 20": [unchanged() for _ in range(20)].count("fail") <= 1,
            "one slow call in ten breaks a p95 budget that is otherwise met": tail_verdicts()
            == ["pass", "fail"],
        }
    )


if __name__ == "__main__":
    main()
