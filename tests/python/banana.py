"""A black box that other processes can import. Under mpiexec it saves its draws to a file."""

import math
import os
import signal
import sys
import threading
import time

import numpy as np

import pushforward as pf

PRIOR = [pf.uniform(-8, 8), pf.uniform(-5, 70)]
LOG_EVIDENCE = math.log(2 * math.pi * 0.2 / (16 * 75))


def log_likelihood(x):
    return -0.5 * (x[..., 0] ** 2 + ((x[..., 1] - x[..., 0] ** 2) / 0.2) ** 2)


def slow_log_likelihood(x):
    time.sleep(1e-4 * len(x))
    return log_likelihood(x)


def fatal_log_likelihood(x, mark):
    if os.path.exists(mark):
        os._exit(1)
    return log_likelihood(x)


def run(function=log_likelihood, vectorized=False, **options):
    return pf.sample(pf.Target(function, PRIOR, vectorized=vectorized), seed=1, ess=500, **options)


def work_until_killed(delay, method, checkpoint):
    threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL)).start()
    run(slow_log_likelihood, True, method=method, checkpoint=checkpoint)


if __name__ == "__main__":
    from mpi4py.futures import MPICommExecutor

    with MPICommExecutor() as executor:
        if executor is not None:
            np.save(sys.argv[1], run(executor=executor)["x"])
