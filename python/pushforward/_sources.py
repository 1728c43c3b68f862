"""Measures that are not made by a method of another."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import _core
from ._arguments import shape_of
from ._measure import Measure, as_measure
from ._tensor import Tensor, TensorLike, array
from ._values import to_value


def distribution(family: Callable[..., Measure], *arguments: TensorLike) -> Measure:
    """The built-in distribution after which the function `family` is named."""
    tensors = [array(argument) for argument in arguments]
    core = _core.distribution(family.__name__, [tensor._core for tensor in tensors])
    return Measure._made(core, family, *tensors)


def dirac(point: Any) -> Measure:
    """All the mass at one point."""
    return Measure._made(_core.dirac(to_value(point)), dirac, point)


def product(*factors: Measure, **named: Measure) -> Measure:
    """Independent draws: a tuple, or with keywords a dict whose keys also name the variables."""
    if factors and named:
        raise TypeError("give all factors by position, or all by name")
    if named:
        core = _core.named_product([(key, as_measure(x)._core) for key, x in named.items()])
    else:
        core = _core.product([as_measure(factor)._core for factor in factors])
    return Measure._made(core, product, *factors, **named)


def _bounded(
    build: Callable[..., _core.Measure],
    by: Callable[..., Measure],
    arguments: tuple[Any, ...],
    lower: TensorLike | None,
    upper: TensorLike | None,
) -> Measure:
    given = {"lower": lower, "upper": upper}
    bounds: dict[str, Tensor] = {key: array(x) for key, x in given.items() if x is not None}
    cores = [x._core if isinstance(x, Measure) else x for x in arguments]
    core = build(*cores, *(bounds[key]._core if key in bounds else None for key in given))
    return Measure._made(core, by, *arguments, **bounds)


def truncated(
    source: Measure, lower: TensorLike | None = None, upper: TensorLike | None = None
) -> Measure:
    """A distribution, conditioned on a range."""
    return _bounded(_core.truncated, truncated, (as_measure(source),), lower, upper)


def censored(
    source: Measure, lower: TensorLike | None = None, upper: TensorLike | None = None
) -> Measure:
    """A distribution whose values beyond a bound are recorded as that bound."""
    return _bounded(_core.censored, censored, (as_measure(source),), lower, upper)


def ordered(
    source: Measure, lower: TensorLike | None = None, upper: TensorLike | None = None
) -> Measure:
    """A vector of independent draws, conditioned on increasing order."""
    return _bounded(_core.ordered, ordered, (as_measure(source),), lower, upper)


def param(
    name: str,
    shape: int | tuple[int, ...] = (),
    lower: TensorLike | None = None,
    upper: TensorLike | None = None,
) -> Measure:
    """A parameter: flat in sampling, fitted by optimisation, and given as data in simulation."""
    return _bounded(_core.parameter, param, (name, shape_of("shape", shape)), lower, upper)
