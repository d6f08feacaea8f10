"""Which screengauge this is. The version alone would not tell two edits of the embedded agent apart."""

import hashlib
from functools import cache
from importlib import resources
from pathlib import Path


@cache
def code_digest() -> str:
    digest = hashlib.sha256()
    for package in ("screengauge", "screengauge_kernels"):
        for file in sorted(Path(str(resources.files(package))).rglob("*")):
            if file.suffix in (".py", ".toml"):
                digest.update(file.read_text("utf-8").encode())
    return digest.hexdigest()
