import pytest


@pytest.fixture
def counts(cli):
    model = cli.write("m.pf", "data k; r ~ gamma(2, 1); k ~ poisson(r)")
    return model, cli.write("d.json", '{"k": [3, 5]}')


def test_it_says_which_objective_it_used(cli, counts):
    assert "Objective (map)" in cli("optimize", *counts).stdout
    result = cli.json("optimize", *counts, "--objective", "mle")
    assert (result["objective"], result["outcome"], result["trusted"]) == ("mle", "converged", True)
    assert result["estimates"]["r"] == pytest.approx(4)
    assert result["summary"][0]["se"] == pytest.approx(2**0.5)


def test_a_funnel_and_a_boundary_are_not_trusted(cli):
    assert "without bound along tau" in cli("optimize", *cli.eight_schools, status=3).stderr
    rows = cli.rows("optimize", *cli.eight_schools, "--objective", "mle", status=3)
    assert rows["tau"]["se"] is None


def test_laplace_draws_are_a_run(cli, counts):
    cli("optimize", *counts, "--draws", 10, status=2)
    cli("optimize", *counts, "--output", "run", "--draws", 4000, "--seed", 1)
    assert cli.rows("summary", "run")["r"]["q50"] == pytest.approx(3, abs=0.08)
    assert "k[2]" in cli("predict", "run").stdout


def test_threads_change_nothing(cli, counts):
    one, two = (cli("optimize", *counts, "--json", "--seed", 1, "--threads", n) for n in (1, 2))
    assert one.stdout == two.stdout
