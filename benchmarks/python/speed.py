"""What Python adds to a run, and simulation beside NumPy. One thread; the least CPU time of five.

Build same_run (-DPUSHFORWARD_BENCHMARKS=ON) and python_package, then run
PYTHONPATH=python python benchmarks/python/speed.py
"""

import functools
import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import pushforward as pf

ROOT = Path(__file__).parents[2]
POSTERIORS = ROOT.parent / "shared/posteriors"
DRAWS = 10_000_000
REPEATS = 5
Timer = Callable[[], float]


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def side_by_side(first: Timer, second: Timer) -> tuple[float, float]:
    firsts, others = zip(*[(first(), second()) for _ in range(REPEATS)], strict=True)
    return min(firsts), min(others)


def compare_with_cpp(name: str, model_file: Path, data_file: Path, runs: int) -> None:
    model = pf.Model.load(model_file)
    data = {key: np.asarray(x) for key, x in json.loads(data_file.read_text()).items()}

    def in_python() -> None:
        for seed in range(runs):
            pf.sample(model, data, seed=seed, threads=1)

    command = [ROOT / "build/benchmarks/same_run", model_file, data_file, str(runs)]
    python, cpp = side_by_side(
        functools.partial(seconds, in_python), lambda: float(subprocess.check_output(command))
    )
    print(f"{name}: {python / runs * 1e3:.2f} ms a run, {python / cpp - 1:+.1%} beside C++")


def compare_with_numpy(name: str, measure: pf.Measure, by_hand: Callable[[], object]) -> None:
    ours, theirs = side_by_side(
        lambda: seconds(lambda: measure.sample(DRAWS, seed=1, threads=1)), lambda: seconds(by_hand)
    )
    print(f"{name}: {ours:.3f} s, NumPy {theirs:.3f} s, {theirs / ours:.1f} times as fast")


def main() -> None:
    rng = np.random.default_rng(1)
    compare_with_numpy(
        "normal, exp, poisson",
        pf.normal(0, 1).map(np.exp).flatmap(pf.poisson),
        lambda: rng.poisson(np.exp(rng.standard_normal(DRAWS))),
    )
    compare_with_numpy(
        "normal, tanh, normal",
        pf.normal(0, 1).map(np.tanh).flatmap(lambda x: pf.normal(x, 0.5)),
        lambda: rng.normal(np.tanh(rng.standard_normal(DRAWS)), 0.5),
    )
    compare_with_numpy(
        "gamma, sqrt, normal",
        pf.gamma(3, 1).map(np.sqrt).flatmap(lambda x: pf.normal(0, x)),
        lambda: rng.normal(0, np.sqrt(rng.standard_gamma(3, DRAWS))),
    )
    compare_with_numpy(
        "beta, square, binomial",
        pf.beta(2, 3).map(np.square).flatmap(lambda p: pf.binomial(20, p)),
        lambda: rng.binomial(20, np.square(rng.beta(2, 3, DRAWS))),
    )
    schools = ROOT / "examples/eight_schools"
    compare_with_cpp("eight schools", schools.with_suffix(".pf"), schools.with_suffix(".json"), 40)
    for name, runs in [("garch", 10), ("mixture", 3)]:
        if not POSTERIORS.exists():
            print(f"{name}: skipped, as {POSTERIORS} is absent")
            continue
        model_file = ROOT / f"benchmarks/posteriors/{name}.pf"
        compare_with_cpp(name, model_file, POSTERIORS / name / "data.json", runs)


if __name__ == "__main__":
    main()
