"""Install and harvest the shipped apps, each as the ``[harvest]`` table of its file says."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import msgspec

import screengauge
from screengauge.toml_file import read_toml

APPS = Path(__file__).parents[1] / "corpus" / "apps"
LEAST_APPS, LEAST_TARGETS, LEAST_LINES = 8, 10_000, 10_000

run = partial(subprocess.run, check=True)
say = partial(print, flush=True)


class Plan(msgspec.Struct, forbid_unknown_fields=True):
    """An app's packages, and the options of its harvest. No rule was tuned on one that is ``held_out``."""

    apt: list[str] = []  # msgspec copies an empty default.
    pypi: list[str] = []
    npm: list[str] = []
    conda: list[str] = []
    explore: int = 0
    views: str | None = None
    held_out: bool = False


def plan_of(file: Path) -> Plan:
    return msgspec.convert(read_toml(file, "app file").get("harvest", {}), Plan)


def install(plans: list[Plan], tools: Path) -> None:
    def wanted(registry: str) -> list[str]:
        return sorted({package for plan in plans for package in getattr(plan, registry)})

    if absent := [
        each for each in wanted("apt") if subprocess.run(["dpkg", "-s", each], capture_output=True).returncode
    ]:
        as_root = ["sudo"] if sys.platform != "win32" and os.geteuid() else []
        run([*as_root, "apt-get", "update", "-qq"])
        run(
            [
                *as_root,
                "env",
                "DEBIAN_FRONTEND=noninteractive",
                "apt-get",
                "install",
                "-qqy",
                "--no-install-recommends",
                *absent,
            ]
        )
    if packages := wanted("pypi"):
        run(["uv", "venv", "--quiet", "--allow-existing", tools / "python"])
        run(
            ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", tools / "python", *packages]
        )
    if packages := wanted("npm"):
        run(
            [
                "npm",
                "install",
                "--silent",
                "--no-audit",
                "--no-fund",
                "--ignore-scripts",
                "--prefix",
                tools / "npm",
                *packages,
            ]
        )
    if packages := wanted("conda"):
        run(
            [
                "micromamba",
                "create",
                "-qy",
                "--prefix",
                tools / "conda",
                "--channel",
                "conda-forge",
                *packages,
            ]
        )


def main(tools: Path, out: Path | None, names: list[str]) -> int:
    plans = {file: plan_of(file) for file in sorted(APPS.glob("*.toml")) if not names or file.stem in names}
    install(list(plans.values()), tools)
    if out is None:
        return 0
    shutil.rmtree(out, ignore_errors=True)
    results = []
    for file, plan in plans.items():
        try:
            result = screengauge.harvest(file, out, views=plan.views, explore=plan.explore, say=say)
        except screengauge.ScreengaugeError as error:
            say(f"{file.stem} failed: {error}")
            continue
        say(f"{file.stem}: {result.frames} frames, {result.targets:,} targets, {result.text_lines:,} lines")
        results.append(result)
    targets, lines = sum(each.targets for each in results), sum(each.text_lines for each in results)
    say(f"In all: {len(results)} of {len(plans)} apps, {targets:,} targets, {lines:,} lines")
    is_enough = bool(names) or (
        len(results) >= LEAST_APPS and targets >= LEAST_TARGETS and lines >= LEAST_LINES
    )
    if not is_enough:
        say(f"Expected at least {LEAST_APPS} apps, {LEAST_TARGETS:,} targets and {LEAST_LINES:,} lines")
    return 0 if is_enough and 0 < sum(each.targets > 0 for each in results) == len(plans) else 1


if __name__ == "__main__":
    tools, out, *names = sys.argv[1:]
    sys.exit(main(Path(tools), None if out == "--install-only" else Path(out), names))
