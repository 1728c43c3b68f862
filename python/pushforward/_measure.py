"""Measures and kernels as values."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Seed, choose_seed, floats, frozen, natural, shape_of, thread_limit
from ._draws import Draws
from ._pickling import by_name
from ._tensor import Tensor, TensorLike, TracingError, array
from ._values import TRACING, as_map, call_at, from_leaves, from_value, to_leaves, to_value, traced

_LONGEST_SHOWN = 10


class _Built:
    """Remembers the call that made it, which is how it is shown and pickled."""

    _core: Any
    _call: tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]

    @classmethod
    def _made(cls, core: Any, by: Callable[..., Any], /, *arguments: Any, **named: Any) -> Self:
        built = object.__new__(cls)
        built._core = core
        built._call = (by, arguments, named)
        return built

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self._call[1]
        return by_name(self, arguments[0] if arguments else None) or (_call_again, self._call)

    def __repr__(self) -> str:
        function, arguments, named = self._call
        shown = [*map(_brief, arguments), *(f"{k}={_brief(v)}" for k, v in named.items())]
        receiver = shown.pop(0) + "." if "." in function.__qualname__ else ""
        return f"{receiver}{function.__name__}({', '.join(shown)})"


def _call_again(function: Callable[..., Any], arguments: Any, named: dict[str, Any]) -> Any:
    return function(*arguments, **named)


def _brief(argument: Any) -> str:
    known = argument._core.constant() if isinstance(argument, Tensor) else argument
    if isinstance(known, np.ndarray):
        return str(known.tolist()) if known.size <= _LONGEST_SHOWN else f"<shape {known.shape}>"
    return getattr(argument, "__name__", None) or repr(argument)


class Estimate(NamedTuple):
    """A mean, and its Monte Carlo standard error."""

    mean: Any
    error: Any


class Narrator:
    """The `draw` that a function is given when it defines a measure or a model."""

    def __init__(self, core: _core.Narrator) -> None:
        self._core = core

    def __call__(self, name: str | Measure, measure: Measure | None = None, /) -> Any:
        """`draw(measure)` is one traced draw, and `draw("x", measure)` also names it."""
        if isinstance(name, str):
            name = as_measure(measure).named(name)
        elif measure is not None:
            raise TypeError('the name comes first: draw("x", measure)')
        return from_value(self._core.draw(as_measure(name)._core))

    def record(self, name: str, value: Any) -> Any:
        """Names a computed value, so that it is reported or can be observed, and returns it."""
        return from_value(self._core.draw(_core.dirac(to_value(value)).named(name, [])))

    def factor(self, terms: TensorLike) -> None:
        """Adds the sum of `terms` to the log density."""
        self._core.factor(array(terms)._core)


class Measure(_Built):
    """A probability measure. Its points are arrays, or tuples and dicts of them.

    Start from a distribution, such as `pf.normal(0, 1)`, and use the methods, which return new
    measures. Or write the draws one after another:

    >>> @pf.Measure
    ... def funnel(draw):
    ...     scale = draw("scale", pf.lognormal(0, 1))
    ...     return draw(pf.normal(0, scale))

    Functions are traced: see `Tensor`. One of several arguments gets the parts of a tuple or dict.
    """

    _core: _core.Measure

    def __init__(self, story: Callable[[Narrator], Any]) -> None:
        def tell(narrator: _core.Narrator) -> _core.Value:
            point = traced(story, Narrator(narrator))
            return to_value(() if point is None else point)

        self._core = _core.Measure(tell)
        self._call = (Measure, (story,), {})

    def map(self, function: Callable[..., Any]) -> Measure:
        """The law of `function(x)`: the pushforward."""
        return self._made(self._core.map(as_map(function)), Measure.map, self, function)

    def flatmap(self, kernel: Callable[..., Measure]) -> Measure:
        """The law of a draw from `kernel(x)`."""
        return self._made(self._core.flatmap(as_kernel(kernel)), Measure.flatmap, self, kernel)

    def chain(self, step: Callable[..., Measure], length: int) -> Measure:
        """The first `length` states of the Markov chain that starts here, on a new first axis."""
        core = self._core.chain(as_kernel(step), natural("length", length))
        return self._made(core, Measure.chain, self, step, length)

    def iid(self, *shape: int) -> Measure:
        """Independent copies, along new leading axes."""
        core = self._core
        for length in reversed(shape_of("the number of copies", shape)):
            core = core.iid(length)
        return self._made(core, Measure.iid, self, *shape)

    def named(self, name: str, *element: int) -> Measure:
        """The same measure, whose value is now a variable that is reported and can be observed.

        Each enclosing `chain` or `iid` gives the variable a leading axis. In a loop of your own,
        `named("x", t)` is its element t.
        """
        core = self._core.named(name, shape_of("element", element))
        return self._made(core, Measure.named, self, name, *element)

    def condition(
        self, observations: Mapping[str, ArrayLike] | None = None, /, **named: ArrayLike
    ) -> Measure:
        """The law given the values of named variables. NaN marks a missing element.

        Inside a kernel, they must not depend on outer draws: condition the whole measure instead.
        """
        given = {name: frozen(x) for name, x in {**(observations or {}), **named}.items()}
        return self._made(self._core.condition(given), Measure.condition, self, **given)

    def sample(
        self, draws: int | None = None, *, seed: Seed = None, threads: int | None = None
    ) -> Any:
        """Draws along a new first axis, or with no count, one draw.

        They are independent, unless the measure is conditioned. Then they come from a run of
        `pf.sample` with as many effective draws, and a run that cannot be trusted raises `Error`.
        """
        if TRACING.get():
            raise TracingError(
                "a traced function runs once, so a sample taken inside it would be a constant: "
                "use flatmap to make a further draw, or sample outside the function"
            )
        options = simulate_options(1 if draws is None else draws, choose_seed(seed), threads)
        leaves = Draws(self._core.sample(options), chains=False)
        return from_leaves({name: x[0] if draws is None else x for name, x in leaves.items()})

    def expect(
        self,
        function: Callable[..., Any] = np.positive,
        draws: int = 100_000,
        *,
        seed: Seed = None,
        threads: int | None = None,
    ) -> Estimate:
        """The mean of `function(x)`, by default of x, with its Monte Carlo standard error."""
        options = simulate_options(draws, choose_seed(seed), threads)
        return Estimate(*(x.copy()[()] for x in self._core.expect(as_map(function), options)))

    def log_density(self, points: Any) -> Any:
        """The log density, or for a discrete measure the log mass, at one point or at many.

        Axes ahead of the measure's own count the points. Each draw must follow from the point
        through invertible element-wise maps, or be one of a few finite choices, as in a mixture.
        """
        leaves = {name: floats(x) for name, x in to_leaves(points).items()}
        return self._core.log_density(leaves).copy()[()]


class Kernel(_Built):
    """A function from a point to a measure, which can be composed and iterated.

    Wherever a kernel is asked for, a plain function will do.
    """

    _core: _core.Kernel

    def __init__(self, function: Callable[..., Measure]) -> None:
        self._core = as_kernel(function)
        self._call = (Kernel, (function,), {})

    def __call__(self, point: Any) -> Measure:
        return Measure._made(self._core.at(to_value(point)), Kernel.__call__, self, point)

    def then(self, following: Callable[..., Measure]) -> Kernel:
        """This kernel, and then the following one."""
        return self._made(self._core.then(as_kernel(following)), Kernel.then, self, following)

    def iterate(self, steps: int) -> Kernel:
        """This kernel, `steps` times over."""
        return self._made(self._core.iterate(natural("steps", steps)), Kernel.iterate, self, steps)

    def through(self, forward: Any, inverse: Callable[..., Any] | None = None) -> Kernel:
        """The kernel that moves x by moving r = forward(x) with this one, and gives inverse(r').

        One argument is enough if it has both methods, as a `TransportMap` has.
        """
        if inverse is None and not hasattr(forward, "inverse"):
            raise TypeError("through needs a map and its inverse, or a TransportMap")
        maps = (forward.forward, forward.inverse) if inverse is None else (forward, inverse)
        return self._made(self._core.through(*map(as_map, maps)), Kernel.through, self, *maps)


def as_measure(candidate: Any) -> Measure:
    if isinstance(candidate, Measure):
        return candidate
    raise _core.InputError(
        f"expected a measure, not {candidate!r}; a function that returns a value is for map"
    )


def as_kernel(function: Callable[..., Measure]) -> _core.Kernel:
    if isinstance(function, Kernel):
        return function._core
    if not callable(function):
        raise TypeError(f"a kernel is a function that returns a measure, unlike {function!r}")
    return _core.Kernel(lambda value: as_measure(call_at(function, value))._core)


def simulate_options(draws: int, seed: int, threads: int | None) -> _core.SimulateOptions:
    return _core.SimulateOptions(natural("draws", draws), seed, thread_limit(threads))
