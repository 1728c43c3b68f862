"""Posterior modes and maximum likelihood estimates."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any, Literal

from . import _core
from ._arguments import Seed, choose_seed, names_of, natural, thread_limit
from ._data import DataLike
from ._draws import Draws
from ._evaluation import Evaluation
from ._fit import ConvergenceWarning
from ._measure import Measure
from ._model import Model, as_model
from ._progress import Report, reporting
from ._target import Target

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS_SHOWN = 20


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Optimum(Mapping[str, Any]):
    """The estimate of each variable, as in `fit["mu"]`, and how far it can be trusted."""

    #: What was maximised, in words, and its value at the estimates.
    objective: str
    value: float
    #: "converged", or else "boundary", "flat", "rough", "local", "unbounded" or "unfinished".
    outcome: str
    #: From the normal approximation, if they were asked for: an array `(draw, ...)` each.
    draws: Draws
    trusted: bool
    advice: list[str]
    notes: list[str]
    method: str
    starts: int
    #: How many of the starts led to this value.
    agreeing_starts: int
    evaluations: int
    failures: int
    seed: int
    _names: list[str]
    _estimates: Draws
    _errors: Draws

    def __getitem__(self, name: str) -> Any:
        return self._estimates[name][0]

    def __iter__(self) -> Iterator[str]:
        return iter(self._estimates)

    def __len__(self) -> int:
        return len(self._estimates)

    @property
    def se(self) -> dict[str, Any]:
        """The standard errors of each variable. They are NaN where the curvature gives none."""
        return {name: errors[0] for name, errors in self._errors.items()}

    def summary(self) -> pd.DataFrame:
        """A row for each element, with its estimate and standard error."""
        import pandas as pd

        return pd.DataFrame(self._rows(), columns=["estimate", "se"], index=self._names)

    def __repr__(self) -> str:
        head = f"<Optimum, {self.outcome}: {self.value:.10g}, the {self.objective}>"
        shown = zip(self._names[:_MOST_ROWS_SHOWN], self._rows(), strict=False)
        rows = [f"{name} = {estimate:.6g} (se {se:.3g})" for name, (estimate, se) in shown]
        more = ["..."] if len(self._names) > _MOST_ROWS_SHOWN else []
        return "\n".join([head, *rows, *more, *self.notes, *self.advice])

    def _rows(self) -> list[tuple[float, float]]:
        estimates, errors = (x._core.columns().ravel() for x in (self._estimates, self._errors))
        return list(zip(estimates, errors, strict=True))


def optimize(
    model: Model | Measure | Target,
    data: DataLike = None,
    *,
    objective: Literal["map", "mle"] = "map",
    parameters: Sequence[str] = (),
    draws: int = 0,
    starts: int | None = None,
    max_evaluations: int | None = None,
    seed: Seed = None,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: bool | Report | None = None,
) -> Optimum:
    """Finds the posterior mode or the maximum likelihood estimate, with standard errors.

    Discrete unknowns are summed out, and their most probable values reported. Anything but a smooth
    maximum inside the support issues a `ConvergenceWarning`.

    Args:
        data: A dict, a DataFrame, or the path of a JSON or CSV file.
        objective: "map" maximises the posterior density of the variables as they are written, with
            no Jacobian. "mle" drops the parameters' priors, and integrates out latent variables.
        parameters: With "mle", what to estimate beside every `param`; the other unknowns are
            latent. By default the model's structure decides, and `Optimum.objective` says how.
        draws: How many draws to make from the normal approximation at the optimum.
        starts: How many searches: by default 16, or 4 where evaluations are costly.
        max_evaluations: A cap on evaluations of the density in the search.
        seed: Left out, it is random; `Optimum.seed` records it.
        threads: At most this many, by default every core. It never changes the result.
        executor: Shares out the calls of a Target's function, as in `sample`.
        progress: Whether to show a line of progress, or a function to report to.
    """
    if objective not in _core.Criterion.__members__:
        raise _core.InputError(f"objective must be 'map' or 'mle', not {objective!r}")
    if executor is not None and not isinstance(model, Target):
        raise TypeError("only a Target takes an executor; a model runs on threads")
    options = _core.OptimizeOptions()
    options.objective = _core.Criterion[objective]
    options.parameters = names_of(parameters)
    options.draws = natural("draws", draws)
    options.seed = choose_seed(seed)
    options.threads = thread_limit(threads)
    for name, count in {"starts": starts, "max_evaluations": max_evaluations}.items():
        if count is not None:
            setattr(options, name, natural(name, count))

    with reporting(progress) as report:
        if not isinstance(model, Target):
            model = as_model(model)
            fields = _core.optimize_model(model._core, model._read(data).values, options, report)
        elif data is None:
            fields = _optimize_target(model, Evaluation(executor), options, report)
        else:
            raise TypeError("a Target takes no data: its function holds them")
    for name in ("draws", "_estimates", "_errors"):
        fields[name] = Draws(fields[name], chains=False)
    optimum = Optimum(**fields, seed=options.seed)
    if not optimum.trusted:
        warnings.warn("\n".join(optimum.advice), ConvergenceWarning, stacklevel=2)
    return optimum


def _optimize_target(
    target: Target, evaluation: Evaluation, options: _core.OptimizeOptions, report: Report | None
) -> dict[str, Any]:
    try:
        return _core.optimize_target(target._build(evaluation), options, report)
    finally:
        # The library sees an exception in the user's function only as a request to stop.
        if evaluation.error is not None:
            raise evaluation.error from evaluation.error.__cause__
