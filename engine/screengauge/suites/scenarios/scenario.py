"""A scenario's folder."""

import hashlib
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import msgspec
from msgspec import Struct

from screengauge.errors import InputError, describe
from screengauge.godot.checks import Check, defined_checks
from screengauge.text_file import text_of

TASK, CHECKS, SOLUTION, SEED, PROOF = "task.md", "checks.py", "solution.sh", "seed", "proof.json"
BRIEFING = Path(__file__).with_name("briefing.md")


class Proof(Struct, frozen=True):
    digest: str
    godot: str
    shown_to_fail: list[str]


@dataclass(frozen=True)
class Scenario:
    folder: Path
    task: str
    scene: str
    checks: list[Check]
    digest: str

    @property
    def name(self) -> str:
        return self.folder.name

    def unproven(self) -> list[str]:
        try:
            proof = msgspec.json.decode(text_of(self.folder / PROOF), type=Proof)
        except (InputError, msgspec.DecodeError):
            proof = Proof("", "", [])
        shown = proof.shown_to_fail if proof.digest == self.digest else []
        return [check.name for check in self.checks if check.name not in shown]


def read_scenarios(location: Path) -> list[Scenario]:
    """Read one scenario's folder, or a folder of them."""
    if not location.is_dir():
        raise InputError(f"{location} is not a folder; a scenario is a folder with {TASK} and {CHECKS}")
    folders = [location] if _is_scenario(location) else sorted(filter(_is_scenario, location.iterdir()))
    if not folders:
        raise InputError(f"{location} holds no scenario: no folder in it has {TASK} or {CHECKS}")
    return [_read(folder.absolute().resolve()) for folder in folders]


def _is_scenario(folder: Path) -> bool:
    return (folder / TASK).exists() or (folder / CHECKS).exists()


def _read(folder: Path) -> Scenario:
    texts = {name: text_of(folder / name) for name in (TASK, CHECKS, SOLUTION)}
    if not texts[TASK].strip():
        raise InputError(f"{folder / TASK} is empty")
    if dangling := [entry for entry in (folder / SEED).rglob("*") if not entry.exists()]:
        raise InputError(f"{dangling[0]} is a link to nothing")
    digest = hashlib.sha256(msgspec.json.encode(texts))
    for seed in sorted(filter(Path.is_file, (folder / SEED).rglob("*"))):
        digest.update(seed.relative_to(folder).as_posix().encode())
        digest.update(seed.read_bytes().replace(b"\r\n", b"\n"))
    file, module = folder / CHECKS, ModuleType("screengauge_checks")
    module.__file__, sys.modules[module.__name__] = str(file), module
    defined_checks.set(checks := list[Check]())
    try:
        exec(compile(texts[CHECKS], file, "exec"), vars(module))  # The user's own code, and never a model's.
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise InputError(f"{file}:{line}: {describe(error)}") from error
    if not checks or not isinstance(scene := vars(module).get("SCENE"), str):
        raise InputError(f'{file} needs SCENE = "name.tscn", and at least one function under @check(...)')
    return Scenario(folder, texts[TASK], scene, checks, digest.hexdigest())
