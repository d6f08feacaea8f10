"""``screengauge.structs`` from the standard library alone. A struct is a frozen dataclass here."""

import hashlib
import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from functools import cache
from types import UnionType
from typing import Annotated, Any, ClassVar, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

__all__ = ["Meta", "Struct", "ValidationError", "from_json", "hex_digest", "replace", "to_json"]


class ValidationError(ValueError):
    """A value is not of the type that was asked for."""


@dataclass(frozen=True)
class Meta:
    """Limits on a number or a text."""

    ge: float = -math.inf
    le: float = math.inf
    pattern: str = ""
    max_length: float = math.inf

    def allows(self, value: float | str) -> bool:
        if isinstance(value, str):
            return len(value) <= self.max_length and re.search(self.pattern, value) is not None
        return self.ge <= value <= self.le


class Struct:
    __dataclass_fields__: ClassVar[dict[str, Any]]
    omits_defaults: ClassVar[bool] = False

    def __init_subclass__(cls, kw_only: bool = False, omit_defaults: bool = False, **options: bool) -> None:
        cls.omits_defaults |= omit_defaults
        for name, default in list(vars(cls).items()):
            if default == {} and not name.startswith("_"):
                setattr(cls, name, field(default_factory=dict))
        dataclass(frozen=True, kw_only=kw_only)(cls)


def hex_digest(data: memoryview) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def to_json(value: object) -> bytes:
    return json.dumps(_as_builtins(value), ensure_ascii=False, separators=(",", ":")).encode()


def from_json(data: bytes, type: Any = Any) -> Any:
    """Decode JSON and check it against ``type``. Unlike msgspec, it gives plain dicts and lists."""
    _check(value := json.loads(data), type, "$")
    return value


def _as_builtins(value: object) -> object:
    if isinstance(value, Struct):
        value = {
            each.name: item
            for each in fields(value)
            if (item := getattr(value, each.name)) is not each.default or not value.omits_defaults
        }
    if isinstance(value, np.ndarray | np.generic | Enum):
        return _as_builtins(value.value if isinstance(value, Enum) else value.tolist())
    if isinstance(value, dict):
        return {name: _as_builtins(item) for name, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_as_builtins(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int | None):
        return value
    raise TypeError(f"a {type(value).__name__} cannot be recorded; give numbers, text, lists and dicts")


@cache
def _field_types(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    return {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}


def _check(value: Any, kind: Any, place: str) -> None:
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    parts: Iterable[tuple[str, Any, Any]] = ()
    if origin is Any or (origin in (Union, UnionType) and value is None):
        return
    if origin in (Union, UnionType):  # Each is of one type or None.
        fits, parts = True, [("", value, arguments[0])]
    elif origin is Annotated:
        _check(value, arguments[0], place)
        fits = arguments[1].allows(value)
    elif origin is Literal:
        fits = value in arguments
    elif origin is dict:
        fits = isinstance(value, dict)
        parts = (("[...]", value[name], arguments[1]) for name in value) if fits else ()
    elif issubclass(origin, tuple):
        fits, kinds = isinstance(value, list), arguments or tuple(_field_types(kind).values())
        if fits and kinds[-1] is ...:
            kinds = kinds[:1] * len(value)
        fits = fits and len(value) == len(kinds)
        parts = ((f"[{i}]", value[i], each) for i, each in enumerate(kinds))
    elif issubclass(origin, Struct):
        types = _field_types(kind)
        required = {name for name in types if not hasattr(kind, name) and get_origin(types[name]) is not dict}
        fits = isinstance(value, dict) and required <= value.keys() <= types.keys()
        parts = ((f".{name}", value[name], types[name]) for name in value) if fits else ()
    else:
        fits = type(value) is origin or (origin is float and type(value) is int)
    if not fits:
        raise ValidationError(f"{str(value)[:100]!r} is no valid value - at `{place}`")
    for step, item, item_kind in parts:
        _check(item, item_kind, place + step)
