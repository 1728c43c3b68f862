"""These tests know the program only through its arguments, its output and its files."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("PUSHFORWARD_PROGRAM", ROOT / "build" / "pushforward")).resolve()


class Cli:
    """Runs the program in a scratch folder."""

    program = PROGRAM
    eight_schools = (ROOT / "examples/eight_schools.pf", ROOT / "examples/eight_schools.json")

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, status=0):
        command = [PROGRAM, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status).stdout)

    def rows(self, *arguments, status=0):
        return {row["name"]: row for row in self.json(*arguments, status=status)["summary"]}

    def write(self, name, text):
        (self.folder / name).write_bytes(text.encode())
        return name


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)
