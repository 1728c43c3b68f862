import json

import pytest

WAITS = "data N, y\nparam rate > 0\ny ~ exponential(rate + zeros(N))\n"
NORMAL = "data N, y\nparam a, s > 0\ny ~ normal(a + zeros(N), s)\n"


@pytest.fixture
def waits(cli):
    model = cli.write("waits.pf", WAITS)
    made = json.loads(cli("simulate", model, "--set", "N=2000", "--set", "rate=4").stdout)
    cli.write("waits.json", json.dumps({"N": 2000, "y": made["y"]}))
    return made["y"]


def test_the_estimate_is_near_the_mle_and_can_be_simulated(cli, waits):
    result = cli.json("calibrate", "waits.pf", "waits.json", "--output", "fit.json")
    error = 4 / 2000**0.5
    assert result["estimates"]["rate"] == pytest.approx(2000 / sum(waits), abs=error)
    assert result["summary"][0]["se"] == pytest.approx(error, rel=0.25)
    assert len(json.loads(cli("simulate", "waits.pf", "fit.json", "--set", "N=5").stdout)["y"]) == 5


def test_a_wrong_model_is_not_trusted(cli, waits):
    done = cli("calibrate", cli.write("normal.pf", NORMAL), "waits.json", status=3)
    assert "Classifier accuracy" in done.stdout
    assert "A classifier tells generated from measured data" in done.stderr
