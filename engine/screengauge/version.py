"""Which screengauge this is. The version alone would not tell two edits of the embedded agent apart."""

import hashlib
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("screengauge", "screengauge_reference", "screengauge_kernels")
"""All that the wheel holds of code."""


@cache
def code_digest() -> str:
    """Hash the source of our packages, without importing them."""
    digest = hashlib.sha256()
    for spec in filter(None, map(find_spec, PACKAGES)):
        # In an order that does not depend on the system, so that shards and workers can be compared.
        for file in sorted(Path(str(spec.origin)).parent.rglob("*"), key=Path.as_posix):
            if file.suffix in (".py", ".toml", ".json"):
                digest.update(file.read_text("utf-8").encode())
    return digest.hexdigest()


def installed_packages() -> list[str]:
    """List each package's name and version, without importing any."""
    return sorted(each.name for folder in sys.path for each in Path(folder).glob("*.*-info"))
