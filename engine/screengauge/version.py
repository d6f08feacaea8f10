"""Which screengauge this is. The version alone would not tell two edits of the embedded agent apart."""

import hashlib
import sys
from functools import cache
from importlib import resources
from pathlib import Path


@cache
def code_digest() -> str:
    digest = hashlib.sha256()
    for package in ("screengauge", "screengauge_reference", "screengauge_kernels"):
        # In an order that does not depend on the system, so that shards and workers can be compared.
        for file in sorted(Path(str(resources.files(package))).rglob("*"), key=Path.as_posix):
            if file.suffix in (".py", ".toml"):
                digest.update(file.read_text("utf-8").encode())
    return digest.hexdigest()


def installed_packages() -> list[str]:
    """Each one's name and version, without importing any."""
    return sorted(each.name for folder in sys.path for each in Path(folder).glob("*.*-info"))
