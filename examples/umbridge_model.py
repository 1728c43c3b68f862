"""Calibrates a model that a UM-Bridge server evaluates.

Usage: python umbridge_model.py URL

The server's model "forward" takes [[amplitude, rate]] and returns the decay curve at times 0 to 4.
"""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import umbridge
from numpy.typing import NDArray

import pushforward as pf

OBSERVED = np.array([2.03, 1.18, 0.75, 0.46, 0.25])
NOISE = 0.05


def calibrate(url: str, max_evaluations: int = 5000) -> pf.Fit:
    model = umbridge.HTTPModel(url, "forward")

    def log_likelihood(x: NDArray[np.float64]) -> float:
        predicted = np.array(model([x.tolist()])[0])
        return -0.5 * float(np.sum(((predicted - OBSERVED) / NOISE) ** 2))

    target = pf.Target(log_likelihood, {"amplitude": pf.uniform(1, 3), "rate": pf.uniform(0, 1)})
    # Each thread waits on one request, so use as many as the server has workers.
    with ThreadPoolExecutor(4) as pool:
        return pf.sample(target, seed=1, max_evaluations=max_evaluations, executor=pool)


if __name__ == "__main__":
    print(calibrate(sys.argv[1]))
