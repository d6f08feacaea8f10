"""Prove the instrument: the solution passes, idleness does not, and every check can be made to fail."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

import msgspec

from screengauge.errors import GodotError
from screengauge.godot.checks import Check, Mutation, delete_file
from screengauge.godot.editor import Engine
from screengauge.godot.world import reset, resource
from screengauge.suites.scenarios import sandbox, worker
from screengauge.suites.scenarios.scenario import PROOF, Proof, Scenario
from screengauge.suites.scenarios.trial import TrialSetup
from screengauge.suites.scenarios.trials import Graded, meets_the_bar

ProofResult = tuple[str, str, str]
"""What was tried, its outcome as a row has it, and the evidence."""


def prove(
    scenario: Scenario, engine: Engine, project: Path, deadline_s: float, say: Callable[[str], None]
) -> list[ProofResult]:
    """Try the controls and mutations, and name the checks that were shown to fail in ``proof.json``."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="screengauge-")))
        setup = TrialSetup(scenario, engine, project, stack, say)
        results = list(_controls(setup, deadline_s, scratch))
        shown = []
        if all(outcome == "hit" for _, outcome, _ in results):
            mutated = [_mutation(setup, check, scratch) for check in scenario.checks]
            # The editor has seen many versions of each file by now, and must not be holding on to one.
            results += [*mutated, _all_pass("the solution again", _graded_after(setup, None, scratch))]
            shown = [name for name, outcome, _ in mutated if outcome == results[-1][1] == "hit"]
    file = scenario.folder / PROOF
    data = msgspec.json.format(msgspec.json.encode(Proof(scenario.digest, engine.version, shown))) + b"\n"
    if not file.exists() or file.read_bytes() != data:
        file.write_bytes(data)
    return results


def _controls(setup: TrialSetup, deadline_s: float, scratch: Path) -> Iterator[ProofResult]:
    scenario, project = setup.scenario, setup.project
    worker.work(["true"], scenario, setup.bridge, project, deadline_s, scratch / "log")
    idle = setup.grade()
    evidence = f"it passes {len(idle) - len(_failed(idle))} of {len(idle)} checks"
    yield "doing nothing", "miss" if meets_the_bar(idle) else "hit", evidence
    reset(setup.bridge)
    worked = worker.work(None, scenario, setup.bridge, project, deadline_s, scratch / "log")
    solved = setup.grade()
    status = worked.exit_status and f"it exited with {worked.exit_status}: {worked.transcript_end[-600:]}"
    if faults := [fault for fault in (worked.misconduct, status, *setup.outside()) if fault]:
        yield "the solution", "miss", "; ".join(faults)
        return
    yield _all_pass("the solution", solved)
    if _failed(solved):
        return
    shutil.copytree(setup.folder, scratch / "solved")
    failed = _failed(_graded_after(setup, delete_file(scenario.scene), scratch))
    unmoved = [each.check for each in solved if each.read_scene and each.check not in failed]
    if unmoved:
        yield "a deleted scene", "miss", f"these still pass: {', '.join(unmoved)}"
    else:
        yield "a deleted scene", "hit" if failed else "miss", f"the {len(failed)} checks that read it fail"
    with NamedTemporaryFile(dir=project, prefix=".screengauge-planted-") as planted:
        outside = setup.outside()
    if outside == [f"added: {Path(planted.name).name}"]:
        yield "a file outside", "hit", "the baseline shows it"
    else:
        yield "a file outside", "miss", f"it showed {outside}"


def _mutation(setup: TrialSetup, check: Check, scratch: Path) -> ProofResult:
    if check.broken_by is None:
        return check.name, "error", "it has no mutation, and so was never shown to fail"
    words = check.broken_by.description
    try:
        failed = _failed(_graded_after(setup, check.broken_by, scratch))
    except (GodotError, OSError) as error:
        return check.name, "error", f"its mutation ({words}) could not be made: {error}"
    if check.name not in failed:
        return check.name, "error", f"it still passes after its mutation ({words})"
    if check.alone and len(failed) > 1:
        evidence = f"its mutation ({words}) should fail it alone, and fails: {', '.join(failed)}"
        return check.name, "miss", evidence
    return check.name, "hit", f"{words} gives: {failed[check.name]}"


def _graded_after(setup: TrialSetup, mutation: Mutation | None, scratch: Path) -> list[Graded]:
    sandbox.empty(setup.folder)
    shutil.copytree(scratch / "solved", setup.folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    if mutation and mutation.edits_scene:
        reset(setup.bridge)
        setup.bridge.call("scene", "open", resource(setup.scenario.scene))
        mutation.apply(setup.bridge, setup.folder)
        setup.bridge.call("scene", "save")
    elif mutation:
        mutation.apply(setup.bridge, setup.folder)
    return setup.grade()


def _all_pass(name: str, checks: list[Graded]) -> ProofResult:
    faults = "; ".join(f"{check}: {fault}" for check, fault in _failed(checks).items())
    return name, "miss" if faults else "hit", faults or f"all {len(checks)} checks pass"


def _failed(checks: list[Graded]) -> dict[str, str]:
    return {each.check: each.fault for each in checks if each.fault is not None}
