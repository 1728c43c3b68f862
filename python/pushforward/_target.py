"""Users' own log likelihoods and log densities."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Floats, floats, frozen
from ._measure import Measure, as_measure


class Target:
    """A posterior or density given by a function of numbers, for `pf.sample`.

    The function may return -inf for zero density. A NaN is rejected and counted.

    Args:
        function: Takes a vector of all the parameters, and returns the log likelihood, or with no
            `prior` the log density, up to a constant.
        prior: Independent measures, one after the other in that vector. A fit calls a list of them
            "x"; a dict gives them names.
        start: In place of a prior: a point, or points in rows, from which to search for the mass.
        vectorized: The function takes one point in each row, and returns a value for each.
        gradient: Takes the same argument, and returns the gradient in the same shape.
    """

    def __init__(
        self,
        function: Callable[[Floats], Any],
        prior: Measure | Sequence[Measure] | Mapping[str, Measure] | None = None,
        *,
        start: ArrayLike | None = None,
        vectorized: bool = False,
        gradient: Callable[[Floats], Any] | None = None,
    ) -> None:
        if (prior is None) == (start is None):
            raise TypeError("a Target needs either a prior, or for a bare density a start")
        self.function = function
        self.prior = prior
        self.start = None if start is None else np.atleast_2d(frozen(start))
        self.vectorized = vectorized
        self.gradient = gradient
        self.dimension = self._build().dimension

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", None) or repr(self.function)
        return f"<Target {name} in {self.dimension} dimensions>"

    def _build(self) -> _core.Target:
        function = self._batched(self.function)
        gradient = self._batched(self.gradient) if self.gradient else None
        if self.start is not None:
            return _core.Target.with_starts(function, gradient, self.start)
        priors: Any = [self.prior] if isinstance(self.prior, Measure) else self.prior
        named = priors.items() if isinstance(priors, Mapping) else (("", x) for x in priors)
        cores = [(name, as_measure(measure)._core) for name, measure in named]
        return _core.Target.with_priors(function, gradient, cores)

    def _batched(self, function: Callable[[Floats], Any]) -> Callable[[Floats], Floats]:
        if self.vectorized:
            return lambda points: floats(function(points))
        return lambda points: floats([function(point) for point in points])
