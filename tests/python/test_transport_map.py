import pickle

import numpy as np
import pytest
from scipy import stats

import pushforward as pf


def bananas(count, seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, count))
    return np.column_stack([x**2 + 0.3 * noise, x])


def log_density(points):
    y, x = points.T
    return stats.norm.logpdf(x) + stats.norm.logpdf(y, x**2, 0.3)


@pytest.fixture(scope="module")
def learned():
    return pf.TransportMap.fit(bananas(3000, 1))


def test_it_learns_the_density(learned):
    fresh = bananas(5000, 2)
    assert abs(np.mean(log_density(fresh) - learned.log_density(fresh))) < 0.02
    assert learned.log_density(fresh[0]).shape == ()
    np.testing.assert_allclose(learned.forward(fresh).std(axis=0), 1, atol=0.06)


def test_it_round_trips_at_a_hundred_standard_deviations(learned):
    far = 100 * np.random.default_rng(3).normal(size=(4, 5, 2))
    np.testing.assert_allclose(learned.forward(learned.inverse(far)), far, rtol=1e-8)


def test_either_coordinate_can_be_given(learned):
    y = learned.sample(1000, given={1: 1.5}, seed=1)[:, 0]
    assert (y.mean(), y.std()) == pytest.approx((2.25, 0.3), abs=0.06)
    x = learned.sample(1000, given={0: 4.0}, seed=1)[:, 1]
    assert (np.mean(x > 0), np.abs(x).mean()) == pytest.approx((0.5, 2), abs=0.07)


def test_it_can_be_traced(learned):
    draws = pf.normal(np.zeros(2), 1).map(learned.inverse).sample(4000, seed=1)
    assert np.std(draws[:, 0] - draws[:, 1] ** 2) == pytest.approx(0.3, abs=0.03)


def test_it_is_stored_exactly(learned, tmp_path):
    learned.save(tmp_path / "map")
    for copy in pf.TransportMap.load(tmp_path / "map"), pickle.loads(pickle.dumps(learned)):
        np.testing.assert_array_equal(copy.sample(9, seed=1), learned.sample(9, seed=1))
    (tmp_path / "map").write_bytes(b"something else")
    with pytest.raises(pf.InputError, match=str(tmp_path)):
        pf.TransportMap.load(tmp_path / "map")


def test_a_mixture_honours_weights():
    samples = np.random.default_rng(4).normal(size=2000) + np.repeat([-9, 9], 1000)
    mixture = pf.TransportMap.fit(samples, np.repeat([1, 3], 1000), max_components=4)
    assert np.mean(mixture.sample(10_000, seed=1) > 0) == pytest.approx(0.75, abs=0.02)
    with pytest.raises(pf.InputError, match="not a bijection"):
        mixture.forward(0.0)
