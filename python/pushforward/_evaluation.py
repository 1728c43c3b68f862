"""Calls of a Target's function, here or on an executor."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._arguments import Floats, floats

Function: TypeAlias = Callable[[Floats], Any]

# A batch makes at least this many tasks, if it has that many points.
_FEWEST_TASKS = 64
# Before any call has been timed, it makes this many.
_FIRST_TASKS = 256
# A task this long is worth its dispatch, and short enough to share out evenly.
_TASK_SECONDS = 0.05


class Evaluation:
    """Evaluates batches for one run, and keeps the exception that ends it, if any."""

    def __init__(self, executor: Executor | None) -> None:
        if executor is not None and not hasattr(executor, "submit"):
            raise TypeError(f"an executor has a method submit, unlike {executor!r}")
        self.error: BaseException | None = None
        self._executor = executor
        self._seconds_per_point: float | None = None

    def batched(
        self, function: Function, vectorized: bool, *, is_gradient: bool = False
    ) -> Callable[[Floats], Floats | None]:
        """The function of rows of points. It returns None to stop the run."""

        def call(points: Floats) -> Floats | None:
            try:
                if self._executor is None:
                    results = _evaluate(function, vectorized, points)[0]
                else:
                    results = self._share_out(self._executor, function, vectorized, points)
                _check_count(results, points, is_gradient)
            except BaseException as error:
                self.error = error
                return None
            return results

        return call

    def _task_count(self, points: int, vectorized: bool) -> int:
        # Rounding in a vectorized function can depend on the rows that it gets, so no clock may.
        if vectorized:
            return _FEWEST_TASKS
        if self._seconds_per_point is None:
            return _FIRST_TASKS
        return max(_FEWEST_TASKS, math.ceil(points * self._seconds_per_point / _TASK_SECONDS))

    def _share_out(
        self, executor: Executor, function: Function, vectorized: bool, points: Floats
    ) -> Floats:
        parts = np.array_split(points, min(len(points), self._task_count(len(points), vectorized)))
        futures = []
        try:
            for part in parts:
                futures.append(executor.submit(_evaluate, function, vectorized, part))
            values, seconds = zip(*(future.result() for future in futures), strict=True)
        except BaseException:
            for future in futures:
                future.cancel()
            raise
        self._seconds_per_point = sum(seconds) / len(points)
        return np.concatenate(values)


def _check_count(results: Floats, points: Floats, is_gradient: bool) -> None:
    if results.size == (points.size if is_gradient else len(points)):
        return
    name, each = ("gradient", "parameter of each point") if is_gradient else ("function", "point")
    raise _core.InputError(
        f"the Target's {name} must return one number for each {each}, but it returned"
        f" {results.size} for {len(points)} points of {points.shape[1]} parameters"
    )


def _evaluate(function: Function, vectorized: bool, points: Floats) -> tuple[Floats, float]:
    """The results, flattened, and the time that they took. This is what a worker runs."""
    began = time.perf_counter()
    results = function(points) if vectorized else [_at(function, point) for point in points]
    if results is None:
        raise TypeError("the Target's function returned None")
    return floats(results).ravel(), time.perf_counter() - began


def _at(function: Function, point: Floats) -> Any:
    try:
        result = function(point)
        if result is None:
            raise TypeError("the Target's function returned None")
    except Exception as error:
        error.add_note(f"The function was called at {point.tolist()}.")
        raise
    return result
