"""Runs the code in docs/python.md, and builds that in docs/cpp.md against the installed library."""

import re
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]


def code_blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def test_the_python_tutorial(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec("".join(code_blocks("python.md", "python")), names)
    assert np.corrcoef(names["smoothed"], names["y"])[0, 1] > 0.8


def test_the_cpp_tutorial_as_a_separate_project(tmp_path, schools_fit):
    program, *continuations = code_blocks("cpp.md", "cpp")
    (tmp_path / "main.cpp").write_text(program.removesuffix("}\n") + "".join(continuations) + "}\n")
    (tmp_path / "CMakeLists.txt").write_text(*code_blocks("cpp.md", "cmake"))
    for arguments in (
        ["--install", ROOT / "build", "--prefix", "prefix"],
        ["-S.", "-Bbuild", "-GNinja", f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}"],
        ["--build", "build"],
    ):
        subprocess.run(["cmake", *arguments], cwd=tmp_path, check=True)
    output = subprocess.check_output(tmp_path / "build/tutorial", cwd=ROOT, text=True)
    printed = {name: list(map(float, rest)) for name, *rest in map(str.split, output.splitlines())}

    assert printed["text"] == printed["code"] == [schools_fit["tau"].flat[100]]
    # Eight schools' mu has the mean 4.40, by quadrature.
    for name, exact in {"mu": 0.5, "last": 1, "walked": 4.40}.items():
        mean, error = printed[name]
        assert abs(mean - exact) < 4.5 * error, name
