"""Default runs against the reference posteriors, within the Monte Carlo error of both."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared" / "posteriors"
NAMES = sorted(path.stem for path in (ROOT / "benchmarks" / "posteriors").glob("*.pf"))
SEEDS = range(1, 6)
# In standard errors. Chance alone passes this in one of 200 runs of all 8,000 comparisons.
LIMIT = 5

pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/posteriors is absent")


def reference_of(name):
    return json.loads((SHARED / name / "reference.json").read_text())["parameters"]


def run(cli, name, seed, *options):
    """Returns the result of a trusted run, with its draws by element."""
    model = ROOT / "benchmarks" / "posteriors" / f"{name}.pf"
    variables = ",".join(sorted({element.partition("[")[0] for element in reference_of(name)}))
    options = (*options, "--seed", seed, "--threads", 1, "--keep", variables)
    table = cli.folder / f"draws-{seed}.csv"
    result = cli.json("sample", model, SHARED / name / "data.json", *options, "--output", table)
    with table.open() as lines:
        header = next(csv.reader(lines))
        columns = np.loadtxt(lines, delimiter=",", unpack=True)
    result["draws"] = dict(zip(header, columns, strict=True))
    result["rows"] = {row["name"]: row for row in result["summary"]}
    return result


def z_scores(runs, element, truth, sd_error):
    """The errors of some runs' average mean, sd and tails, in standard errors."""
    rows = [one["rows"][element] for one in runs]
    true_ess = (truth["sd"] / truth["mcse_mean"]) ** 2

    def average(figure):
        return np.mean([row[figure] for row in rows])

    def z_score(error, unit, ess):
        return error / unit / math.sqrt(1 / (len(runs) * average(ess)) + 1 / true_ess)

    scores = {
        "mean": z_score(average("mean") - truth["mean"], truth["sd"], "ess_bulk"),
        "sd": z_score(average("sd") - truth["sd"], sd_error, "ess_tail"),
    }
    for point, share in (("q05", 0.05), ("q95", 0.95)):
        below = np.mean([np.mean(one["draws"][element] < truth[point]) for one in runs])
        scores[point] = z_score(below - share, math.sqrt(0.05 * 0.95), "ess_tail")
    return scores


@pytest.mark.parametrize("name", NAMES)
def test_five_seeds_match_the_reference_singly_and_together(cli, name):
    runs = [run(cli, name, seed) for seed in SEEDS]
    misses = []
    for element, truth in reference_of(name).items():
        # A run that saw little of a heavy tail underrates the error of its sd, so take the largest.
        rows = [one["rows"][element] for one in runs]
        sd_error = max(row["mcse_sd"] * math.sqrt(row["ess_tail"]) for row in rows)
        for group in [runs, *([one] for one in runs)]:
            for figure, z in z_scores(group, element, truth, sd_error).items():
                if not abs(z) < LIMIT:
                    misses.append(f"{figure} of {element} over {len(group)} seeds: z = {z:.1f}")
    assert not misses


@pytest.mark.parametrize("name", ["eight_schools", "radon"])
def test_a_centred_hierarchy_needs_few_gradients(cli, name):
    result = run(cli, name, 1)
    ess = min(row["ess_bulk"] for row in result["summary"])
    assert 1000 * ess / result["evaluations"] >= 30


def test_no_chain_stays_in_the_second_mode_of_lotka_volterra(cli):
    truth = reference_of("lotka_volterra")["sigma[1]"]
    for seed in range(1, 21):
        result = run(cli, "lotka_volterra", seed, "--ess", 400)
        # The second mode explains the cycles as noise, with sigma ten of its sds higher.
        chains = result["draws"]["sigma[1]"].reshape(16, -1)
        assert chains.mean(axis=1).max() < truth["mean"] + 2 * truth["sd"]
