"""The posteriors in NumPyro, parameterised as their Stan programs are."""

from typing import Any

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax.experimental.ode import odeint
from numpyro import deterministic, factor, sample
from numpyro.distributions import constraints

Array = Any


def flat(name: str, support: Any = constraints.real, shape: tuple[int, ...] = ()) -> Array:
    return sample(name, dist.ImproperUniform(support, (), shape))


def normals(name: str, *shape: int, scale: float = 1) -> Array:
    return sample(name, dist.Normal(jnp.zeros(shape), scale))


def exp_quad_cov(x: Array, alpha: Array, rho: Array, nugget: Array) -> Array:
    return alpha**2 * jnp.exp(-0.5 * (x[:, None] - x) ** 2 / rho**2) + nugget * jnp.eye(len(x))


def recur(rate: Array, drive: Array) -> Array:
    """x[t] = rate * x[t-1] + drive[t], from zero."""
    return jax.lax.scan(lambda x, d: (rate * x + d,) * 2, 0.0, drive)[1]


def eight_schools(**d: Array) -> None:
    mu, tau = normals("mu", scale=5), sample("tau", dist.HalfCauchy(5))
    theta = deterministic("theta", mu + tau * normals("z", d["J"]))
    sample("y", dist.Normal(theta, d["sigma"]), obs=d["y"])


def kidiq(**d: Array) -> None:
    x = jnp.stack([jnp.ones(d["N"]), d["mom_hs"], d["mom_iq"], d["mom_hs"] * d["mom_iq"]], axis=1)
    mean = x @ flat("beta", shape=(4,))
    sample("y", dist.Normal(mean, sample("sigma", dist.HalfCauchy(2.5))), obs=d["kid_score"])


def diamonds(**d: Array) -> None:
    centred = d["X"][:, 1:] - d["X"][:, 1:].mean(axis=0)
    mean = sample("Intercept", dist.StudentT(3, 8, 10)) + centred @ normals("b", d["K"] - 1)
    sigma = sample("sigma", dist.FoldedDistribution(dist.StudentT(3, 0, 10)))
    sample("Y", dist.Normal(mean, sigma), obs=d["Y"])


def ar(**d: Array) -> None:
    order, y = d["K"], d["y"]
    lags = jnp.stack([y[order - k : -k] for k in range(1, order + 1)], axis=1)
    mean = normals("alpha", scale=10) + lags @ normals("beta", order, scale=10)
    sample("y", dist.Normal(mean, sample("sigma", dist.HalfCauchy(2.5))), obs=y[order:])


def garch(**d: Array) -> None:
    mu, alpha0 = flat("mu"), flat("alpha0", constraints.positive)
    alpha1 = sample("alpha1", dist.Beta(1, 2))
    beta1 = deterministic("beta1", (1 - alpha1) * sample("share", dist.Uniform(0, 1)))
    drive = jnp.append(d["sigma1"] ** 2, alpha0 + alpha1 * (d["y"][:-1] - mu) ** 2)
    sample("y", dist.Normal(mu, jnp.sqrt(recur(beta1, drive))), obs=d["y"])


def gp_poisson(**d: Array) -> None:
    rho, alpha = sample("rho", dist.Gamma(25, 4)), sample("alpha", dist.HalfNormal(2))
    root = jnp.linalg.cholesky(exp_quad_cov(d["x"], alpha, rho, 1e-10))
    f = deterministic("f", root @ normals("f_tilde", d["N"]))
    factor("k", jnp.sum(d["k"] * f - jnp.exp(f)))


def hmm(**d: Array) -> None:
    rows = jnp.stack([sample(name, dist.Dirichlet(jnp.ones(2))) for name in ("theta1", "theta2")])
    mu = flat("mu", constraints.positive_ordered_vector, (2,))

    def step(predicted: Array, log_emission: Array) -> tuple[Array, Array]:
        joint = predicted * jnp.exp(log_emission - log_emission.max())
        return (joint / joint.sum()) @ rows, jnp.log(joint.sum()) + log_emission.max()

    steps = jax.lax.scan(step, jnp.full(2, 0.5), -0.5 * (d["y"][:, None] - mu) ** 2)[1]
    factor("y", steps.sum() - 0.5 * jnp.sum((mu - jnp.array([3, 10])) ** 2))


def irt(**d: Array) -> None:
    scale = {name: sample(f"sigma_{name}", dist.HalfCauchy(2)) for name in ("theta", "a", "b")}
    theta = normals("theta", d["J"], scale=scale["theta"])
    a = deterministic("a", jnp.exp(scale["a"] * normals("z", d["I"])))
    b = sample("b", dist.Normal(normals("mu_b", scale=5) * jnp.ones(d["I"]), scale["b"]))
    sample("y", dist.Bernoulli(logits=a[:, None] * (theta - b[:, None])), obs=d["y"])


def lotka_volterra(**d: Array) -> None:
    means, scales = jnp.array([1, 0.05, 1, 0.05]), jnp.array([0.5, 0.05, 0.5, 0.05])
    theta = sample("theta", dist.TruncatedNormal(means, scales, low=0))
    start = sample("z_init", dist.LogNormal(jnp.log(jnp.full(2, 10.0)), 1))
    sigma = sample("sigma", dist.LogNormal(-jnp.ones(2), 1))

    def growth(z: Array, _: Array, rates: Array) -> Array:
        return z * jnp.stack([rates[0] - rates[1] * z[1], rates[3] * z[0] - rates[2]])

    z = odeint(growth, start, jnp.append(0.0, d["ts"]), theta, rtol=1e-5, atol=1e-3, mxstep=500)
    sample("y", dist.LogNormal(jnp.log(z), sigma), obs=jnp.vstack([d["y_init"], d["y"]]))


def mixture(**d: Array) -> None:
    mu = flat("mu", constraints.ordered_vector, (2,))
    sigma, theta = (
        sample("sigma", dist.HalfNormal(jnp.full(2, 2))),
        sample("theta", dist.Beta(5, 5)),
    )
    low, high = (dist.Normal(mu[k], sigma[k]).log_prob(d["y"]) for k in range(2))
    rows = jnp.logaddexp(jnp.log(theta) + low, jnp.log1p(-theta) + high)
    factor("y", rows.sum() - jnp.sum(mu**2) / 8)


def radon(**d: Array) -> None:
    spread, noise = (sample(name, dist.HalfNormal(1)) for name in ("sigma_alpha", "sigma_y"))
    alpha = deterministic("alpha", normals("mu_alpha", scale=10) + spread * normals("z", d["J"]))
    beta = normals("beta", 2, scale=10)
    mean = alpha[d["county_idx"] - 1] + beta[0] * d["log_uppm"] + beta[1] * d["floor_measure"]
    sample("y", dist.Normal(mean, noise), obs=d["log_radon"])


def volatility(**d: Array) -> None:
    phi = sample("phi", dist.Uniform(-1, 1))
    shocks = sample("sigma", dist.HalfNormal(1)) * normals("z", d["T"])
    shocks = shocks.at[0].divide(jnp.sqrt(1 - phi**2))
    h = deterministic("h", normals("mu", scale=5) + recur(phi, shocks))
    factor("y", -0.5 * jnp.sum(h + d["y"] ** 2 * jnp.exp(-h)))


def horseshoe(**d: Array) -> None:
    scale = sample("tau", dist.HalfCauchy(0.01)) * sample(
        "lambda", dist.HalfCauchy(jnp.ones(d["K"]))
    )
    beta = deterministic("beta", normals("z", d["K"]) / jnp.sqrt(scale**-2 + 0.25))
    sample("y", dist.Normal(d["X"] @ beta, sample("sigma", dist.HalfNormal(2))), obs=d["y"])


def hierarchy(**d: Array) -> None:
    mu, tau = normals("mu", scale=2), sample("tau", dist.HalfNormal(1))
    alpha = sample("alpha", dist.Normal(mu * jnp.ones(d["J"]), tau))
    logits = alpha[d["group"] - 1] + d["X"] @ normals("beta", d["K"])
    sample("y", dist.Bernoulli(logits=logits), obs=d["y"])


def gp_regression(**d: Array) -> None:
    alpha, sigma = (sample(name, dist.HalfNormal(1)) for name in ("alpha", "sigma"))
    covariance = exp_quad_cov(d["x"], alpha, sample("rho", dist.InverseGamma(5, 5)), sigma**2)
    sample("y", dist.MultivariateNormal(0, covariance), obs=d["y"])


def correlated_effects(**d: Array) -> None:
    root = sample("tau", dist.HalfNormal(jnp.ones(2)))[:, None] * sample(
        "L", dist.LKJCholesky(2, 2)
    )
    u = deterministic("u", normals("beta", 2, scale=5) + normals("z", d["J"], 2) @ root.T)
    mean = u[d["subject"] - 1, 0] + u[d["subject"] - 1, 1] * d["x"]
    sample("y", dist.Normal(mean, sample("sigma", dist.HalfNormal(1))), obs=d["y"])


def survival(**d: Array) -> None:
    shape = sample("shape", dist.LogNormal(0, 1))
    log_scale = normals("alpha", scale=5) + d["X"] @ normals("beta", d["K"])
    log_hazard = shape * (jnp.log(d["time"]) - log_scale)
    died = d["time"] < d["limit"]
    factor("time", jnp.sum(died * (jnp.log(shape) + log_hazard) - jnp.exp(log_hazard)))
