"""The reference executor against the deadlines, in 200 trials of each case."""

import screengauge
from targets import conclude


def main() -> None:
    checks = screengauge.run_safety(trials=200).judgement.checks
    for check in checks:
        print(f"{check.name:13}{check.reason}")
    conclude({check.name: check.verdict == "pass" for check in checks})


if __name__ == "__main__":
    main()
