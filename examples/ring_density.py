"""Boosts a standard normal into a ring of eight Gaussians, as in Cranko and Nock's paper.

    python examples/ring_density.py [--seeds 20] [--output ring_density.png]

It prints KL(P, Q_t) and the classifier's accuracy in each round, as medians over the seeds, and
draws them with the first seed's densities. It needs Matplotlib.
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import pushforward as pf

Floats = NDArray[np.float64]

ROUNDS = 6
ANGLES = np.arange(8) * np.pi / 4
CENTRES = 4 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
AXIS = np.linspace(-8, 8, 161)
GRID = np.stack(np.meshgrid(AXIS, AXIS), axis=-1).reshape(-1, 2)
TRUTH = np.exp(-((GRID[:, None] - CENTRES) ** 2).sum(axis=2)).mean(axis=1) / np.pi


def divergence(log_density: Floats) -> float:
    """KL(P, Q), by quadrature."""
    return float(TRUTH @ (np.log(TRUTH) - log_density) * (AXIS[1] - AXIS[0]) ** 2)


def run(seed: int) -> tuple[list[Floats], list[float]]:
    """log Q_0, ..., log Q_6 and the default fit on the grid, and each round's accuracy."""
    random = np.random.default_rng(seed)
    rows = random.normal(CENTRES[random.integers(8, size=1000)], np.sqrt(0.5))
    paper = pf.BoostedDensity(
        start=pf.normal(np.zeros(2), 1),
        classifier="network",
        hidden=(5, 5),
        step=0.5,
        stop_early=False,
        random_state=seed,
    )
    # With one seed, a shorter fit is the start of a longer one.
    stages = [
        paper.set_params(max_rounds=t).fit(rows).score_samples(GRID) for t in range(ROUNDS + 1)
    ]
    stages.append(pf.BoostedDensity(random_state=seed).fit(rows).score_samples(GRID))
    return stages, [record["accuracy"] for record in paper.rounds_]


def draw(stages: list[Floats], divergences: Floats, accuracies: Floats, path: str) -> None:
    figure = plt.figure(figsize=(13, 5.5), layout="constrained")
    upper, lower = figure.subfigures(2, height_ratios=[2, 1])
    left, right = upper.subplots(1, 2)
    left.semilogy(divergences[:-1], "o-", label="the paper's settings")
    left.axhline(divergences[-1], color="gray", linestyle="--", label="the defaults")
    left.set(xlabel="round", ylabel="KL(P, Q)")
    left.legend()
    right.plot(range(1, ROUNDS + 1), accuracies, "o-")
    right.set(xlabel="round", ylabel="held-out accuracy", ylim=(0.5, 1))
    titles = [*(f"round {t}" for t in range(ROUNDS + 1)), "defaults", "truth"]
    images = [*map(np.exp, stages), TRUTH]
    for axes, title, image in zip(lower.subplots(1, len(titles)), titles, images, strict=True):
        axes.imshow(image.reshape(len(AXIS), -1), origin="lower")
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--output", default="ring_density.png")
    arguments = parser.parse_args()
    runs = [run(seed) for seed in range(arguments.seeds)]
    divergences = np.median([[divergence(q) for q in stages] for stages, _ in runs], axis=0)
    accuracies = np.median([accuracy for _, accuracy in runs], axis=0)
    print("KL by round:", *(f"{value:.3f}" for value in divergences[:-1]))
    print("accuracy by round:", *(f"{value:.3f}" for value in accuracies))
    print(f"KL with the defaults: {divergences[-1]:.3f}")
    draw(runs[0][0], divergences, accuracies, arguments.output)


if __name__ == "__main__":
    main()
