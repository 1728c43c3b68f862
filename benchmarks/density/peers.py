"""Other density estimators, each as a function from training rows to a log density."""

import copy
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicHermiteSpline
from scipy.stats import norm
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KernelDensity

Rows = NDArray[np.float64]
LogDensity = Callable[[Rows], Rows]
Peer = Callable[[Rows], LogDensity]


def hold_out(rows: Rows) -> tuple[Rows, Rows]:
    cut = len(rows) - max(len(rows) // 10, 30)
    return rows[:cut], rows[cut:]


def standardised(peer: Peer) -> Peer:
    def fit(rows: Rows) -> LogDensity:
        mean, sd = rows.mean(axis=0), rows.std(axis=0)
        inner = peer((rows - mean) / sd)
        return lambda x: inner((x - mean) / sd) - np.log(sd).sum()

    return fit


def gaussianised(peer: Peer) -> Peer:
    """Fits `peer` after a monotone cubic through each column's quantiles, with linear tails."""

    def fit(rows: Rows) -> LogDensity:
        reach = norm.isf(1 / len(rows))
        levels = np.linspace(-reach, reach, int(np.clip(len(rows) // 50, 8, 40)))
        knots = np.quantile(rows, norm.cdf(levels), axis=0).T
        secants = (levels[1] - levels[0]) / np.diff(knots)
        # A tail is no steeper than this, or one row beyond a sharp edge would decide the mean.
        tails = np.minimum(secants[:, [0, -1]], 10 / rows.std(axis=0)[:, None])
        slopes = np.hstack(
            [tails[:, :1], 2 / (1 / secants[:, 1:] + 1 / secants[:, :-1]), tails[:, 1:]]
        )
        curves = [CubicHermiteSpline(k, levels, s) for k, s in zip(knots, slopes, strict=True)]

        def forward(x: Rows) -> tuple[Rows, Rows]:
            z, slope = np.empty_like(x), np.empty_like(x)
            for j, curve in enumerate(curves):
                inside = np.clip(x[:, j], knots[j, 0], knots[j, -1])
                slope[:, j] = curve(inside, 1)
                z[:, j] = curve(inside) + slope[:, j] * (x[:, j] - inside)
            return z, np.log(slope).sum(axis=1)

        inner = peer(forward(rows)[0])

        def log_density(x: Rows) -> Rows:
            z, log_jacobian = forward(x)
            return inner(z) + log_jacobian

        return log_density

    return fit


def kernel_density(rows: Rows) -> LogDensity:
    train, held = hold_out(rows)
    bandwidth = max(
        np.geomspace(0.04, 1, 10),
        key=lambda h: KernelDensity(bandwidth=h).fit(train).score(held[:500]),
    )
    log_density: LogDensity = KernelDensity(bandwidth=bandwidth).fit(rows).score_samples
    return log_density


def gaussian_mixture(rows: Rows) -> LogDensity:
    train, held = hold_out(rows)
    sizes = [k for k in (1, 2, 4, 8, 16, 32, 64) if 10 * k < len(train)]
    best = max(sizes, key=lambda k: GaussianMixture(k, random_state=0).fit(train).score(held))
    log_density: LogDensity = GaussianMixture(best, random_state=0).fit(rows).score_samples
    return log_density


def spline_flow(**architecture: object) -> Peer:
    """zuko's neural spline flow, trained by Adam until the held-out likelihood stalls."""
    import torch
    import zuko

    def fit(rows: Rows) -> LogDensity:
        torch.manual_seed(0)
        train, held = (torch.tensor(part, dtype=torch.float32) for part in hold_out(rows))
        flow = zuko.flows.NSF(rows.shape[1], **architecture)
        optimizer = torch.optim.Adam(flow.parameters(), lr=1e-3)
        best, best_epoch, best_state = -np.inf, 0, flow.state_dict()
        for epoch in range(300):
            for batch in train[torch.randperm(len(train))].split(256):
                optimizer.zero_grad()
                (-flow().log_prob(batch).mean()).backward()
                optimizer.step()
            with torch.no_grad():
                score = flow().log_prob(held).mean().item()
            if score > best:
                best, best_epoch, best_state = score, epoch, copy.deepcopy(flow.state_dict())
            if epoch == best_epoch + 10:
                break
        flow.load_state_dict(best_state)

        def log_density(x: Rows) -> Rows:
            with torch.no_grad():
                values = flow().log_prob(torch.tensor(x, dtype=torch.float32))
            return np.asarray(values, dtype=np.float64)

        return log_density

    return fit


def peers() -> dict[str, Peer]:
    return {
        "tuned flow": gaussianised(spline_flow(transforms=5, bins=12, hidden_features=(128, 128))),
        "spline flow": standardised(spline_flow()),
        "Gaussian mixture": standardised(gaussian_mixture),
        "KDE": standardised(kernel_density),
    }
