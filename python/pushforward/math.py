"""The model language's functions under its own names, such as `pf.math.exp_quad_cov`.

They take numbers, arrays or traced values, and return a `Tensor`. `dir(pf.math)` lists them.
"""

from collections.abc import Callable, Sequence

from . import _core
from ._tensor import Tensor, TensorLike, array, builtin
from ._values import traced


def ode(
    f: Callable[..., TensorLike],
    z0: TensorLike,
    t0: TensorLike,
    times: TensorLike,
    *arguments: TensorLike,
    rtol: float = 1e-6,
    atol: float = 1e-6,
    max_steps: int = 10_000,
) -> Tensor:
    """Solves dz/dt = f(t, z, *arguments) from z(t0) = z0, and returns one row for each time."""

    def slope(t: _core.Tensor, z: _core.Tensor, rest: Sequence[_core.Tensor]) -> _core.Tensor:
        return array(traced(f, *map(Tensor, [t, z, *rest])))._core

    z, t, stops, *rest = (array(x)._core for x in (z0, t0, times, *arguments))
    return Tensor(_core.ode(slope, z, t, stops, rest, rtol, atol, max_steps))


def __getattr__(name: str) -> Callable[..., Tensor]:
    if name not in _core.builtin_names():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}", name=name)

    def function(*arguments: TensorLike) -> Tensor:
        return builtin(name, *arguments)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = (
        f"The language's {name}({', '.join(_core.builtin_parameters(name).split())})."
    )
    return function


def __dir__() -> list[str]:
    return ["ode", *_core.builtin_names()]
