"""The figures of docs/calibration.md.

python benchmarks/calibration.py g-and-k|pyabc|queue|coverage|network [REPEATS]
"""

import json
import logging
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import pushforward as pf

Floats = NDArray[np.float64]
EXAMPLES = Path(__file__).parents[1] / "examples"
G_AND_K = np.array([3, 1, 2, 0.5])
QUEUE = np.array([1, 4, 0.2])


def g_and_k(theta: Floats, rng: np.random.Generator) -> Floats:
    a, b, g, k = theta
    z = rng.standard_normal(10_000)
    return a + b * (1 + 0.8 * np.tanh(g * z / 2)) * (1 + z * z) ** k * z


def queue(theta: Floats, rng: np.random.Generator) -> Floats:
    """The times between departures from an M/G/1 queue."""
    least, spread, rate = theta
    service = least + spread * rng.random(1000)
    arrival = np.cumsum(rng.exponential(1 / rate, 1000))
    work = np.cumsum(service)
    return np.diff(work + np.maximum.accumulate(arrival - work + service), prepend=0)


def fit_g_and_k(seed: int) -> Floats:
    y = g_and_k(G_AND_K, np.random.default_rng(seed))
    model = pf.Model.load(EXAMPLES / "g_and_k.pf")
    fit = pf.calibrate(model, {"N": len(y), "y": y}, seed=seed, threads=1)
    return np.array(list(fit.values()))


def fit_queue(seed: int) -> Floats:
    y = queue(QUEUE, np.random.default_rng(seed))
    return pf.calibrate(queue, y, bounds=[(0, 10), (0, 10), (0, 1)], seed=seed, threads=1)["x"]


def fit_by_pyabc(seed: int) -> Floats:
    """The posterior mean of ABC-SMC on 15 quantiles, with an adaptive distance, on one core."""
    import pyabc

    def quantiles(y: Floats) -> dict[str, Floats]:
        return {"q": np.sort(y)[[100, 300, *range(833, 9500, 833), 9700, 9900]]}

    logging.getLogger("ABC").setLevel(logging.ERROR)
    rng = np.random.default_rng(seed)
    measured = quantiles(g_and_k(G_AND_K, rng))
    abc = pyabc.ABCSMC(
        lambda p: quantiles(g_and_k(np.array([p[name] for name in "abgk"]), rng)),
        pyabc.Distribution(**{name: pyabc.RV("uniform", 0, 10) for name in "abgk"}),
        pyabc.AdaptivePNormDistance(p=2),
        population_size=100,
        sampler=pyabc.SingleCoreSampler(),
    )
    with tempfile.TemporaryDirectory() as folder:
        abc.new(f"sqlite:///{folder}/abc.db", measured)
        draws, weights = abc.run(max_total_nr_simulations=10_000).get_distribution()
    return weights @ draws[list("abgk")].to_numpy()


def accuracy(name: str, repeats: int) -> None:
    fit, truth = {
        "g-and-k": (fit_g_and_k, G_AND_K),
        "pyabc": (fit_by_pyabc, G_AND_K),
        "queue": (fit_queue, QUEUE),
    }[name]
    began = time.process_time()
    errors = []
    for seed in range(repeats):
        errors.append(fit(seed) - truth)
        print(f"error {errors[-1].round(4)} by {time.process_time() - began:.1f} s", flush=True)
    seconds = (time.process_time() - began) / repeats
    print(
        f"RMSE {np.sqrt(np.mean(np.square(errors), axis=0)).round(4)} in {seconds:.2f} CPU s a fit"
    )


def coverage(repeats: int) -> None:
    cases = {
        "param a, s > 0; y ~ normal(a + zeros(50), s)": {"a": 1, "s": 2},
        "param a, b; y ~ poisson(exp(a + b * x))": {"a": 1, "b": 0.5},
        "param r, s > 0; y[1] ~ normal(0, 1); for t in 2:200 { y[t] ~ normal(r * y[t-1], s) }": {
            "r": 0.6,
            "s": 1,
        },
    }
    inputs = {"x": np.linspace(-1, 1, 100)}
    for text, truth in cases.items():
        model = pf.Model(f"data x, y; {text}")
        data = pf.simulate(model, inputs | truth, draws=repeats, seed=1)["y"]
        fits = [pf.calibrate(model, inputs | {"y": y}, seed=i) for i, y in enumerate(data)]
        values = list(truth.values())
        tables = [fit.summary() for fit in fits]
        covered = np.mean([(x.lower <= values) & (values <= x.upper) for x in tables], axis=0)
        doubted = sum(bool(fit.advice) for fit in fits)
        print(f"{text}\n  covered {covered}; {doubted} of {repeats} with a warning")


def network(repeats: int) -> None:
    model = pf.Model.load(EXAMPLES / "recurrent_network.pf")
    wrong = pf.Model("data T, y; param a, s > 0; y ~ normal(a + zeros(T), s)")
    truth = json.loads((EXAMPLES / "recurrent_network.json").read_text()) | {"T": 2000}
    for seed in range(repeats):
        data = {"T": 2000, "H": 2, "y": pf.simulate(model, truth, seed=seed)["y"][0]}
        for name, candidate in ("network", model), ("independent normal", wrong):
            began = time.process_time()
            fit = pf.calibrate(candidate, data, seed=seed, threads=1)
            seconds = time.process_time() - began
            print(f"{name}: accuracy {fit.accuracy:.3f}, trusted {fit.trusted}, {seconds:.1f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore", pf.ConvergenceWarning)
    study, count = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 10
    if study == "coverage":
        coverage(count)
    elif study == "network":
        network(count)
    else:
        accuracy(study, count)
