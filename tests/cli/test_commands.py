import json

import numpy as np
import pandas as pd
import pytest

GROUPS = """
data site, body_mass
param alpha[3]
body_mass ~ normal(alpha[site], 1)
"""
TABLE = "site,body_mass\nnorth,1.5\neast,-2\nnorth,2.5\nwest,7\n"
LINE = """
data x, y
b ~ normal(0, 1)
y ~ normal(b * x, 1)
"""


def assert_moments(row, mean, sd):
    assert row["mean"] == pytest.approx(mean, abs=4.5 * row["mcse_mean"])
    assert row["sd"] == pytest.approx(sd, abs=4.5 * row["mcse_sd"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "simulate"),
        (["smaple"], "did you mean 'sample'"),
        (["sample"], "MODEL is required"),
        (["sample", "m.pf", "--sead", "1"], "did you mean '--seed'"),
        (["sample", "m.pf", "--seed", "-1"], "--seed: '-1' is not a whole number"),
        (["sample", "m.pf", "--ess", "nan"], "--ess: 'nan' is not a positive number"),
        (["sample", "m.pf", "--method", "nut"], "did you mean 'nuts'"),
        (["sample", "absent.pf"], "cannot read absent.pf"),
        (["summary", "."], "no CSV files"),
    ],
)
def test_bad_usage_has_status_2_and_says_why(cli, arguments, message):
    done = cli(*arguments, status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_help_and_version(cli):
    assert "--ess" in cli("sample", "--help").stdout
    assert cli("--version").stdout.startswith("pushforward ")


def test_the_environment_limits_the_instruction_set(cli, monkeypatch):
    monkeypatch.setenv("PUSHFORWARD_SIMD", "portable")
    assert "avx" not in cli("--version").stdout


def test_check_shows_roles_and_a_graph(cli):
    variables = {v["name"]: v for v in cli.json("check", *cli.eight_schools)["variables"]}
    assert (variables["theta"]["role"], variables["theta"]["shape"]) == ("latent", [8])
    assert variables["y"]["role"] == "observed"
    assert cli("check", *cli.eight_schools, "--graph").stdout.startswith("digraph")


def test_a_table_gives_the_exact_posterior_under_its_labels(cli):
    rows = cli.rows("sample", cli.write("m.pf", GROUPS), cli.write("t.csv", TABLE))
    for site, mean, sd in [("east", -2, 1), ("north", 2, 0.5**0.5), ("west", 7, 1)]:
        assert_moments(rows[f"alpha[{site}]"], mean, sd)


def test_a_spreadsheets_table_gives_the_same_draws(cli):
    messy = "\ufeffWeights;;\r\n;;\r\n; Site;Body Mass \r\n0;north;1,5\r\n1;east;-2\r\n\r\n"
    messy += '2;"north";2,5\r\n3;west;7\r\n;;\r\n'
    model = cli.write("m.pf", GROUPS)
    clean = cli.rows("sample", model, cli.write("clean.csv", TABLE))
    assert cli.rows("sample", model, cli.write("messy.csv", messy)) == clean


def test_a_bad_cell_is_named(cli):
    table = cli.write("t.csv", TABLE.replace("2.5", "#REF!"))
    done = cli("sample", cli.write("m.pf", GROUPS), table, status=2)
    assert "t.csv, line 4, column 2 ('body_mass'): '#REF!' is a spreadsheet error" in done.stderr


def test_threads_never_change_a_result_and_seeds_do(cli):
    def summary(seed, threads):
        return cli.rows("sample", *cli.eight_schools, "--seed", seed, "--threads", threads)

    assert summary(1, 1) == summary(1, 2) != summary(2, 2)


def test_a_short_run_is_not_trusted_now_or_later(cli):
    done = cli("sample", *cli.eight_schools, "--draws", 5, "--output", "run", status=3)
    assert "CANNOT BE TRUSTED" in done.stdout
    assert "warning: " in done.stderr
    assert not cli.json("summary", "run", status=3)["trusted"]
    assert not cli.json("predict", "run", status=3)["trusted"]


def test_a_simulation_feeds_back_as_data(cli):
    model = cli.write("m.pf", LINE)
    inputs = cli.write("x.csv", "x\n" + "3\n" * 50)
    cli("simulate", model, inputs, "--seed", 4, "--output", "fake.json")
    y = np.array(json.loads((cli.folder / "fake.json").read_text())["y"])
    assert_moments(cli.rows("sample", model, "fake.json")["b"], 3 * y.sum() / 451, 451**-0.5)


def test_prediction_on_new_inputs_matches_the_closed_form(cli):
    cli("sample", cli.write("m.pf", LINE), cli.write("d.csv", "x,y\n1,3\n1,3\n"), "--output", "run")
    (cli.folder / "m.pf").unlink()
    (cli.folder / "d.csv").unlink()
    rows = cli.rows("predict", "run", cli.write("new.csv", "x\n0\n3\n6\n"), "--output", "y.csv")
    for i, x in enumerate([0, 3, 6], start=1):
        assert_moments(rows[f"y[{i}]"], 2 * x, (1 + x * x / 3) ** 0.5)
    assert pd.read_csv(cli.folder / "y.csv")["y[2]"].mean() == pytest.approx(rows["y[2]"]["mean"])


def test_prediction_keeps_the_codes_of_the_fit(cli):
    cli("sample", cli.write("m.pf", GROUPS), cli.write("t.csv", TABLE), "--output", "run")
    rows = cli.rows("predict", "run", cli.write("new.csv", "site\nwest\n"))
    assert_moments(rows["body_mass[1]"], 7, 2**0.5)


def test_prediction_refuses_a_run_that_dropped_a_latent(cli):
    cli("sample", *cli.eight_schools, "--keep", "mu,tau", "--output", "run")
    assert "no draws of 'theta'" in cli("predict", "run", status=2).stderr
    assert "theta[1]" in cli.rows("predict", "run", "--fresh", "theta")
