"""Every table under "Speed" in docs/benchmarks.md, beside the peers. It needs an idle machine."""

import subprocess
import sys
from pathlib import Path

from targets import conclude

PARTS = (
    "perception",
    "engine_share",
    "scale",
    "commands",
    "overhead",
    "million",
    "near_duplicates",
    "transforms",
    "own_interpreter",
)


def main() -> None:
    met = {}
    for name in PARTS:
        print(f"== {name}", flush=True)
        met[f"the targets of {name}.py"] = not subprocess.run(
            [sys.executable, Path(__file__).with_stem(name)]
        ).returncode
    conclude(met)


if __name__ == "__main__":
    main()
