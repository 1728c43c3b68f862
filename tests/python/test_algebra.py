"""The laws of measures and kernels, and their densities, against closed forms and SciPy."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import pushforward as pf

#: Each test of a distribution fails by chance this often.
ALPHA = 1e-5
laws = settings(max_examples=15, deadline=None, derandomize=True, database=None)

sources = st.one_of(
    st.builds(pf.normal, st.floats(-1, 1), st.floats(0.3, 1)),
    st.builds(pf.uniform, st.floats(-2, -0.5), st.floats(0.5, 2)),
    st.builds(pf.gamma, st.floats(2, 5), st.floats(3, 5)),
    st.builds(pf.beta, st.floats(2, 5), st.floats(2, 5)),
)
bijections = st.sampled_from(
    [np.exp, np.tanh, np.expm1, np.negative, lambda x: 2 * x - 1, lambda x: 1 / (1 + np.exp(x))]
)
maps = bijections | st.sampled_from([np.square, np.sin, lambda x: x * np.cos(x)])
kernels = st.sampled_from(
    [
        lambda x: pf.normal(x, 0.5),
        lambda x: pf.exponential(1 + x**2),
        lambda x: pf.uniform(x - 1, x + abs(x)).map(np.tanh),
    ]
)


def assert_same_law(a, b):
    assert stats.ks_2samp(a.sample(5000, seed=1), b.sample(5000, seed=2)).pvalue > ALPHA


def assert_follows(measure, cdf):
    assert stats.kstest(measure.sample(20_000, seed=1), cdf).pvalue > ALPHA


@laws
@given(sources, maps, maps)
def test_functor_laws(mu, f, g):
    assert_same_law(mu.map(lambda x: x), mu)
    assert_same_law(mu.map(f).map(g), mu.map(lambda x: g(f(x))))


@laws
@given(sources, st.floats(-1, 1), maps, kernels, kernels)
def test_monad_laws(mu, point, f, k, h):
    assert_same_law(pf.dirac(point).flatmap(k), k(point))
    assert_same_law(mu.flatmap(pf.dirac), mu)
    assert_same_law(mu.flatmap(k).flatmap(h), mu.flatmap(pf.Kernel(k).then(h)))
    assert_same_law(mu.flatmap(lambda x: pf.dirac(f(x))), mu.map(f))


@laws
@given(sources, bijections, bijections)
def test_a_pushforward_integrates_to_one(mu, f, g):
    pushed = mu.map(f).map(lambda x: g(x / 10))
    # The mass between the extreme draws is within a few parts in 20,000 of 1.
    knots = np.sort(pushed.sample(20_000, seed=1))
    middles = (knots[1:] + knots[:-1]) / 2
    assert np.exp(pushed.log_density(middles)) @ np.diff(knots) == pytest.approx(1, abs=2e-3)


def test_counts_follow_the_poisson_lognormal():
    counts = pf.normal(0, 1).map(np.exp).flatmap(pf.poisson).sample(100_000, seed=1)
    assert counts.dtype == np.int64
    for k in range(4):
        p = integrate.quad(
            lambda z, k: stats.poisson.pmf(k, np.exp(z)) * stats.norm.pdf(z), -9, 9, (k,)
        )[0]
        assert stats.binomtest(np.sum(counts == k), counts.size, p).pvalue > ALPHA


def test_a_measure_used_twice_draws_twice():
    z = pf.normal(0, 1)
    assert_follows(pf.product(z, z).map(np.subtract), stats.norm(0, 2**0.5).cdf)
    assert_follows(z.map(np.square).iid(2).iid(3).map(np.sum), stats.chi2(6).cdf)


def test_tuples_and_dicts_keep_their_structure():
    point = pf.product(a=pf.normal(0, 1), b=pf.product(pf.poisson(3), pf.dirac([1, 2])))
    drawn = point.sample(5, seed=1)
    assert list(drawn) == ["a", "b"]
    assert drawn["b"][0].dtype == np.int64
    np.testing.assert_array_equal(drawn["b"][1], [[1, 2]] * 5)
    np.testing.assert_array_equal(
        point.map(lambda b, a: a).sample(5, seed=1), point.map(lambda p: p["a"]).sample(5, seed=1)
    )


def test_iterating_a_kernel():
    step = pf.Kernel(lambda x: pf.normal(0.5 * x, 1))
    assert_follows(step.iterate(3)(8.0), stats.norm(1, np.sqrt(1 + 1 / 4 + 1 / 16)).cdf)
    paths = pf.dirac(8.0).chain(step, 4).sample(20_000, seed=1)
    np.testing.assert_allclose(paths.mean(axis=0), [8, 4, 2, 1], atol=5 * 1.2 / np.sqrt(20_000))


def test_a_kernel_through_a_map_keeps_the_pushforward_invariant():
    step = pf.Kernel(lambda r: pf.normal(0.8 * r, 0.6)).through(np.log, np.exp)
    assert_follows(pf.lognormal(0, 1).flatmap(step.iterate(3)), stats.lognorm(1).cdf)
    assert_follows(step(np.e), stats.lognorm(0.6, scale=np.exp(0.8)).cdf)


X = np.array([-1.0, 0.0, 0.3, 1.0, 2.0, 7.5, np.inf, np.nan])


@pytest.mark.parametrize(
    ("measure", "exact"),
    [
        (
            pf.gamma(2, 3),
            lambda x: np.where(np.isinf(x), -np.inf, stats.gamma(2, scale=1 / 3).logpdf(x)),
        ),
        (pf.normal(1, 2).map(np.exp), stats.lognorm(2, scale=np.e).logpdf),
        (pf.exponential(1).map(lambda x: 3 - 2 * x), lambda x: stats.expon(0, 2).logpdf(3 - x)),
        (pf.truncated(pf.normal(0, 1), 0.1, 3), stats.truncnorm(0.1, 3).logpdf),
        (pf.binomial(5, 0.3).map(lambda k: 2 * k), lambda x: stats.binom(5, 0.3).logpmf(x / 2)),
        (
            pf.categorical([0.2, 0.8]).flatmap(lambda k: pf.normal(pf.array([-1, 2])[k - 1], k)),
            lambda x: np.log(0.2 * stats.norm(-1, 1).pdf(x) + 0.8 * stats.norm(2, 2).pdf(x)),
        ),
    ],
)
def test_log_density(measure, exact):
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(measure.log_density(X), exact(X), rtol=1e-10)
        assert measure.log_density(2.0) == pytest.approx(exact(2.0))


def test_joint_densities():
    x = np.random.default_rng(1).normal(size=(5, 2, 3))
    path = pf.normal(0, 1).chain(lambda x: pf.normal(0, 2).map(lambda e: 0.5 * x + e), 3)
    steps = stats.norm(0.5 * x[..., :-1], 2).logpdf(x[..., 1:]).sum(-1)
    np.testing.assert_allclose(path.log_density(x), stats.norm.logpdf(x[..., 0]) + steps)
    covariance = np.eye(3) + 0.5
    np.testing.assert_allclose(
        pf.multi_normal(np.ones(3), covariance).log_density(x),
        stats.multivariate_normal(np.ones(3), covariance).logpdf(x),
    )
    pair = pf.product(a=pf.normal(0, 1), b=pf.poisson(2))
    assert pair.log_density({"b": 3, "a": 0.5}) == pytest.approx(
        stats.norm.logpdf(0.5) + stats.poisson.logpmf(3, 2)
    )


@pytest.mark.parametrize(
    "measure",
    [
        pf.normal(0, 1).map(np.square),
        pf.normal(0, 1).flatmap(lambda x: pf.normal(x, 1)),
        pf.normal(0, 1).iid(2).map(np.sum),
        pf.product(pf.normal(0, 1), pf.normal(0, 1).named("y")).map(np.add).condition(y=1),
    ],
)
def test_a_density_is_exact_or_refused(measure):
    with pytest.raises(pf.InputError):
        measure.log_density(1.0)


def test_expectations_come_with_honest_errors():
    estimates = [pf.normal(0, 1).expect(np.exp, 2000, seed=seed) for seed in range(200)]
    scores = [(mean - np.exp(0.5)) / error for mean, error in estimates]
    assert abs(np.mean(scores)) < 0.35
    assert 0.8 < np.std(scores) < 1.25


@pf.Measure
def coin(draw):
    p = draw("p", pf.beta(2, 2))
    draw("heads", pf.binomial(10, p))
    return p


def test_a_conditioned_measure_is_its_posterior():
    posterior = coin.condition(heads=9)
    assert stats.kstest(posterior.sample(500, seed=1), stats.beta(11, 3).cdf).pvalue > ALPHA
    mean, error = posterior.expect(np.square, 2000, seed=1)
    assert abs(mean - stats.beta(11, 3).moment(2)) < 4.5 * error < 0.03


def test_one_observed_source_takes_the_shape_of_its_data():
    model = pf.normal(0, 1).named("mu").flatmap(lambda mu: pf.normal(mu, 1)).named("y")
    row = pf.sample(model.condition(y=[1, 2, 5]), seed=1).summary().loc["mu"]
    assert abs(row["mean"] - 2) < 4.5 * row["mcse_mean"]


def test_a_hidden_markov_model():
    transitions, means = np.array([[0.9, 0.1], [0.3, 0.7]]), np.array([0.0, 2.0])
    y = np.array([0.1, 1.2, 2.5, 0.9, -0.3])
    states = pf.categorical([0.5, 0.5]).chain(
        lambda z: pf.categorical(pf.array(transitions)[z - 1]), 5
    )
    hmm = states.named("z").flatmap(lambda z: pf.normal(pf.array(means)[z - 1], 1)).named("y")
    z = pf.sample(hmm.condition(y=y), seed=1)["z"].reshape(-1, 5)

    paths = np.array(list(np.ndindex(*[2] * 5)))
    weights = transitions[paths[:, :-1], paths[:, 1:]].prod(1) * stats.norm(means[paths]).pdf(
        y
    ).prod(1)
    exact = weights @ paths / weights.sum()
    np.testing.assert_allclose((z == 2).mean(0), exact, atol=4.5 * 0.5 / np.sqrt(len(z)))


def test_names_inside_loops_gain_axes():
    step = pf.Kernel(lambda x: pf.normal(x, 1).named("x"))
    assert pf.simulate(step.iterate(4)(0.0).iid(3), draws=2)["x"].shape == (2, 3, 4)

    @pf.Measure
    def walk(draw):
        x = 0.0
        for t in range(6):
            x = draw(pf.normal(x, 1).named("x", t))

    assert pf.simulate(walk, draws=2)["x"].shape == (2, 6)


def endless(x):
    return pf.normal(x, 1).flatmap(endless)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: pf.normal(0, -1), "scale must be positive"),
        (lambda: pf.normal([0, 0], [1, 1, 1]), "do not match"),
        (lambda: coin.condition(head=3).sample(), "did you mean 'heads'"),
        (lambda: coin.condition(heads=3).condition(heads=4).sample(), "twice"),
        (lambda: coin.condition(heads=11).sample(), "heads is 11"),
        (lambda: pf.sample(coin, {"Heads": 3}), "none of the measure's variables"),
        (lambda: pf.product(coin, coin).sample(), "p is "),
        (lambda: pf.sample(pf.normal(0, 1).map(np.exp).named("y"), {"y": [1, 2]}), "iid"),
        (lambda: pf.normal(0, 1).flatmap(np.exp).sample(), "is for map"),
        (lambda: pf.truncated(pf.normal(0, 1).map(np.exp), 1), "takes a distribution"),
        (lambda: pf.normal(0, 1).named("a b"), "only letters"),
        (lambda: pf.normal(0, 1).sample(-1), "draws must be"),
        (lambda: endless(0).sample(), "may nest"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(pf.InputError, match=message):
        mistake()


def test_sampling_inside_a_traced_function_is_refused():
    noise = pf.normal(0, 1)
    for measure in (noise.map(lambda x: x + noise.sample()), pf.Measure(lambda _: noise.sample())):
        with pytest.raises(pf.TracingError, match="flatmap"):
            measure.sample()
    assert noise.sample(3).shape == (3,)


def test_draw_is_useless_after_its_function_ends():
    kept = []
    pf.Measure(lambda draw: kept.append(draw) or 1.0).sample()
    with pytest.raises(pf.InputError, match="ended"):
        kept[0](pf.normal(0, 1))


def test_measures_are_values():
    location = np.zeros(2)
    measure = pf.truncated(pf.normal(location, 1), upper=2).map(np.exp).flatmap(pf.poisson)
    before = measure.sample(50, seed=1)
    location += 100
    assert (
        repr(measure) == "truncated(normal([0.0, 0.0], 1.0), upper=2.0).map(exp).flatmap(poisson)"
    )
    for same in (measure, pickle.loads(pickle.dumps(measure))):
        np.testing.assert_array_equal(same.sample(50, seed=1, threads=2), before)
    assert pickle.loads(pickle.dumps(coin)) is coin
    assert not np.array_equal(measure.sample(50), measure.sample(50))


def test_every_distribution_has_its_function():
    assert pf.distributions.__all__ == list(pf._core.family_forms()), "run write_families.py"
