import json
from pathlib import Path

import pytest

import pushforward as pf

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def schools():
    return pf.Model.load(EXAMPLES / "eight_schools.pf")


@pytest.fixture(scope="session")
def schools_path():
    return EXAMPLES / "eight_schools.json"


@pytest.fixture(scope="session")
def schools_data(schools_path):
    return json.loads(schools_path.read_text())


@pytest.fixture(scope="session")
def schools_fit(schools, schools_data):
    return pf.sample(schools, schools_data, seed=1)
