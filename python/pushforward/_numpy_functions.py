"""What NumPy's functions, and SciPy's special functions, do with traced values."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._tensor import FUNCTIONS, UFUNCS, Tensor, TensorLike, TracingError, array, builtin, joined

Axes = int | tuple[int, ...] | None

#: The language's name for each ufunc, where it has another.
_RENAMED = {
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "power": "^",
    "float_power": "^",
    "floor_divide": "div",
    "remainder": "mod",
    "negative": "-x",
    "reciprocal": "inv",
    "absolute": "abs",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
    "logical_not": "not",
    "invert": "not",
    "minimum": "min",
    "maximum": "max",
    "logaddexp": "log_sum_exp",
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
    "arctan2": "atan2",
    "arcsinh": "asinh",
    "arccosh": "acosh",
    "arctanh": "atanh",
    "isnan": "is_nan",
    "isinf": "is_inf",
    "log_expit": "log_inv_logit",
    "ndtr": "Phi",
    "ndtri": "inv_Phi",
    "gammaln": "lgamma",
    "psi": "digamma",
    "betaln": "lbeta",
    "gammainc": "gamma_p",
    "gammaincc": "gamma_q",
    "betainc": "inc_beta",
    "xlogy": "lmultiply",
}
_SAME_NAME = (
    "add fabs sign floor ceil trunc fmod square sqrt cbrt hypot exp exp2 expm1 log log2 log10 "
    "log1p sin cos tan sinh cosh tanh expit logit erf erfc"
)


def _where(condition: TensorLike, a: TensorLike, b: TensorLike) -> Tensor:
    return Tensor(_core.select(array(condition)._core, array(a)._core, array(b)._core))


def _rint(x: Tensor) -> Tensor:
    """Halves go to the even neighbour."""
    away = builtin("round", x)
    return _where(abs(away - x) == 0.5, 2 * builtin("round", x / 2), away)


def _round(x: Tensor, decimals: int = 0) -> Any:
    return _rint(x * 10.0**decimals) / 10.0**decimals


def _matmul(a: Tensor, b: Tensor) -> Any:
    if a.ndim <= 2 and b.ndim <= 2:
        return builtin("@", a, b)
    if b.ndim == 1:
        return (a * b).sum(-1)
    return (a[:, None] * b).sum(-2) if a.ndim == 1 else (a[..., None] * b[..., None, :, :]).sum(-2)


def _dot(a: TensorLike, b: TensorLike) -> Any:
    a, b = array(a), array(b)
    if b.ndim > 2:
        raise TracingError("np.dot is traced for up to two axes on the right; use @")
    return a * b if a.ndim == 0 or b.ndim == 0 else _matmul(a, b)


def _on_rows(function: Callable[[Tensor], Tensor], x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """Applies a function of a vector along `axes`. Its own axes come last."""
    moved = x.rearranged(lambda p: np.moveaxis(p, axes, range(-len(axes), 0)))
    others = moved.shape[: x.ndim - len(axes)]
    if not others:
        return function(moved.reshape(-1))
    rows = moved.reshape(math.prod(others), math.prod(moved.shape[len(others) :]))
    result = Tensor(rows._core.on_rows(lambda row: function(Tensor(row))._core))
    return result.reshape(others + result.shape[1:])


def _reduction(reduce: Callable[..., Any]) -> Callable[..., Tensor]:
    """From a function of a vector to one that takes NumPy's axis and keepdims."""

    def reduced(x: TensorLike, axis: Axes = None, keepdims: bool = False, **more: Any) -> Tensor:
        x = array(x)
        axes = tuple(range(x.ndim)) if axis is None else tuple(np.atleast_1d(axis).tolist())
        result = _on_rows(functools.partial(reduce, **more), x, axes)
        return result.rearranged(lambda p: np.expand_dims(p, axes)) if keepdims else result

    return reduced


def _along(name: str, default_axis: int | None) -> Callable[..., Tensor]:
    """For a function that gives a vector as long as its argument."""

    def along(x: Tensor, axis: int | None = default_axis) -> Tensor:
        if axis is None:
            return builtin(name, x.reshape(-1))
        result = _on_rows(functools.partial(builtin, name), x, (axis,))
        return result.rearranged(lambda p: np.moveaxis(p, -1, axis))

    return along


def _variance(x: Tensor, ddof: float = 0) -> Any:
    return builtin("dot_self", x - builtin("mean", x)) / (x.size - ddof)


def _first_position(x: Tensor, wanted: Tensor) -> Tensor:
    return builtin("min", _where(x == wanted, np.arange(x.size), x.size))


def _clip(x: TensorLike, a_min: Any = None, a_max: Any = None, **bounds: Any) -> Tensor:
    lower, upper = bounds.get("min", a_min), bounds.get("max", a_max)
    x = array(x) if lower is None else builtin("max", x, lower)
    return x if upper is None else builtin("min", x, upper)


def _diff(x: Any, n: int = 1, axis: int = -1) -> Any:
    for _ in range(n):
        x = np.delete(x, 0, axis) - np.delete(x, -1, axis)
    return x


def _diag(x: Tensor) -> Tensor:
    return builtin("diag_matrix", x) if x.ndim == 1 else x.diagonal()


def _take(x: Tensor, indices: Any, axis: int | None = None) -> Tensor:
    return (
        x.reshape(-1)[indices] if axis is None else x[(slice(None),) * (axis % x.ndim) + (indices,)]
    )


def _norm(x: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    return builtin("sqrt", builtin("square", x).sum(axis, keepdims))


def _polyval(coefficients: Any, x: Any) -> Any:
    return functools.reduce(lambda total, term: total * x + term, coefficients, 0 * x)


def _filled_like(value: float) -> Callable[[Tensor], Any]:
    return lambda x: np.full(x.shape, value)


def _rearranging(move: Callable[..., Any]) -> Callable[..., Tensor]:
    return lambda x, *rest, **options: x.rearranged(lambda p: move(p, *rest, **options))


def _joining(join: Callable[..., Any]) -> Callable[..., Tensor]:
    return lambda parts, *rest, **options: joined(lambda p: join(p, *rest, **options), parts)


def _outer(name: str) -> Callable[[Tensor, Tensor], Any]:
    return lambda a, b: UFUNCS[name](a.reshape(a.shape + (1,) * b.ndim), b)


def _both(a: Tensor, b: Tensor) -> Any:
    return (a != 0) * (b != 0)


def _either(a: Tensor, b: Tensor) -> Any:
    return (a != 0) + (b != 0) > 0


def _register_ufuncs() -> None:
    for ufunc, name in (_RENAMED | {name: name for name in _SAME_NAME.split()}).items():
        UFUNCS[ufunc] = functools.partial(builtin, name)
    for name in ("add", "subtract", "multiply"):
        UFUNCS[f"{name}.outer"] = _outer(name)
    UFUNCS.update(
        positive=lambda x: x,
        matmul=_matmul,
        rint=_rint,
        logical_and=_both,
        bitwise_and=_both,
        logical_or=_either,
        bitwise_or=_either,
        logical_xor=lambda a, b: (a != 0) != (b != 0),
        isfinite=lambda x: abs(x) < math.inf,
        heaviside=lambda x, at_zero: _where(x == 0, at_zero, x > 0),
        deg2rad=lambda x: x * (math.pi / 180),
        rad2deg=lambda x: x * (180 / math.pi),
    )


def _register_functions() -> None:
    moves: Any = (
        *(np.reshape, np.ravel, np.transpose, np.swapaxes, np.moveaxis, np.squeeze),
        *(np.expand_dims, np.broadcast_to, np.atleast_1d, np.atleast_2d, np.diagonal),
        *(np.flip, np.roll, np.repeat, np.tile, np.delete, np.copy),
    )
    joins: Any = (np.concatenate, np.stack, np.hstack, np.vstack, np.column_stack)
    FUNCTIONS.update({move: _rearranging(move) for move in moves})
    FUNCTIONS.update({join: _joining(join) for join in joins})
    for name in ("sum", "prod", "mean", "median", "min", "max"):
        FUNCTIONS[getattr(np, name)] = _reduction(functools.partial(builtin, name))
    FUNCTIONS.update(
        {
            np.amin: FUNCTIONS[np.min],
            np.amax: FUNCTIONS[np.max],
            np.var: _reduction(_variance),
            np.std: _reduction(lambda x, ddof=0: builtin("sqrt", _variance(x, ddof))),
            np.any: _reduction(lambda x: (x != 0).sum() > 0),
            np.all: _reduction(lambda x: (x == 0).sum() == 0),
            np.argmin: _reduction(lambda x: _first_position(x, x.min())),
            np.argmax: _reduction(lambda x: _first_position(x, x.max())),
            np.cumsum: _along("cumsum", None),
            np.sort: _along("sort", -1),
            np.where: _where,
            np.clip: _clip,
            np.round: _round,
            np.diff: _diff,
            np.take: _take,
            np.append: lambda a, b, axis=None: joined(
                lambda p: np.append(p[0], p[1], axis), [a, b]
            ),
            np.dot: _dot,
            np.outer: lambda a, b: builtin("outer", array(a).ravel(), array(b).ravel()),
            np.diag: _diag,
            np.trace: lambda x: x.diagonal().sum(-1),
            np.tril: lambda x, k=0: _where(np.tril(np.ones(x.shape), k), x, 0),
            np.triu: lambda x, k=0: _where(np.triu(np.ones(x.shape), k), x, 0),
            np.polyval: _polyval,
            np.linalg.norm: _norm,
            np.linalg.cholesky: functools.partial(builtin, "cholesky"),
            np.linalg.solve: functools.partial(builtin, "solve"),
            np.linalg.inv: functools.partial(builtin, "inverse"),
            np.shape: lambda x: x.shape,
            np.ndim: lambda x: x.ndim,
            np.size: lambda x: x.size,
            np.zeros_like: _filled_like(0.0),
            np.ones_like: _filled_like(1.0),
        }
    )


_register_ufuncs()
_register_functions()
