"""Models, data and fits, as the package presents them."""

import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pushforward as pf

REGRESSION = pf.Model("data x, y\nb ~ normal(0, 10)\ny ~ normal(b * x, 1)")
GROUPS = pf.Model("data group, y\na ~ normal(zeros(2), 10)\ny ~ normal(a[group], 0.1)")


@pf.Model
def schools_in_python(draw, J, sigma):
    mu = draw("mu", pf.normal(0, 5))
    tau = draw("tau", pf.truncated(pf.cauchy(0, 5), lower=0))
    theta = draw("theta", pf.normal(mu, tau).iid(J))
    draw("y", pf.normal(theta, sigma))


def assert_same_draws(a, b):
    assert set(a) == set(b)
    for name in a:
        np.testing.assert_array_equal(a[name], b[name])


def test_text_and_python_give_identical_draws(schools, schools_data, schools_fit):
    assert_same_draws(pf.sample(schools_in_python, schools_data, seed=1), schools_fit)
    assert_same_draws(
        pf.simulate(schools_in_python, schools_data, draws=50, seed=2),
        pf.simulate(schools, schools_data, draws=50, seed=2),
    )


def test_what_a_fit_holds(schools_fit):
    theta = schools_fit["theta"]
    assert theta.shape[2:] == (8,)
    assert schools_fit.weights is None
    assert schools_fit.evaluations > theta[..., 0].size
    summary = schools_fit.summary()
    assert summary.loc["theta[3]", "mean"] == pytest.approx(theta[..., 2].mean())
    assert summary.loc["tau", "q95"] == pytest.approx(np.quantile(schools_fit["tau"], 0.95))
    assert summary["ess_bulk"].min() >= 2000
    assert "theta[8]" in repr(schools_fit)
    with pytest.raises(KeyError, match="mu, tau, theta"):
        schools_fit["sigma"]


def test_matrices_keep_their_axes():
    model = pf.Model("data m\nx ~ normal(m, 0.001)")
    m = np.asfortranarray(np.arange(6.0).reshape(2, 3))
    np.testing.assert_allclose(pf.simulate(model, {"m": m}, draws=4)["x"], [m] * 4, atol=0.01)
    np.testing.assert_allclose(pf.sample(model, {"m": m}, seed=1)["x"][1, 2], m, atol=0.01)


def test_data_comes_as_a_dict_a_frame_or_a_path(tmp_path):
    columns = {"x": [1, 2, 3], "y": [2.5, None, 6.0]}
    frame = pd.DataFrame(columns | {"unused": pd.date_range("2020", periods=3)}).convert_dtypes()
    frame.to_csv(tmp_path / "data.csv", index=False)
    masked = {"x": np.arange(1, 4), "y": np.ma.masked_equal([2.5, -9, 6.0], -9)}
    expected = pf.sample(REGRESSION, columns, seed=1)
    for data in (frame, masked, tmp_path / "data.csv", str(tmp_path / "data.csv")):
        assert_same_draws(pf.sample(REGRESSION, data, seed=1), expected)
    assert pf.check(REGRESSION, frame).variables["y"].missing == 1


def test_labels_keep_their_codes_in_new_data():
    fit = pf.sample(GROUPS, pd.DataFrame({"group": ["b", "a"], "y": [5.0, -5.0]}), seed=1)
    np.testing.assert_allclose(fit["a"].mean((0, 1)), [-5, 5], atol=0.05)
    assert list(fit.summary().index) == ["a[a]", "a[b]"]
    predicted = pf.predict(fit, pd.DataFrame({"group": ["b"] * 3}), seed=1)["y"]
    np.testing.assert_allclose(predicted.mean((0, 1)), [5] * 3, atol=0.05)


def test_a_fit_keeps_its_own_copy_of_the_data():
    data = {"x": np.ones(4), "y": np.full(4, 3.0)}
    fit = pf.sample(REGRESSION, data, seed=1)
    data["y"] += 100
    exact = stats.norm(fit["b"][..., None]).logpdf(np.full(4, 3.0))
    np.testing.assert_allclose(fit.log_likelihood()["y"], exact)


def test_a_missing_seed_is_random_and_recorded(schools, schools_path):
    first, second = (pf.simulate(schools, schools_path) for _ in range(2))
    assert first.seed != second.seed
    assert_same_draws(pf.simulate(schools, schools_path, seed=first.seed), first)


def test_pickling(schools_fit):
    copy = pickle.loads(pickle.dumps(schools_fit))
    assert_same_draws(copy, schools_fit)
    assert_same_draws(pf.predict(copy, seed=1), pf.predict(schools_fit, seed=1))
    pd.testing.assert_frame_equal(copy.summary(), schools_fit.summary())
    assert pickle.loads(pickle.dumps(schools_in_python)) is schools_in_python


def test_a_run_folder_gives_the_fit_back(schools_fit, tmp_path):
    schools_fit.save(tmp_path)
    loaded = pf.Fit.load(tmp_path)
    assert_same_draws(loaded, schools_fit)
    assert_same_draws(pf.predict(loaded, seed=1), pf.predict(schools_fit, seed=1))
    assert repr(loaded) == repr(schools_fit)
    with pytest.raises(pf.InputError):
        schools_fit.save(tmp_path)


def test_weighted_draws_reach_arviz_resampled():
    fit = pf.sample(REGRESSION, {"x": [1], "y": [3]}, method="importance", seed=1)
    assert fit.weights.shape == fit["b"].shape
    b = fit.to_datatree()["posterior"]["b"].values
    assert b.mean() == pytest.approx(np.sum(fit.weights * fit["b"]), abs=0.02)
    assert b.std() == pytest.approx(np.sqrt(100 / 101), abs=0.05)


def drifting(x, rng):
    step = rng.normal(0.5, 1.5, x.shape)
    return x + step, np.sum((step - 0.5) ** 2 - (step + 0.5) ** 2) / (2 * 1.5**2)


@pytest.mark.parametrize(
    ("proposal", "method"),
    [
        (drifting, "metropolis"),
        (drifting, "auto"),
        (pf.Kernel(lambda x: pf.normal(x / 2 + 1, 1.5)), "metropolis"),
    ],
)
@pytest.mark.filterwarnings("ignore::pushforward.ConvergenceWarning")
def test_a_proposal_that_is_not_symmetric(proposal, method):
    lengths = {"chains": 4, "warmup": 50, "draws": 300}
    fit = pf.sample(
        REGRESSION, {"x": [1], "y": [0]}, method=method, proposal=proposal, seed=1, **lengths
    )
    row = fit.summary().loc["b"]
    assert abs(row["mean"]) < 4.5 * row["mcse_mean"] < 0.5


def test_arviz_plots_a_trace_and_computes_loo(schools_fit, schools_data):
    import arviz as az
    import matplotlib

    matplotlib.use("Agg")
    tree = schools_fit.to_datatree()
    np.testing.assert_array_equal(tree["observed_data"]["y"], schools_data["y"])
    assert tree["sample_stats"]["diverging"].dtype == bool
    before_trees = az.__version__.startswith("0.")
    data = az.InferenceData.from_datatree(tree) if before_trees else tree
    az.plot_trace(data, var_names=["mu"])
    loo = az.loo(data)
    # Eight schools' expected log predictive density, by quadrature over mu and tau.
    mu, tau = np.meshgrid(np.linspace(-25, 35, 150), np.linspace(0.05, 60, 600))
    y, sigma = (np.reshape(schools_data[name], (8, 1, 1)) for name in ("y", "sigma"))
    terms = stats.norm(mu, np.hypot(sigma, tau)).pdf(y)
    joint = stats.norm(0, 5).pdf(mu) * stats.cauchy(0, 5).pdf(tau) * terms.prod(0)
    exact = np.log(joint.sum() / (joint / terms).sum((1, 2))).sum()
    assert (loo.elpd_loo if before_trees else loo.elpd) == pytest.approx(exact, abs=0.3)


def test_a_short_run_warns(schools, schools_data):
    with pytest.warns(pf.ConvergenceWarning):
        fit = pf.sample(schools, schools_data, seed=1, draws=5)
    assert "cannot be trusted" in repr(fit)


@pytest.mark.parametrize(
    ("mistake", "kind", "message"),
    [
        (lambda: pf.Model("x ~ normal(0 1)"), ValueError, "<model>:1"),
        (lambda: pf.Model("schools.pf"), ValueError, "Model.load"),
        (lambda: pf.Model.load("absent.pf"), FileNotFoundError, "absent.pf"),
        (lambda: pf.sample(REGRESSION, "absent.csv"), FileNotFoundError, "absent.csv"),
        (lambda: pf.sample(REGRESSION, {"y": [1]}), pf.InputError, r"\bx\b"),
        (lambda: pf.sample(REGRESSION, {"x": [[1], [1, 2]]}), pf.InputError, "data's x"),
        (lambda: pf.sample(REGRESSION, [1, 2]), TypeError, "dict, a DataFrame or a path"),
        (lambda: pf.sample(REGRESSION, method="gibbs"), ValueError, "nuts"),
        (lambda: pf.sample(REGRESSION, seed=1.5), TypeError, "seed"),
        (
            lambda: pf.sample(schools_in_python, {"J": 1, "sigma": 1, "Y": [1]}),
            ValueError,
            "none of",
        ),
        (
            lambda: pf.sample(schools_in_python, {"J": 1, "sigma": 1, "y": [1j]}),
            ValueError,
            "data's y",
        ),
        (lambda: pf.sample(schools_in_python, {"J": 8}), pf.InputError, "sigma"),
    ],
)
def test_exceptions_fit(mistake, kind, message):
    with pytest.raises(kind, match=message):
        mistake()


def test_ctrl_c_from_another_thread_stops_a_run_and_keeps_its_draws(schools, schools_data):
    # The other thread can only send its signal if the run has released the GIL.
    sampling = threading.Event()
    # A shell starts background jobs with the signal ignored, and Python then leaves it so.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt():
        sampling.wait()
        os.kill(os.getpid(), signal.SIGINT)

    def watch(stage, fraction, detail):
        if stage == "sampling" and fraction > 0.01:
            sampling.set()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.warns(pf.ConvergenceWarning):
        fit = pf.sample(schools, schools_data, seed=1, ess=1e6, progress=watch)
    assert fit.interrupted
    assert fit["mu"].size > 0


def test_importing_is_light_and_the_command_runs():
    script = "import sys, pushforward; print({'pandas', 'scipy', 'sklearn'} & set(sys.modules))"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}

    def output(*arguments):
        return subprocess.check_output([sys.executable, *arguments], env=environment, text=True)

    assert output("-c", script) == "set()\n"
    assert pf.__version__ in output("-m", "pushforward", "--version")
