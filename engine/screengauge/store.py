"""The cache folder: bytes under a digest of everything that shaped them."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("SCREENGAUGE_CACHE") or platformdirs.user_cache_dir("screengauge")).absolute()


def key_of(*values: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(values, order="sorted")).hexdigest()[:32]


@dataclass(frozen=True)
class Store:
    """A cache in a folder, or with none, of nothing. An entry that cannot be read or written is a miss."""

    folder: Path | None = None

    def get(self, name: str) -> bytes | None:
        if self.folder is not None:
            with suppress(OSError):
                checksum, _, data = (self.folder / name).read_bytes().partition(b"\n")
                if checksum == _checksum(name, data):
                    return data
        return None

    def put(self, name: str, data: bytes) -> None:
        if self.folder is not None:
            with suppress(OSError):
                if not (file := self.folder / name).parent.is_dir():
                    # It holds the text of users' screens.
                    self.folder.mkdir(0o700, parents=True, exist_ok=True)
                    file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(_checksum(name, data) + b"\n" + data)


NO_STORE = Store()


def store_if(cache: bool) -> Store:
    return Store(cache_folder()) if cache else NO_STORE


def _checksum(name: str, data: bytes) -> bytes:
    """Digest an entry, so that one that was cut off, written twice at once, or is another's is a miss."""
    return hashlib.sha256(name.encode() + data).hexdigest().encode()
