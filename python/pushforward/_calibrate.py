"""Fitting by simulation, with no likelihood."""

from __future__ import annotations

import dataclasses
import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Floats, Seed, choose_seed, floats, frozen, natural, thread_limit
from ._data import DataLike, read
from ._draws import Draws
from ._fit import ConvergenceWarning
from ._measure import Measure
from ._model import Model, _inputs, as_model
from ._progress import Report, reporting

if TYPE_CHECKING:
    import pandas as pd

Simulator: TypeAlias = Callable[[Floats, np.random.Generator], Any]
Bounds: TypeAlias = tuple[float | None, float | None]

_COLUMNS = ["name", "estimate", "se", "lower", "upper", "identified"]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Calibration(Mapping[str, Any]):
    """The estimate of each parameter, as in `fit["s"]`, and how far it can be trusted."""

    #: Refits to simulated data, reflected about the estimate: an array `(draw, ...)` each.
    bootstrap: Draws
    #: The coverage of the intervals.
    level: float
    #: What was compared and how it was searched, in words.
    method: str
    #: Between measured and generated data; and the share of simulations that lie as far.
    distance: float
    p_value: float
    #: A classifier's at telling the two apart: 0.5 is perfect. NaN if there are too few rows.
    accuracy: float
    simulations: int
    failures: int
    trusted: bool
    advice: list[str]
    seed: int
    _estimates: dict[str, Any]
    _rows: list[tuple[str, float, float, float, float, bool]]

    def __getitem__(self, name: str) -> Any:
        return self._estimates[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._estimates)

    def __len__(self) -> int:
        return len(self._estimates)

    @property
    def unidentified(self) -> list[str]:
        """The elements, such as "W[1,2]", for which quite different values fit as well."""
        return [row[0] for row in self._rows if not row[-1]]

    def summary(self) -> pd.DataFrame:
        """A row for each element: its estimate, standard error and interval."""
        import pandas as pd

        return pd.DataFrame(self._rows, columns=_COLUMNS).set_index("name").rename_axis(None)

    def __repr__(self) -> str:
        head = f"<Calibration by {self.method}: classifier accuracy {self.accuracy:.3f}>"
        rows = (f"{x[0]} = {x[1]:.5g}  [{x[3]:.5g}, {x[4]:.5g}]" for x in self._rows)
        return "\n".join([head, *rows, *self.advice])


def calibrate(
    model: Model | Measure | Simulator,
    data: DataLike | ArrayLike,
    *,
    bounds: Mapping[str, Bounds] | Sequence[Bounds] | None = None,
    start: Sequence[float] | None = None,
    inputs: DataLike = None,
    summaries: Callable[[Any], ArrayLike] | None = None,
    window: int | None = None,
    starts: int = 8,
    bootstrap: int = 200,
    level: float = 0.9,
    seed: Seed = None,
    threads: int | None = None,
    progress: bool | Report | None = None,
) -> Calibration:
    """Fits parameters by generating the data again and again, and minimising a distance to it.

    A fit that cannot be trusted, or that leaves parameters unidentified, issues a
    `ConvergenceWarning`.

    Args:
        model: A model with `param`s, or your own `simulator(theta, rng)`. That takes a vector of
            all the parameters and a `numpy.random.Generator`, and returns something like `data`, or
            NaN if it fails. It is never called from two threads at once.
        data: For a model, its inputs and observations; a value for a `param` is a first guess. For
            a simulator, an array with a row for each observation, or a dict of such arrays.
        bounds: For a simulator, `(lower, upper)` for each parameter, with None for no bound. A fit
            calls a list of them "x"; a dict gives them names.
        start: For a simulator, a first guess at the vector.
        inputs: Covariates by name, row for row with the data, that a simulator or a measure uses.
        summaries: Statistics to match in place of the rows. It takes the observed array, or if
            there are several a dict of them.
        window: Compare windows of this many consecutive rows, or with 1 single rows. By default
            simulations show which is needed.
        starts: How many searches.
        bootstrap: Simulated data sets behind the intervals.
        level: The coverage of the intervals.
        seed: Left out, it is random; `Calibration.seed` records it.
        threads: At most this many, by default every core. It never changes the result.
        progress: Whether to show a line of progress, or a function to report to.
    """
    options = _core.CalibrateOptions()
    options.seed = choose_seed(seed)
    options.threads = thread_limit(threads)
    options.window = natural("window", window or 0)
    options.starts = natural("starts", starts)
    options.bootstrap = natural("bootstrap", bootstrap)
    options.level = level
    options.inputs = read(inputs, None).values
    if summaries is not None:
        options.summaries = lambda data: floats(summaries(_alone(data))).ravel().tolist()

    with reporting(progress) as report:
        if isinstance(model, Model | Measure):
            if bounds is not None or start is not None:
                raise TypeError("a model bounds its own params, and takes first guesses as data")
            core = _calibrate_model(as_model(model), data, options, report)
        elif callable(model):
            measured = _measured(data)
            call, parameters = _flat(model, measured), _parameters(bounds, start)
            core = _core.calibrate_function(call, parameters, measured, options, report)
        else:
            raise TypeError(f"expected a pf.Model, a measure or a function, not {model!r}")
    if core.advice:
        warnings.warn("\n".join(core.advice), ConvergenceWarning, stacklevel=2)
    return _result(core, options)


def _calibrate_model(
    model: Model, data: Any, options: _core.CalibrateOptions, report: Report | None
) -> _core.Calibration:
    values = model._read(data).values
    named = {name: values[name] for name in _inputs(model._definition) if name in values}
    options.inputs = named | options.inputs
    return _core.calibrate_model(model._core, values, options, report)


def _alone(data: Mapping[str, Floats]) -> Any:
    return next(iter(data.values())) if len(data) == 1 else data


def _measured(data: Any) -> dict[str, Floats]:
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        return {str(name): frozen(data[name]) for name in sorted(data, key=str)}
    return {"y": frozen(data)}


def _flat(simulator: Simulator, measured: dict[str, Floats]) -> Callable[[Any, int], Floats]:
    """The simulator as the library calls it: the arrays flat, in the order of their names."""

    def call(theta: list[float], seed: int) -> Floats:
        result = simulator(np.array(theta), np.random.default_rng(seed))
        if isinstance(result, float) and math.isnan(result):
            return np.full(sum(x.size for x in measured.values()), np.nan)
        if not isinstance(result, Mapping) and not hasattr(result, "columns"):
            parts = [result] if len(measured) == 1 else []
        else:
            parts = [result[name] for name in measured if name in result]
        shapes, wanted = [np.shape(x) for x in parts], [x.shape for x in measured.values()]
        if shapes != wanted:
            raise _core.InputError(
                f"the simulator must return {', '.join(measured)} in the shapes of the data, "
                f"{wanted}, not {shapes or type(result).__name__}"
            )
        return np.concatenate([floats(part).ravel() for part in parts])

    return call


def _parameters(
    bounds: Mapping[str, Bounds] | Sequence[Bounds] | None, start: Sequence[float] | None
) -> list[tuple[str, float, float, float | None]]:
    if bounds is None:
        if start is None:
            raise TypeError("a simulator needs bounds or a start; for a model, use pf.Model(...)")
        bounds = [(None, None)] * len(start)
    named = bounds.items() if isinstance(bounds, Mapping) else [("x", pair) for pair in bounds]
    guesses = [None] * len(named) if start is None else list(start)
    if len(guesses) != len(named):
        raise _core.InputError(f"start has {len(guesses)} values, but bounds has {len(named)}")
    return [
        (name, -math.inf if lower is None else lower, math.inf if upper is None else upper, guess)
        for (name, (lower, upper)), guess in zip(named, guesses, strict=True)
    ]


def _result(core: _core.Calibration, options: _core.CalibrateOptions) -> Calibration:
    bootstrap = Draws(core.bootstrap, chains=False)
    return Calibration(
        bootstrap=bootstrap,
        level=options.level,
        method=core.method,
        distance=core.distance,
        p_value=core.p_value,
        accuracy=core.accuracy,
        simulations=core.simulations,
        failures=core.failures,
        trusted=core.trusted,
        advice=core.advice,
        seed=options.seed,
        _estimates={name: np.array(core.estimate(name))[()] for name in bootstrap},
        _rows=core.rows(),
    )
