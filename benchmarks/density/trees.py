"""One round of boosting by our trees and by LightGBM's, from the same start, on one thread.

    OMP_NUM_THREADS=1 python benchmarks/density/trees.py [TABLE ...]

Only training files are read: the last eighth of each measures the gain.
"""

import sys
import time
from collections.abc import Callable

import lightgbm
import numpy as np
from peers import LogDensity, Rows, hold_out
from scipy.special import logsumexp
from tables import TABLES

import pushforward as pf


def seconds(job: Callable[[], object]) -> float:
    started = time.process_time()
    job()
    return time.process_time() - started


def contest(rows: Rows, draws: Rows) -> lightgbm.Dataset:
    sizes = [len(rows), len(draws)]
    weights = np.repeat([1, len(rows) / len(draws)], sizes)
    return lightgbm.Dataset(np.vstack([rows, draws]), np.repeat([1, 0], sizes), weight=weights)


def lightgbm_round(start: pf.BoostedDensity, rows: Rows) -> LogDensity:
    """The log of the factor by which the round multiplies the start."""
    train, held = hold_out(rows)
    trees = lightgbm.train(
        {"objective": "binary", "num_leaves": 63, "num_threads": 1, "verbose": -1},
        contest(train, start.sample(4 * len(train), 1)),
        num_boost_round=600,
        valid_sets=[contest(held, start.sample(len(train), 2))],
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
    )
    p, q = (
        trees.predict(held, raw_score=True),
        trees.predict(start.sample(len(train), 3), raw_score=True),
    )
    step = max(np.linspace(0, 2, 41), key=lambda a: a * p.mean() - logsumexp(a * q))
    fresh = step * trees.predict(start.sample(50_000, 4), raw_score=True)
    log_normaliser = logsumexp(fresh) - np.log(len(fresh))
    return lambda x: step * trees.predict(x, raw_score=True) - log_normaliser


def compare(table: str) -> None:
    rows = np.loadtxt(TABLES / table / "train.csv", delimiter=",", skiprows=1)
    rows, test = np.split(rows, [len(rows) * 7 // 8])
    start = pf.BoostedDensity(max_rounds=0, random_state=1, n_jobs=1)
    ours = pf.BoostedDensity(max_rounds=1, stop_early=False, random_state=1, n_jobs=1)
    fit = seconds(lambda: ours.fit(rows)) - seconds(lambda: start.fit(rows))
    score = seconds(lambda: ours.score(rows)) - seconds(lambda: start.score(rows))
    results = {"ours": (ours.score(test) - start.score(test), fit, score)}
    began = time.process_time()
    factor = lightgbm_round(start, rows)
    fit = time.process_time() - began
    results["LightGBM"] = (factor(test).mean(), fit, seconds(lambda: factor(rows)))
    for name, (gain, fit, score) in results.items():
        print(f"| {table} | {name} | {gain:.3f} | {fit:.1f} | {1e6 * score / len(rows):.1f} |")


if __name__ == "__main__":
    if not TABLES.is_dir():
        sys.exit(f"skipped: {TABLES} is absent")
    print(
        "| table | trees | gain | round (s) | score (µs a row) |\n| --- | --- | --- | --- | --- |"
    )
    for name in sys.argv[1:] or ["ccpp", "housing", "magic"]:
        compare(name)
