"""Functions that run on numbers in the middle of a traced model."""

import functools
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex

import numpy as np

from . import _core
from ._arguments import Floats, floats, shape_of
from ._pickling import by_name
from ._tensor import Tensor, array, builtin

#: The sampler's threads take turns, so that a user's function need not be thread-safe.
_one_at_a_time = threading.RLock()


class external:
    """Marks a function that cannot be traced, so that a model calls it on numbers.

    The function must be pure. It is never called from two threads at once, nor at a NaN.

    Args:
        function: Takes floats or arrays. A ufunc is applied element by element.
        shape: The shape of its result.
        gradient: Takes the same arguments, and returns the derivative, of shape
            `shape + argument.shape`; for several arguments, a tuple of those. Without it, a model
            that needs the function for its density is sampled without gradients.
        vectorized: Both functions take many points at once, along a new first axis.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        shape: int | tuple[int, ...] = (),
        *,
        gradient: Callable[..., Any] | None = None,
        vectorized: bool = False,
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._gradient = gradient
        self._shape = shape_of("shape", shape)
        self._elementwise = isinstance(function, np.ufunc) and function.signature is None
        self._vectorized = vectorized or self._elementwise

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return by_name(self, self._function) or super().__reduce_ex__(protocol)

    def __call__(self, *arguments: Any) -> Any:
        tensors = [array(argument) for argument in arguments]
        known = [tensor._core.constant() for tensor in tensors]
        if not any(isinstance(x, Tensor) for x in arguments) and not any(x is None for x in known):
            return self._function(*arguments)
        if self._elementwise:
            shape = np.broadcast_shapes(*(tensor.shape for tensor in tensors))
            rows = array([np.broadcast_to(x, shape).ravel() for x in tensors]).T
            each = rows._core.on_rows(lambda row: self._apply(row, [()] * len(tensors)))
            return Tensor(each).reshape(shape)
        point = builtin("concatenate", *(tensor.ravel() for tensor in tensors))
        return Tensor(self._apply(point._core, [tensor.shape for tensor in tensors]))

    def _apply(self, point: _core.Tensor, shapes: Sequence[tuple[int, ...]]) -> _core.Tensor:
        def evaluate(points: Floats) -> Floats:
            results = self._call(lambda *x: (self._function(*x),), points, shapes)
            return _checked(results[0], (len(points), *self._shape), "the external function")

        def jacobian(points: Floats) -> Floats:
            parts = self._call(self._derivatives, points, shapes)
            blocks = [
                _checked(part, (len(points), *self._shape, *shape), "the external gradient")
                for part, shape in zip(parts, shapes, strict=True)
            ]
            return np.concatenate([x.reshape(len(points), size, -1) for x in blocks], axis=2)

        size = math.prod(self._shape)
        return point.external(evaluate, self._shape, jacobian if self._gradient else None)

    def _derivatives(self, *arguments: Any) -> Any:
        assert self._gradient is not None
        result = self._gradient(*arguments)
        return (result,) if len(arguments) == 1 else result

    def _call(
        self, function: Callable[..., Any], points: Floats, shapes: Sequence[tuple[int, ...]]
    ) -> list[Floats]:
        """Each part of the tuple that `function` returns, for all the points."""
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        columns = zip(np.split(points, ends[:-1], axis=1), shapes, strict=True)
        arguments = [x.reshape(len(points), *shape) for x, shape in columns]
        with _one_at_a_time:
            if self._vectorized:
                return [floats(part) for part in function(*arguments)]
            # Copies, in case the function returns the same buffer each time.
            rows = [[np.array(x) for x in function(*row)] for row in zip(*arguments, strict=True)]
        return [floats(part) for part in zip(*rows, strict=True)]


def _checked(result: Floats, shape: tuple[int, ...], source: str) -> Floats:
    if result.shape != shape:
        raise _core.InputError(
            f"{source} returned shape {result.shape[1:]} for each point, not {shape[1:]}; "
            "pf.external's `shape` is that of the function's result"
        )
    return result
