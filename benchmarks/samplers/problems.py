"""The posteriors to compare on: twelve with reference draws, and six on simulated data."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

BENCHMARKS = Path(__file__).resolve().parents[1]
SHARED = BENCHMARKS.parents[1] / "shared" / "posteriors"

Data = dict[str, Any]


@dataclass(frozen=True)
class Problem:
    name: str
    model: Path
    stan: Path
    data: Data
    variables: list[str]
    """Those whose smallest ESS counts."""
    reference: dict[str, list[dict[str, float]]]
    """Each variable's mean and MCSE by element. Empty where there are no reference draws."""


def volatility(rng: np.random.Generator) -> Data:
    h = np.zeros(3000)
    for t in range(1, len(h)):
        h[t] = 0.97 * h[t - 1] + 0.2 * rng.normal()
    return {"T": len(h), "y": rng.normal(0, np.exp((h - 1) / 2))}


def horseshoe(rng: np.random.Generator) -> Data:
    x = rng.normal(size=(200, 500))
    return {"N": 200, "K": 500, "X": x, "y": rng.normal(x[:, :5] @ [2, -1.5, 1, -0.7, 0.4], 1)}


def hierarchy(rng: np.random.Generator) -> Data:
    rows, groups = 100_000, 200
    group = rng.integers(groups, size=rows)
    x = rng.normal(size=(rows, 3))
    logit = rng.normal(-0.5, 0.7, groups)[group] + x @ [0.5, -0.3, 0.1]
    y = (rng.logistic(size=rows) < logit).astype(int)
    return {"N": rows, "J": groups, "K": 3, "group": group + 1, "X": x, "y": y}


def gp_regression(rng: np.random.Generator) -> Data:
    x = np.sort(rng.uniform(0, 10, 200))
    return {"N": len(x), "x": x, "y": rng.normal(np.sin(x) + 0.5 * np.cos(2.3 * x), 0.3)}


def correlated_effects(rng: np.random.Generator) -> Data:
    subject = np.repeat(np.arange(100), 8)
    x = rng.normal(size=len(subject))
    u = rng.multivariate_normal([1, 0.5], [[0.5, 0.12], [0.12, 0.1]], 100)[subject]
    y = rng.normal(u[:, 0] + u[:, 1] * x, 1)
    return {"N": len(x), "J": 100, "subject": subject + 1, "x": x, "y": y}


def survival(rng: np.random.Generator) -> Data:
    x = rng.normal(size=(2000, 8))
    limit = rng.uniform(1, 6, len(x))
    time = np.exp(1 + x @ rng.normal(0, 0.3, 8)) * rng.weibull(1.5, len(x))
    return {"N": len(x), "K": 8, "X": x, "limit": limit, "time": np.minimum(time, limit)}


BREADTH: dict[str, tuple[Callable[[np.random.Generator], Data], list[str]]] = {
    "volatility": (volatility, ["mu", "phi", "sigma", "h"]),
    "horseshoe": (horseshoe, ["sigma", "tau", "beta"]),
    "hierarchy": (hierarchy, ["mu", "tau", "alpha", "beta"]),
    "gp_regression": (gp_regression, ["rho", "alpha", "sigma"]),
    "correlated_effects": (correlated_effects, ["beta", "tau", "sigma", "u"]),
    "survival": (survival, ["shape", "alpha", "beta"]),
}


def reference_names() -> list[str]:
    return sorted(folder.name for folder in SHARED.glob("*"))


def load(name: str) -> Problem:
    if name in BREADTH:
        simulate, variables = BREADTH[name]
        model = BENCHMARKS / "breadth" / f"{name}.pf"
        data = simulate(np.random.default_rng(1))
        return Problem(name, model, model.with_suffix(".stan"), data, variables, {})

    given = json.loads((SHARED / name / "data.json").read_text())
    data = {key: np.array(value) if np.ndim(value) else value for key, value in given.items()}
    elements = json.loads((SHARED / name / "reference.json").read_text())["parameters"]
    reference: dict[str, list[dict[str, float]]] = {}
    for element in sorted(elements, key=lambda element: (len(element), element)):
        reference.setdefault(element.partition("[")[0], []).append(elements[element])
    model = BENCHMARKS / "posteriors" / f"{name}.pf"
    stan = model.with_name(f"{name.removesuffix('_noncentered')}.stan")
    return Problem(name, model, stan, data, list(reference), reference)
