"""`summary` against ArviZ, and our files against cmdstanpy."""

import arviz as az
import cmdstanpy
import numpy as np
import pytest
from scipy.signal import lfilter


def awkward_draws(chains, length):
    rng = np.random.default_rng(chains * length)

    def autoregressive(rho):
        return lfilter([1], [1, -rho], rng.normal(size=(chains, length)))

    return {
        "independent": autoregressive(0),
        "antithetic": autoregressive(-0.6),
        "slow": autoregressive(0.998),
        "heavy": rng.standard_cauchy((chains, length)),
        "counts": rng.poisson(np.exp(autoregressive(0.7) / 2)).astype(float),
        "repeats": np.repeat(autoregressive(0.3), 3, axis=1)[:, :length],
        "shifted": autoregressive(0.2) + np.arange(chains)[:, None],
        "scaled": autoregressive(0.2) * (1 + np.arange(chains)[:, None]),
    }


def write_chains(cli, draws):
    table = np.stack(list(draws.values()), axis=-1)
    files = [cli.folder / f"{chain}.csv" for chain in range(len(table))]
    for file, rows in zip(files, table, strict=True):
        np.savetxt(file, rows, delimiter=",", header=",".join(draws), comments="")
    return files


@pytest.mark.parametrize(("chains", "length"), [(4, 2000), (16, 151), (3, 11)])
def test_diagnostics_agree_with_arviz(cli, chains, length):
    draws = awkward_draws(chains, length)
    rows = cli.rows("summary", *write_chains(cli, draws), status=3)
    for name, x in draws.items():
        expected = {
            "mean": x.mean(),
            "sd": x.std(ddof=1),
            **dict(zip(["q05", "q50", "q95"], np.quantile(x, [0.05, 0.5, 0.95]), strict=True)),
            "mcse_mean": np.asarray(az.mcse(x, method="mean")).item(),
            "mcse_sd": np.asarray(az.mcse(x, method="sd")).item(),
            "ess_bulk": float(az.ess(x, method="bulk")),
            "ess_tail": float(az.ess(x, method="tail", prob=(0.05, 0.95))),
            "r_hat": float(az.rhat(x)),
        }
        assert {key: rows[name][key] for key in expected} == pytest.approx(expected, rel=1e-8), name


@pytest.mark.parametrize("method", ["auto", "nuts", "metropolis"])
@pytest.mark.filterwarnings("ignore:.*from_csv")
def test_cmdstanpy_reads_a_run(cli, method):
    model = cli.write("m.pf", "data m, y\nA ~ normal(m, 1)\ny ~ normal(A, 1)\n")
    data = ["--set", "m=[[1,2,3],[10,20,30]]", "--set", "y=[[1,2,3],[10,20,30]]"]
    result = cli.json("sample", model, *data, "--method", method, "--output", "run")

    fit = cmdstanpy.from_csv(cli.folder / "run")
    assert (fit.chains, fit.num_draws_sampling) == (result["chains"], result["draws"])
    means = fit.stan_variable("A").mean(axis=0)
    assert means.ravel() == pytest.approx([row["mean"] for row in result["summary"]], rel=1e-12)
    assert means == pytest.approx(np.array([[1, 2, 3], [10, 20, 30]]), abs=5 * np.sqrt(0.5 / 2000))
