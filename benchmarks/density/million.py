"""CPU time and peak memory of a fit to a million rows of ten columns, with a known entropy."""

import resource
import time

import numpy as np
from numpy.typing import NDArray

import pushforward as pf

COLUMNS = 10
NOISE = 0.3


def draw(count: int, seed: int) -> NDArray[np.float64]:
    """Each column is a function of the two before it, plus normal noise."""
    rows = np.random.default_rng(seed).normal(size=(count, COLUMNS))
    for j in range(2, COLUMNS):
        rows[:, j] = np.sin(2 * rows[:, j - 1]) + np.abs(rows[:, j - 2]) - 1 + NOISE * rows[:, j]
    return rows


if __name__ == "__main__":
    train = draw(1_000_000, 1)
    started = time.process_time()
    density = pf.BoostedDensity(random_state=1).fit(train)
    spent = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    entropy = COLUMNS / 2 * np.log(2 * np.pi * np.e) + (COLUMNS - 2) * np.log(NOISE)
    divergence = -density.score(draw(200_000, 2)) - entropy
    print(f"{spent:.0f} CPU seconds, {peak:.0f} MB, KL {divergence:.3f}")
