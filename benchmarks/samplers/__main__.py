"""Compares Pushforward's sampler with its peers. docs/benchmarks.md gives the method."""

import argparse
import math
import pickle
import sys
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import problems
import report
from measure import Measurement, measure
from report import LEAST_ESS, Comparison, time_to_target
from samplers import CHAINS, LENGTH, PEERS, WORK, ours

# Peers this close to the best on the first seed get the other seeds too.
CONTENDER_RATIO = 1.3
# Antithetic chains reach an ESS of up to about twice their draws.
MOST_PEER_ESS = 2 * CHAINS * LENGTH

T = TypeVar("T")


def remembered(key: str, job: Callable[[], T], resume: bool) -> T:
    file = WORK / f"{key}.pickle"
    if not (resume and file.exists()):
        print(f"running {key}", file=sys.stderr)
        file.write_bytes(pickle.dumps(job()))
    result: T = pickle.loads(file.read_bytes())
    return result


def run_peers(
    problem: problems.Problem, options: argparse.Namespace
) -> dict[str, list[Measurement]]:
    """One seed of each peer, stopped once it cannot win; then all seeds of those that might."""

    def runs(peer: str, seeds: range, limit: float) -> list[Measurement]:
        job = partial(measure, PEERS[peer], problem, seeds, limit)
        return remembered(f"{problem.name}, {peer}, {len(seeds)} seeds", job, options.resume)

    rates: dict[str, float] = {}
    results: dict[str, list[Measurement]] = {}
    for peer in options.peers:
        limit = MOST_PEER_ESS / max(rates.values()) if rates else options.cpu_limit
        results[peer] = runs(peer, range(1, 2), min(limit, options.cpu_limit))
        if results[peer] and results[peer][0].right:
            rates[peer] = results[peer][0].bulk / results[peer][0].cpu
    for peer, rate in rates.items():
        if rate * CONTENDER_RATIO >= max(rates.values()):
            results[peer] = runs(peer, range(1, options.seeds + 1), math.inf)
    return results


def compare(name: str, options: argparse.Namespace) -> Comparison:
    problem = problems.load(name)
    peers = run_peers(problem, options)
    finalists = [peer for peer, runs in peers.items() if len(runs) == options.seeds]

    def target_of(peer: str) -> float:
        return max(LEAST_ESS, report.median(peers[peer], lambda run: run.bulk))

    best = min(
        finalists,
        key=lambda peer: time_to_target(peers[peer], target_of(peer)) / target_of(peer),
        default=None,
    )
    target = target_of(best) if best else LEAST_ESS
    own = measure(partial(ours, ess=target), problem, range(1, options.seeds + 1))
    return Comparison(name, target, own, best, peers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", help="by default, all")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cpu-limit", type=float, default=600, help="seconds for a peer's run")
    parser.add_argument("--resume", action="store_true", help="keep the peers' finished runs")
    parser.add_argument("--chart", help="an SVG file to write")
    options = parser.parse_args()
    if not problems.SHARED.exists():
        print("skipped the reference posteriors: ../shared is absent", file=sys.stderr)
    WORK.mkdir(parents=True, exist_ok=True)
    names = options.problems or problems.reference_names() + list(problems.BREADTH)
    comparisons = [compare(name, options) for name in names]
    print(report.tables(comparisons))
    if options.chart:
        report.draw_chart(comparisons, options.chart)


if __name__ == "__main__":
    main()
