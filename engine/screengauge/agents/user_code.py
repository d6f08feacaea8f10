"""The user's own code behind an agent: which files it is, and whether they have changed."""

import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import machinery, util
from pathlib import Path
from typing import Any

_OURS = ("screengauge", "screengauge_reference", "screengauge_kernels", "__main__", "__mp_main__")
_OUR_FOLDERS = tuple(f"{Path(__file__).parents[2] / name}{os.sep}" for name in _OURS)
_DEPENDENCY_FOLDERS = ("node_modules", "site-packages", "__pycache__")

_loaded: set[str] = set()
_missed: set[str] = set()


@cache
def digest_of(file: Path) -> str:
    """Give a file's SHA-256 as this process first found it, or "" if it cannot be read."""
    with suppress(OSError), file.open("rb") as stream:
        digest = hashlib.sha256()
        while block := stream.read(2**20):
            digest.update(block)
        return digest.hexdigest()
    return ""


def joint_digest(files: Iterable[Path]) -> str:
    """Give one digest of the files' contents, wherever they lie."""
    return hashlib.sha256(
        " ".join(sorted(f"{file.name} {digest_of(file)}" for file in files)).encode()
    ).hexdigest()


def module_files() -> dict[str, str]:
    """Give the file of each module that is imported, by its name."""
    # A lazy module would load at a plain getattr.
    files = {name: getattr(each, "__dict__", {}).get("__file__") for name, each in sys.modules.copy().items()}
    return {name: file for name, file in files.items() if isinstance(file, str)}


def imported_files() -> list[str]:
    """List the files of the modules that are imported, other than Python's, ours and installed packages'."""
    files = (file for name, file in module_files().items() if name.partition(".")[0] not in _OURS)
    return sorted({str(Path(file).absolute()) for file in (*files, *_loaded) if _is_users(file)})


def files_beside(script: Path) -> list[Path]:
    """List the source in a script's folder and under it, which is what a command is likely to import."""
    found = []
    for folder, children, names in os.walk(script.parent) if _is_users(str(script)) else ():
        if "pyvenv.cfg" in names and Path(folder) != script.parent:
            children.clear()
            continue
        children[:] = [name for name in children if name[0] != "." and name not in _DEPENDENCY_FOLDERS]
        found += [Path(folder, name) for name in names if name.endswith(script.suffix)]
    return found


def installed_code() -> list[str]:
    """Identify the installed packages. One built from a folder may change and keep its version."""
    packages = (each for folder in sys.path for each in Path(folder).glob("*.*-info"))
    return sorted(
        each.name + (digest_of(each / "RECORD") if (each / "direct_url.json").exists() else "")
        for each in packages
    )


@cache
def watch_imports() -> None:
    """Note each source file that is loaded from now on, and each module that is looked for in vain.

    A user's file is compiled afresh if it is newer than its bytecode, which Python sees only to the second.
    """
    installed_folders()  # Its first call imports, which the hooks below must not do.
    sys.dont_write_bytecode, usual_stats = True, machinery.SourceFileLoader.path_stats

    def path_stats(loader: machinery.SourceFileLoader, path: str) -> Mapping[str, Any]:
        if _is_users(path) and not path.startswith(_OUR_FOLDERS):
            _loaded.add(path)  # A module that is loaded by its path may never enter sys.modules.
            if Path(util.cache_from_source(path)).stat().st_mtime_ns <= Path(path).stat().st_mtime_ns:
                raise OSError  # Python then compiles the source.
        return usual_stats(loader, path)

    machinery.SourceFileLoader.path_stats = path_stats  # type: ignore[method-assign, assignment]
    sys.meta_path.append(_LastFinder())


class _LastFinder:
    """Finds nothing, and notes the files that would have answered an import that failed."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        for folder in filter(_is_users, path or sys.path):
            module = Path(folder, name.rpartition(".")[2]).absolute()
            _missed.update((f"{module}.py", str(module / "__init__.py")))


def import_count() -> int:
    """Give a number that grows whenever ``imported_files`` could."""
    return len(sys.modules) + len(_loaded)


def missed_files() -> list[str]:
    """List the user's files that would have been imported, had they existed."""
    return sorted(_missed)


@cache
def installed_folders() -> tuple[str, ...]:
    """List the folders of this Python's own modules and packages, each with a final separator."""
    paths = sysconfig.get_paths()
    folders = [paths["stdlib"], paths["platstdlib"], *site.getsitepackages(), site.getusersitepackages()]
    return tuple(os.path.join(folder, "") for folder in folders)  # noqa: PTH118


def _is_users(file: str) -> bool:
    return not file.startswith(installed_folders()) and os.path.exists(file)  # noqa: PTH110
