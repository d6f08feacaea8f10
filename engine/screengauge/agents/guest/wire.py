"""Pickles that pass between two interpreters, whose Python and numpy may be of other versions.

Each message is one line of JSON, ``{"pickled": BASE64}``.
"""

import io
import numbers
import pickle
import reprlib
from collections.abc import Callable
from enum import Enum
from typing import Any

import numpy as np

from screengauge.structs import Struct

PREFIX = b'{"pickled":'

Reduce = Callable[[Any], Any]
"""As ``pickle.Pickler.reducer_override``."""

loads = pickle.loads

_BOTH_HAVE = ("screengauge", "builtins", "datetime", "decimal", "uuid")
_PLAIN: dict[type, Callable[[Any], object]] = {
    str: str.__str__,
    numbers.Integral: int,
    float: float,
    dict: dict,
}


def dumps(value: object, reduce_others: Reduce) -> bytes:
    """Pickle a message. ``reduce_others`` is given what is not built in, an array, or a struct."""
    pickler = _Pickler(stream := io.BytesIO(), 5)
    pickler.reduce_others = reduce_others
    pickler.dump(value)
    return stream.getvalue()


class _Pickler(pickle.Pickler):
    reduce_others: Reduce

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, Struct | tuple) and kind.__module__.startswith("screengauge."):
            return kind, tuple(value if isinstance(value, tuple) else _fields(value, kind))
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufcSU":
            return _array, (value.tobytes(), value.dtype.str, value.shape, isinstance(value, np.generic))
        return self.reduce_others(value)


def reduce_for_engine(value: Any) -> Any:
    """Reduce a value of the agent's, whose class the engine cannot import, to what its checks would see."""
    home = value.__module__ if callable(value) and hasattr(value, "__qualname__") else type(value).__module__
    if str(home).partition(".")[0] in _BOTH_HAVE and (home != "builtins" or isinstance(value, type)):
        return NotImplemented
    if isinstance(value, Struct):
        kind = next(each for each in type(value).__mro__ if each.__module__.startswith("screengauge."))
        return kind, tuple(_fields(value, kind))
    if isinstance(value, np.ndarray | np.generic | Enum):
        return _same, (value.value if isinstance(value, Enum) else value.tolist(),)
    for base, plain in _PLAIN.items():
        if isinstance(value, base):
            return _same, (plain(value),)
    if isinstance(value, list | tuple):
        return list if isinstance(value, list) else tuple, (list(value),)
    return _placeholder, (type(value).__name__, reprlib.repr(value))


def _fields(value: object, kind: Any) -> list[object]:
    return [getattr(value, name) for name in kind.__match_args__]


def _array(data: bytes, dtype: str, shape: tuple[int, ...], is_scalar: bool) -> object:
    array = np.ndarray(shape, dtype, bytearray(data))
    return array[()] if is_scalar else array


def _same(value: object) -> object:
    return value


def _placeholder(type_name: str, shown: str) -> object:
    """Make something that an error message names as it would the original."""
    return type(type_name, (), {"__repr__": lambda self: shown})()
