"""The symbolic arrays on which users' functions are traced."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import Floats, frozen

TensorLike: TypeAlias = "Tensor | ArrayLike | list[Any]"

#: Traced forms of ufuncs by name, and of other NumPy functions. _numpy_functions fills them.
UFUNCS: dict[str, Callable[..., Any]] = {}
FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {}


class TracingError(_core.InputError, TypeError):
    """A function did something with a traced value that cannot be recorded."""


def _method(function: Callable[..., Any]) -> Callable[..., Tensor]:
    def method(self: Tensor, *arguments: Any, **options: Any) -> Any:
        return FUNCTIONS[function](self, *arguments, **options)

    method.__doc__ = f"See numpy.{function.__name__}."
    return method


def _untraceable(name: str) -> TracingError:
    return TracingError(f"{name} cannot be traced; wrap the function that uses it in pf.external")


class Tensor(NDArrayOperatorsMixin):
    """An array of numbers that are not known yet.

    The functions given to `map`, `flatmap` and their like run once, on Tensors. Operators,
    indexing and NumPy's functions record what is to be computed, and the record then runs in
    compiled code, with gradients. Comparisons give 0 or 1. A Tensor is immutable.
    """

    def __init__(self, core: _core.Tensor) -> None:
        self._core = core
        self.shape = tuple(core.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> Tensor:
        return self.transpose()

    def __repr__(self) -> str:
        known = self._core.constant()
        return f"<traced, shape {self.shape}>" if known is None else f"array({known.tolist()})"

    def __reduce__(self) -> tuple[Any, ...]:
        return array, (self._known("be pickled"),)

    def _known(self, use: str) -> Floats:
        values = self._core.constant()
        if values is None:
            raise TracingError(f"a traced value is not known yet, so it cannot {use}")
        return values

    def __bool__(self) -> bool:
        advice = "use np.where(condition, a, b), np.minimum, np.maximum, & and |, or pf.external"
        return bool(self._known(f"steer `if`, `while`, `and`, `or`, `min` or `max`: {advice}"))

    def __float__(self) -> float:
        advice = "use NumPy's functions in place of math's, or pf.external"
        return float(self._known(f"become a float: {advice}"))

    def __index__(self) -> int:
        value = float(self._known("be a length, or index a list: use pf.array(table)[position]"))
        if not value.is_integer():
            raise TypeError(f"{value} is not a whole number")
        return int(value)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """An array of traced elements, so that np.array([x, y]) works as it does on numbers."""
        if dtype not in (None, object) or self._core.constant() is not None:
            return np.array(self._known("become an array of numbers: use pf.external"), dtype)
        elements = np.empty(self.shape, dtype=object)
        for position in np.ndindex(self.shape):
            elements[position] = self[position]
        return elements

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        outputs = options.pop("out", ())
        if outputs and outputs[0] is not inputs[0]:
            raise _untraceable(f"{name} with out=")
        # `x += y` arrives with x as its output, and rebinds x to whatever is returned.
        if name not in UFUNCS:
            raise _untraceable(name)
        return UFUNCS[name](*map(array, inputs), **options)

    def __array_function__(
        self, function: Callable[..., Any], types: Any, arguments: Any, options: Any
    ) -> Any:
        if function not in FUNCTIONS:
            raise _untraceable(f"{function.__module__}.{function.__name__}")
        return FUNCTIONS[function](*arguments, **options)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a traced scalar has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[i] for i in range(len(self)))

    def __setitem__(self, key: Any, value: Any) -> None:
        raise TracingError("a traced value cannot be changed: collect a list, then use np.stack")

    def __getitem__(self, key: Any) -> Tensor:
        parts = [_plain(part) for part in (key if isinstance(key, tuple) else (key,))]
        if any(isinstance(part, Tensor) for part in parts):
            return self._pick(parts)
        return self.rearranged(operator.itemgetter(tuple(parts)))

    @functools.cached_property
    def _positions(self) -> Floats:
        return np.arange(self.size, dtype=np.float64).reshape(self.shape)

    def rearranged(self, move: Callable[[Floats], Any]) -> Tensor:
        """Applies a NumPy operation that only moves, drops and repeats elements."""
        return Tensor(self._core.take(np.asarray(move(self._positions), order="C")))

    def _pick(self, parts: list[Any]) -> Tensor:
        """NumPy's advanced indexing, with positions that are traced."""
        if any(part is None or part is ... for part in parts):
            raise _untraceable("None or ... beside a traced position")
        axes = [axis for axis, part in enumerate(parts) if not isinstance(part, slice)]
        table = self[tuple(part if isinstance(part, slice) else slice(None) for part in parts)]
        table = table.rearranged(lambda x: np.moveaxis(x, axes, range(len(axes))))
        subscripts = [
            part if isinstance(part, Tensor) else array(np.arange(length)[part])
            for part, length in zip((parts[axis] for axis in axes), table.shape, strict=False)
        ]
        if sum(subscript.ndim > 0 for subscript in subscripts) > 1:
            numbers = array(np.arange(math.prod(table.shape[: len(axes)])))
            numbers = numbers.reshape(table.shape[: len(axes)])
            rows = [numbers[key] for key in zip(*_flat_broadcast(subscripts), strict=True)]
            shape = np.broadcast_shapes(*(subscript.shape for subscript in subscripts))
            subscripts = [array(rows).reshape(shape)]
            table = table.reshape(-1, *table.shape[len(axes) :])
        picked = Tensor(table._core.index([subscript._core for subscript in subscripts]))
        if axes[0] == 0 or axes[-1] - axes[0] >= len(axes):
            return picked
        new = np.arange(max(subscript.ndim for subscript in subscripts))
        return picked.rearranged(lambda x: np.moveaxis(x, new.tolist(), (new + axes[0]).tolist()))

    def reshape(self, *shape: Any) -> Tensor:
        return Tensor(self._core.reshape(self._positions.reshape(*shape).shape))

    def transpose(self, *axes: Any) -> Tensor:
        return self.rearranged(lambda x: x.transpose(*axes))

    def astype(self, dtype: DTypeLike) -> Tensor:
        """The values that the cast would give. They remain floats."""
        kind = np.dtype(dtype).kind
        if kind == "b":
            return builtin("!=", self, 0)
        return builtin("trunc", self) if kind in "iu" else self

    def copy(self) -> Tensor:
        return self

    all = _method(np.all)
    any = _method(np.any)
    clip = _method(np.clip)
    cumsum = _method(np.cumsum)
    diagonal = _method(np.diagonal)
    dot = _method(np.dot)
    flatten = ravel = _method(np.ravel)
    max = _method(np.max)
    mean = _method(np.mean)
    min = _method(np.min)
    prod = _method(np.prod)
    repeat = _method(np.repeat)
    round = __round__ = _method(np.round)
    squeeze = _method(np.squeeze)
    std = _method(np.std)
    sum = _method(np.sum)
    trace = _method(np.trace)
    var = _method(np.var)


def _flat_broadcast(tensors: list[Tensor]) -> list[Tensor]:
    shape = np.broadcast_shapes(*(tensor.shape for tensor in tensors))
    return [x.rearranged(lambda x: np.broadcast_to(x, shape).ravel()) for x in tensors]


def _plain(subscript: Any) -> Any:
    """A subscript whose values are known, as NumPy takes it. Data may hold them as floats."""
    if isinstance(subscript, Tensor):
        known = subscript._core.constant()
        if known is None:
            return subscript
        subscript = known
    if isinstance(subscript, np.ndarray) and subscript.dtype.kind == "f":
        return subscript.astype(np.intp, casting="safe" if np.any(subscript % 1) else "unsafe")
    return subscript


def _holds_tensor(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.dtype == object and any(map(_holds_tensor, values.flat))
    if isinstance(values, list | tuple):
        return any(map(_holds_tensor, values))
    return isinstance(values, Tensor)


def array(values: TensorLike) -> Tensor:
    """Numbers, traced values or nested lists of both, as one Tensor.

    A NumPy array must pass through this to be indexed by a traced value: `pf.array(means)[k]`.
    """
    if isinstance(values, Tensor):
        return values
    if hasattr(values, "flatmap"):
        raise TypeError("expected numbers, but got a measure: draw from it with flatmap")
    if not _holds_tensor(values):
        if values is None or isinstance(values, str):
            raise TypeError(f"expected numbers, not {values!r}")
        return Tensor(_core.Tensor(frozen(values)))
    rows: Any = values.tolist() if isinstance(values, np.ndarray) else values
    return rows if isinstance(rows, Tensor) else joined(np.stack, rows)


def builtin(name: str, *arguments: TensorLike) -> Tensor:
    """Calls a function of the model language."""
    return Tensor(_core.builtin(name, [array(argument)._core for argument in arguments]))


def joined(join: Callable[[list[Floats]], Any], parts: Any) -> Tensor:
    """Applies a NumPy operation that only puts the elements of several arrays together."""
    tensors = [array(part) for part in parts]
    starts = np.cumsum([0] + [tensor.size for tensor in tensors])
    positions = join([x._positions + start for x, start in zip(tensors, starts, strict=False)])
    return builtin("concatenate", *(x.reshape(-1) for x in tensors)).rearranged(lambda _: positions)
