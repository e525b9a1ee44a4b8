"""How a worker's result travels to the parent: as JSON that can describe nothing but data.

A worker parses hostile files, so the parent treats what it sends as hostile too. Decoding builds
plain values and this package's record types (dataclasses, named tuples, results and errors), and
never calls anything that the message names. A new record type or field needs no entry here.

A scalar is itself, and anything else is an array that starts with its kind:

    [1, (2, b"a")]      ["list", 1, ["tuple", 2, ["bytes", "YQ=="]]]
    Link(url="u")       ["browserfetch.document.model:Link", "url", "u", "text", ""]

A list of named tuples of scalars, such as the places of a document's blocks, is one table:
`["rows", kind, [values], ...]`.

A value that occurs again is `["ref", n]`, for the nth array begun. YAML aliases therefore stay
shared, where copies would grow exponentially.
"""

import base64
import dataclasses
import importlib
import json
import re
import sys
from collections.abc import Iterable
from itertools import chain
from typing import Any

from browserfetch.errors import FetchError
from browserfetch.results import Result

_SHORT_TEXT = 100
_SCALARS = (type(None), bool, int, float)
_COLLECTIONS = {each.__name__: each for each in (list, tuple, set, frozenset)}
_RECORD = re.compile(r"(browserfetch(?:\.\w+)+):(\w+)")
# A worker may have loaded one of these before the parent needed it. Importing them has no effect.
_PURE_MODULE = re.compile(r"browserfetch\.(document|images|readers)\..+")
_UNFINISHED = object()


def encode(value: object) -> bytes:
    """Raises TypeError for a value that is not data."""
    tree = _Encoder().encode(value)
    text = json.dumps(tree, ensure_ascii=False, check_circular=False, separators=(",", ":"))
    return text.encode(errors="surrogatepass")


def decode(message: bytes) -> Any:
    """Raises ValueError for a message that does not describe data."""
    try:
        return _Decoder().decode(json.loads(message))
    except (AttributeError, ImportError, LookupError, RecursionError, TypeError) as error:
        raise ValueError("The message is malformed.") from error


class _Encoder:
    def __init__(self) -> None:
        # Each value is kept beside its number, so that its id is not used again.
        self._seen: dict[int, tuple[int, object]] = {}

    def encode(self, value: Any) -> Any:
        if type(value) in _SCALARS or (type(value) is str and len(value) <= _SHORT_TEXT):
            return value
        if seen := self._seen.get(id(value)):
            return ["ref", seen[0]]
        self._seen[id(value)] = len(self._seen), value
        if type(value) is str:
            return ["str", value]
        if type(value) is bytes:
            return ["bytes", base64.b64encode(value).decode()]
        if _is_table(value):
            return ["rows", _kind_of(value[0]), *value]
        kind, parts = _take_apart(value)
        return [kind, *map(self.encode, parts)]


def _is_table(value: Any) -> bool:
    is_list = type(value) is list and value and hasattr(type(value[0]), "_fields")
    return bool(is_list and len({*map(type, value)}) == 1 and _are_scalars(value))


def _are_scalars(rows: Iterable[Iterable[object]]) -> bool:
    return {*map(type, chain.from_iterable(rows))} <= {str, *_SCALARS}


def _kind_of(record: object) -> str:
    return f"{type(record).__module__}:{type(record).__qualname__}"


def _take_apart(value: Any) -> tuple[str, Iterable[object]]:
    cls = type(value)
    if cls in _COLLECTIONS.values():
        return cls.__name__, value
    if (fields := _fields_of(value)) is not None:
        return _kind_of(value), chain.from_iterable(fields.items())
    if isinstance(value, dict):
        return "dict", chain.from_iterable(value.items())
    raise TypeError(f"A worker can return only data, which a {cls.__qualname__} is not.")


def _fields_of(value: Any) -> dict[str, Any] | None:
    if isinstance(value, Result | FetchError):
        return vars(value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    return None


class _Decoder:
    def __init__(self) -> None:
        self._values: list[Any] = []

    def decode(self, node: Any) -> Any:
        if type(node) is not list:
            return node
        kind, number = node[0], len(self._values)
        if kind == "ref":
            if self._values[node[1]] is _UNFINISHED:
                raise ValueError("Only a list or a dict may hold itself.")
            return self._values[node[1]]
        if kind == "rows":
            self._values.append(_rows(_class_named(node[1]), node[2:]))
            return self._values[number]
        value: Any = [] if kind == "list" else {} if kind == "dict" else _UNFINISHED
        self._values.append(value)
        parts = [*map(self.decode, node[1:])]
        if kind == "list":
            value.extend(parts)
        elif kind == "dict":
            value.update(_pairs(parts))
        else:
            self._values[number] = _put_together(kind, parts)
        return self._values[number]


def _rows(cls: Any, rows: list[Any]) -> list[Any]:
    if {*map(len, rows)} != {len(cls._fields)} or not _are_scalars(rows):
        raise ValueError("The message has a malformed table.")
    return [tuple.__new__(cls, row) for row in rows]


def _pairs(parts: list[Any]) -> dict[Any, Any]:
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _put_together(kind: str, parts: list[Any]) -> Any:
    if kind == "str":
        return parts[0]
    if kind == "bytes":
        return base64.b64decode(parts[0])
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](parts)
    return _record(_class_named(kind), _pairs(parts))


def _class_named(kind: str) -> Any:
    if found := _RECORD.fullmatch(kind):
        name = found[1]
        module = (
            importlib.import_module(name) if _PURE_MODULE.fullmatch(name) else sys.modules[name]
        )
        cls = vars(module)[found[2]]
        if isinstance(cls, type) and cls.__module__ == name:  # Not one that it only imports.
            return cls
    raise ValueError("The message names a type that is not ours.")


def _record(cls: Any, fields: dict[str, Any]) -> Any:
    """No `__init__` or `__post_init__` runs, since one might act on what it is given."""
    if issubclass(cls, Result):
        return cls.model_construct(**fields)
    if issubclass(cls, FetchError):
        error = Exception.__new__(cls, fields["message"])
        vars(error).update(fields)
        return error
    if issubclass(cls, tuple):
        return tuple.__new__(cls, [fields[name] for name in cls._fields])
    declared = dataclasses.fields(cls)  # A TypeError for any other class.
    record = object.__new__(cls)
    for each in declared:
        object.__setattr__(record, each.name, fields[each.name])
    return record
