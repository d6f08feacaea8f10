"""All that the protocol and the recorder need from compiled libraries.

An agent's own interpreter lacks those, and has a stand-in for this module in ``agents/guest/overlay``.
"""

import msgspec
from msgspec import Meta, Struct, ValidationError
from msgspec.json import decode as from_json
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest as hex_digest

__all__ = ["Meta", "Struct", "ValidationError", "from_json", "hex_digest", "replace", "to_json"]


def _as_builtin(value: object) -> object:
    import numpy as np  # Commands that never need it import this module.

    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be recorded; give numbers, text, lists and dicts")


to_json = msgspec.json.Encoder(enc_hook=_as_builtin).encode
