"""Which screengauge this is. The version alone would not tell two edits of the embedded agent apart."""

import hashlib
import os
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
        files = [
            f"{folder}/{name}".replace(os.sep, "/")
            for folder, _, names in os.walk(Path(str(spec.origin)).parent)
            for name in names
            if name.endswith((".py", ".toml", ".json"))
        ]
        # In an order and with line ends that do not depend on the system, so that shards can be compared.
        for file in sorted(files):
            digest.update(Path(file).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def installed_packages() -> list[str]:
    """List each package's name and version, without importing any."""
    return sorted(each.name for folder in sys.path for each in Path(folder).glob("*.*-info"))
