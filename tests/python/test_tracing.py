"""A traced function computes what the same function computes on NumPy arrays."""

import math

import numpy as np
import pytest
from scipy import special

import pushforward as pf

MATRIX = np.arange(12.0).reshape(4, 3) / 7


def assert_traces(function, source):
    x, y = source.map(lambda x: (x, function(x))).sample(20, seed=1)
    expected = np.array([function(point.copy()) for point in x], dtype=float)
    assert y.shape == expected.shape
    np.testing.assert_allclose(y, expected, rtol=1e-10, atol=1e-12)


UNARY = """negative positive reciprocal absolute sign floor ceil trunc rint square sqrt cbrt exp
    expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arctanh
    exp2 deg2rad rad2deg isnan isinf isfinite logical_not"""
SPECIAL = "expit logit log_expit erf erfc ndtr ndtri gammaln digamma"
BINARY = """add subtract multiply divide power floor_divide remainder fmod hypot arctan2 minimum
    maximum logaddexp less less_equal greater greater_equal equal not_equal logical_and logical_or
    logical_xor heaviside"""


@pytest.mark.parametrize(
    "ufunc",
    [getattr(np, name) for name in UNARY.split()] + [getattr(special, x) for x in SPECIAL.split()],
)
def test_ufuncs_of_one_argument(ufunc):
    assert_traces(ufunc, pf.uniform(0, 1).iid(3))


@pytest.mark.parametrize(
    "ufunc", [getattr(np, name) for name in BINARY.split()] + [special.betaln, special.xlogy]
)
def test_ufuncs_of_two_arguments(ufunc):
    assert_traces(lambda x: ufunc(x[:, None], x[::-1]), pf.uniform(0.1, 3).iid(3))


def accumulate(x):
    total = 0.0
    for row in x:
        total += row * 2
        total -= 1
    return total


FUNCTIONS = [
    lambda x: 1 - x / 2 + 3**x * abs(x) ** 1.5 - x % 0.3 + x // 0.25,
    lambda x: ((x > 0) & (x < 1)) | ~(x > -1),
    lambda x: MATRIX @ x,
    lambda x: x.T @ MATRIX.T,
    lambda x: x[0] @ x[1],
    lambda x: np.stack([x, 2 * x]) @ x.T,
    lambda x: np.dot(x, x[0]),
    lambda x: x[-1, ::-2],
    lambda x: x[..., None, 1:],
    lambda x: x[[2, 0, 0], [1, 1, -1]],
    lambda x: x[MATRIX.T > 0.5],
    lambda x: x[np.argmax(x[:, 0])],
    lambda x: x[1:, np.argmin(x, axis=1)],
    lambda x: x[np.argmax(x[:, 0]), -1],
    lambda x: x[np.argmax(x, axis=0), np.arange(4)],
    lambda x: np.take(x, np.argmax(x)),
    lambda x: np.sum(x) + x.mean() * x.prod() - np.median(x),
    lambda x: x.sum(axis=0) + x.max(0) * np.min(x, axis=0),
    lambda x: np.std(x, axis=-1, ddof=1, keepdims=True) + x.var(),
    lambda x: np.stack([x, x**2]).sum(axis=(0, 2)),
    lambda x: np.any(x > 1, axis=1) * 2 + np.all(x > -1),
    lambda x: np.cumsum(x),
    lambda x: x.cumsum(axis=0) + np.sort(x),
    lambda x: np.diff(x, 2),
    lambda x: np.where(x > 0, x, MATRIX.T),
    lambda x: np.clip(x, -0.5, None) + x.clip(0, 1) + np.round(x, 1),
    lambda x: np.concatenate([x, MATRIX.T], axis=1),
    lambda x: np.vstack([x, np.ones(4)]),
    lambda x: np.append(x, 1.0),
    lambda x: np.array([x[0, 0], 1.0, x[1, 1] ** 2]),
    lambda x: [x[0, 0], 2.0],
    lambda x: np.roll(np.tile(x.reshape(2, -1), 2), 1, axis=1),
    lambda x: np.outer(x[0], x[:, 1]) + np.subtract.outer(x[1], x[:, 0]),
    lambda x: np.diag(np.diag(x)) + np.trace(x),
    lambda x: np.tril(x) - np.triu(x, 1) + np.ones_like(x),
    lambda x: np.linalg.norm(x, axis=1) + np.polyval([1, 2, 3], x[:, 0]),
    lambda x: np.linalg.cholesky(x @ x.T + np.eye(3)),
    lambda x: np.linalg.solve(x[:, :3] + 9 * np.eye(3), x[:, 3]),
    lambda x: (3 * x).astype(int),
    accumulate,
]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda f: f"line {f.__code__.co_firstlineno}")
def test_array_functions(function):
    assert_traces(function, pf.normal(0, 1).iid(3, 4))


@pytest.mark.parametrize("function", FUNCTIONS[2:24], ids=lambda f: str(f.__code__.co_firstlineno))
def test_copies_that_run_at_once_stay_apart(function):
    x, y = pf.normal(0, 1).iid(3, 4).map(lambda x: (x, function(x))).iid(5).sample(seed=1)
    np.testing.assert_allclose(y, [function(point) for point in x], rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda f: str(f.__code__.co_firstlineno))
def test_blocks_of_a_long_simulation_stay_apart(function):
    x, y = pf.normal(0, 1).iid(3, 4).map(lambda x: (x, function(x))).sample(20_001, seed=1)
    assert np.unique(x).size == x.size
    for draw in (0, 7, 8, 255, 256, 12_345, 20_000):
        np.testing.assert_allclose(y[draw], function(x[draw]), rtol=1e-10, atol=1e-12)


def test_normal_quantiles_in_a_long_simulation():
    p, z = pf.uniform(0, 1).map(lambda p: (p, special.ndtri(p))).sample(50_000, seed=1)
    np.testing.assert_allclose(z, special.ndtri(p), rtol=1e-12)


def test_a_long_simulation_names_its_first_failure():
    rarely_negative = pf.normal(3.5, 1).flatmap(lambda scale: pf.normal(0, scale))
    with pytest.raises(pf.InputError, match=r"(?s)but it is -0\.\d.* of 100000 runs"):
        rarely_negative.sample(100_000, seed=1)


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda x: x if x > 0 else -x, "np.where"),
        (lambda x: max(x, 0), "np.maximum"),
        (math.exp, "NumPy's functions"),
        (lambda x: [1, 2][x], "pf.array"),
        (special.j0, "pf.external"),
        (np.fft.fft, "pf.external"),
    ],
)
def test_what_cannot_be_traced_says_what_to_do(function, advice):
    with pytest.raises(pf.TracingError, match=advice):
        pf.normal(0, 1).map(function).sample()


def test_a_numpy_array_indexed_by_a_draw_gets_a_hint():
    with pytest.raises(IndexError, match=r"pf\.array"):
        pf.bernoulli(0.5).map(lambda k: MATRIX[k]).sample()


def test_a_numpy_array_is_never_changed_in_place():
    def add_to_zeros(x):
        total = np.zeros(2)
        total += x
        return total

    assert_traces(add_to_zeros, pf.normal(0, 1))


def test_a_category_is_not_taken_for_a_position():
    with pytest.raises(pf.InputError, match="minus 1"):
        pf.categorical([0.5, 0.5]).map(lambda k: pf.array([3, 4])[k]).sample()


def test_the_languages_functions_and_ode():
    def decay(rate):
        return pf.math.ode(lambda t, z, k: np.array([-k * z[0]]), [2.0], 0, [1, 2], rate)[:, 0]

    rate, z, p = pf.uniform(0, 1).map(lambda k: (k, decay(k), pf.math.inv_logit(k))).sample(seed=1)
    np.testing.assert_allclose(z, 2 * np.exp(-rate * np.array([1, 2])), rtol=1e-4)
    assert p == pytest.approx(special.expit(rate))


@pytest.mark.parametrize("vectorized", [False, True])
def test_an_external_function_gets_each_point(vectorized):
    def function(x, scale):
        return np.sort(x, axis=-1)[..., :2] * np.asarray(scale)[..., None]

    wrapped = pf.external(function, 2, vectorized=vectorized)
    points = pf.product(pf.normal(0, 1).iid(3), pf.exponential(1))
    x, scale, y = points.map(lambda x, s: (x, s, wrapped(x, s))).iid(4).sample(21, seed=1)
    np.testing.assert_array_equal(y, function(x, scale))


def test_an_external_ufunc_works_on_elements():
    x, y = (
        pf.normal(0, 1).iid(2, 3).map(lambda x: (x, pf.external(special.j0)(x))).sample(9, seed=1)
    )
    np.testing.assert_array_equal(y, special.j0(x))


def test_an_external_functions_mistakes_reach_the_caller():
    def broken(x):
        raise ZeroDivisionError("in the simulator")

    with pytest.raises(ZeroDivisionError, match="in the simulator"):
        pf.normal(0, 1).map(pf.external(broken)).sample(10_000, threads=2)
    with pytest.raises(pf.InputError, match=r"shape \(2,\)"):
        pf.normal(0, 1).map(pf.external(lambda x: [x, x])).sample()


@pytest.mark.parametrize("with_gradient", [False, True])
def test_a_posterior_through_an_external_map(with_gradient):
    design = np.array([[1.0, 2.0], [0.0, 1.0], [3.0, -1.0]])
    y = np.array([1.0, 0.5, -1.0])
    linear = pf.external(
        lambda x: x @ design.T,
        3,
        gradient=(lambda x: np.broadcast_to(design, (len(x), 3, 2))) if with_gradient else None,
        vectorized=True,
    )
    model = pf.normal(0, 1).iid(2).named("x").flatmap(lambda x: pf.normal(linear(x), 1)).named("y")
    fit = pf.sample(model, {"y": y}, seed=1, ess=500)
    exact = np.linalg.solve(design.T @ design + np.eye(2), design.T @ y)
    summary = fit.summary()
    assert np.all(abs(summary["mean"] - exact) < 4.5 * summary["mcse_mean"])
    assert ("energy" in fit.statistics) == with_gradient
    if with_gradient:  # A wrong gradient would leave the answer right, and the moves rare.
        assert fit.evaluations < 30_000
