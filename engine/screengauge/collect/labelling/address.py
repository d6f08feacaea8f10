"""The port and secret that a corpus was last served at, so that an open tab finds its server again."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from screengauge.store import cache_folder, key_of


class Address(msgspec.Struct, frozen=True):
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)]
    secret: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{24}\Z")]


def corpus_key(labels: Path) -> str:
    """Return a name for the corpus that tells it from every other on this machine."""
    return key_of(os.fsencode(labels.resolve()))


def new_secret() -> str:
    return secrets.token_urlsafe(18)


def last_address(labels: Path) -> Address:
    """Return the corpus's last address. If it has none, return port 0 and a new secret."""
    try:
        return msgspec.json.decode(_file(labels).read_bytes(), type=Address)
    except (OSError, msgspec.DecodeError):
        return Address(0, new_secret())


def remember_address(labels: Path, address: Address) -> None:
    """Store the address where only this user can read it. If that fails, the next one is simply new."""
    file = _file(labels)
    with suppress(OSError):
        cache_folder().mkdir(0o700, parents=True, exist_ok=True)
        file.parent.mkdir(0o700, exist_ok=True)
        with open(file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(msgspec.json.encode(address))


def _file(labels: Path) -> Path:
    return cache_folder() / "labelling" / f"{corpus_key(labels)}.json"
