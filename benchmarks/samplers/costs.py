"""What a gradient costs beside CmdStan's, the wait for a summary beside stanli's, and what a second
thread gains. docs/benchmarks.md gives the method."""

import statistics
import sys
import time
from collections.abc import Callable

import problems
import stanli
from samplers import cmdstan_chain, ours

import pushforward as pf

GRADIENT_MODELS = [
    "eight_schools_noncentered",
    "eight_schools",
    "kidiq",
    "diamonds",
    "ar",
    "garch",
    "radon",
    "irt",
]


def seconds(job: Callable[[int], object], repeats: int) -> float:
    """The median wall time."""
    times = []
    for seed in range(1, repeats + 1):
        start = time.perf_counter()
        job(seed)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def cmdstan_gradient(problem: problems.Problem) -> float:
    """The CPU time that a longer run adds, for each gradient that it adds."""
    chain, seed = cmdstan_chain(problem), "random seed=1"
    (short, short_cpu), (long, long_cpu) = (
        chain(f"num_warmup=150 num_samples={draws} algorithm=hmc engine=nuts max_depth=6 {seed}")
        for draws in (1, 1000)
    )
    return (long_cpu - short_cpu) / (long["n_leapfrog__"].sum() - short["n_leapfrog__"].sum())


def gradients() -> None:
    print("| model | ours, µs | CmdStan, µs | ratio |\n| --- | --- | --- | --- |")
    ratios = []
    for problem in map(problems.load, GRADIENT_MODELS):
        run = ours(problem, method="nuts", draws=1000)(1)
        own, theirs = run.cpu / run.gradients, cmdstan_gradient(problem)
        ratios.append(theirs / own)
        print(
            f"| {problem.name} | {1e6 * own:.2f} | {1e6 * theirs:.1f} | {ratios[-1]:.1f} |",
            flush=True,
        )
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.1f}.")


def wait() -> None:
    problem = problems.load("eight_schools")
    own = seconds(
        lambda seed: pf.sample(pf.Model.load(problem.model), problem.data, seed=seed).summary(), 21
    )
    theirs = seconds(
        lambda seed: (
            stanli.Model(stan_file=str(problem.stan), data=problem.data)
            .sample(seed=seed, refresh=0)
            .summary()
        ),
        21,
    )
    print(
        f"Eight schools, source to summary: {1e3 * own:.0f} ms, and stanli {1e3 * theirs:.0f} ms."
    )


def threads() -> None:
    for name, draws in (("eight_schools", 20_000), ("lotka_volterra", 3000), ("irt", 2000)):
        problem = problems.load(name)
        model = pf.Model.load(problem.model)
        one, two = (
            seconds(
                lambda seed, m=model, p=problem, d=draws, t=count: pf.sample(
                    m, p.data, seed=seed, draws=d, threads=t
                ),
                3,
            )
            for count in (1, 2)
        )
        print(f"{name}, {draws} draws a chain: {one:.2f} s, {one / two:.2f} times as fast on two.")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (gradients, wait, threads)}
    for name in sys.argv[1:] or jobs:
        jobs[name]()
