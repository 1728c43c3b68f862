"""Quantiles of SciPy distributions that hold in the far tails."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ._arguments import Floats

Elementwise: TypeAlias = Callable[[Floats], Floats]

# SciPy often takes an upper quantile from 1 - p, which keeps few digits of a p below this.
_ROUNDED_TAIL = 1e-9
# Such a quantile stands if it gives back log p to within this.
_LOG_TAIL_TOLERANCE = 1e-3
# The search goes out in doubling steps, from the distance between the median and this quantile.
_STEP_TAIL = 1e-3
_MOST_DOUBLINGS = 60
# A discrete tail may be summed term by term.
_MOST_DISCRETE_DOUBLINGS = 12
_MOST_BISECTIONS = 64


def mended(
    quantile: Elementwise, log_tail: Elementwise, *, upper: bool, discrete: bool
) -> Elementwise:
    """The inverse of one tail's probability, taken from `log_tail` where `quantile` fails."""
    median, far, end = quantile(np.array([0.5, _STEP_TAIL, 0]))
    step = (far - median) or (1 if upper else -1)

    def search(log_tails: Floats, fallback: Floats) -> Floats:
        inner, outer = np.full_like(log_tails, median), np.full_like(log_tails, median + step)
        for _ in range(_MOST_DISCRETE_DOUBLINGS if discrete else _MOST_DOUBLINGS):
            if not (short := log_tail(outer) > log_tails).any():
                break
            outer = np.where(short, 2 * outer - median, outer)
        for _ in range(_MOST_BISECTIONS):
            half = (outer - inner) / 2
            middle = inner + (np.trunc(half) if discrete else half)
            if np.all((middle == inner) | (middle == outer)):
                break
            short = log_tail(middle) > log_tails
            inner, outer = np.where(short, middle, inner), np.where(short, outer, middle)
        reached = log_tail(outer)
        # A tail that drops to zero before the end of the support has only been rounded away.
        rounded = np.isneginf(reached) & ((end - outer) * step > 0)
        fallback = np.where(rounded & np.isinf(fallback), np.nan, fallback)
        return np.where((reached <= log_tails) & ~rounded, outer if upper else inner, fallback)

    def mended_quantile(tails: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = np.array(quantile(tails))
            doubtful = (tails > 0) & ~np.isfinite(values)
            if np.isinf(end) and (tiny := (tails > 0) & (tails < _ROUNDED_TAIL)).any():
                error = log_tail(values[tiny]) - np.log(tails[tiny])
                doubtful[tiny] |= np.abs(error) > _LOG_TAIL_TOLERANCE
            if doubtful.any():
                values[doubtful] = search(np.log(tails[doubtful]), values[doubtful])
        return values

    return mended_quantile
