"""Points of measures, which are arrays or tuples and dicts of them, and functions of points."""

import inspect
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

import numpy as np

from . import _core
from ._tensor import Tensor, array

_TRACING_NOTE = (
    "This function ran on traced values, not on numbers. To index a NumPy array by one, write "
    "pf.array(table)[position]. To use code that needs numbers, wrap it in pf.external."
)

#: Whether a user's function is running on traced values.
TRACING = ContextVar("TRACING", default=False)


def _fields(point: Any) -> list[tuple[str, Any]] | None:
    if isinstance(point, tuple):
        return [(str(position), part) for position, part in enumerate(point)]
    if not isinstance(point, Mapping):
        return None
    if not all(isinstance(key, str) and key.isidentifier() for key in point):
        raise _core.InputError(f"the keys of a point must be names, unlike those of {list(point)}")
    return list(point.items())


def _assemble(fields: dict[str, Any]) -> Any:
    return tuple(fields.values()) if "0" in fields or not fields else fields


def to_value(point: Any) -> _core.Value:
    fields = _fields(point)
    if fields is None:
        return _core.Value(array(point)._core)
    return _core.Value.record([(key, to_value(part)) for key, part in fields])


def from_value(value: _core.Value) -> Any:
    tensor = value.tensor()
    if tensor is not None:
        return Tensor(tensor)
    return _assemble(dict(zip(value.keys(), map(from_value, value.parts()), strict=True)))


def to_leaves(point: Any, path: str = "value") -> dict[str, Any]:
    """Its arrays, under the names that the C++ library gives them: "value", "value.0", ..."""
    fields = _fields(point)
    if fields is None:
        return {path: point}
    return {k: v for key, part in fields for k, v in to_leaves(part, f"{path}.{key}").items()}


def from_leaves(leaves: Mapping[str, Any], path: str = "value") -> Any:
    if path in leaves:
        return leaves[path]
    below = [name[len(path) + 1 :] for name in leaves if name.startswith(path + ".")]
    keys = dict.fromkeys(name.partition(".")[0] for name in below)
    return _assemble({key: from_leaves(leaves, f"{path}.{key}") for key in keys})


def traced(function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
    """Calls a user's function on traced values, and explains the errors that those cause."""
    earlier = TRACING.set(True)
    try:
        return function(*arguments, **named)
    except (TypeError, IndexError, ValueError) as error:
        ours = isinstance(error, _core.Error)
        if not ours and _TRACING_NOTE not in getattr(error, "__notes__", ()):
            error.add_note(_TRACING_NOTE)
        raise
    finally:
        TRACING.reset(earlier)


def _takes_one_argument(function: Callable[..., Any]) -> bool:
    function = inspect.unwrap(function)
    if isinstance(function, np.ufunc):
        return function.nin == 1
    try:
        (taken,) = inspect.signature(function).bind(None).arguments.values()
    except TypeError:
        return False
    except ValueError:  # A built-in without a signature.
        return True
    return taken is None  # *args would have taken a tuple.


def call_at(function: Callable[..., Any], value: _core.Value) -> Any:
    """function(point). A function of several arguments gets the parts of a tuple or a dict."""
    point = from_value(value)
    if isinstance(point, Tensor) or _takes_one_argument(function):
        return traced(function, point)
    return traced(function, **point) if isinstance(point, dict) else traced(function, *point)


def as_map(function: Callable[..., Any]) -> Callable[[_core.Value], _core.Value]:
    if not callable(function):
        raise TypeError(f"expected a function, not {function!r}")
    return lambda value: to_value(call_at(function, value))
