"""Writes a Python and a C++ function for each distribution in the library's catalogue.

Run it after adding a distribution: PYTHONPATH=python python scripts/write_families.py
"""

import subprocess
from pathlib import Path

from pushforward import _core

ROOT = Path(__file__).parent.parent
PYTHON_FILE = ROOT / "python/pushforward/distributions.py"
CPP_FILE = ROOT / "include/pushforward/algebra/families.hpp"
NOTICE = "Written by scripts/write_families.py."

PYTHON_HEAD = f'''"""The built-in distributions, with Stan's names and order of parameters.

Their arguments broadcast as NumPy's do. {NOTICE}
"""

from ._measure import Measure
from ._sources import distribution
from ._tensor import TensorLike
'''

CPP_HEAD = f"""#pragma once

#include "pushforward/algebra/measure.hpp"

/// The built-in distributions, with Stan's names and order of parameters.
/// {NOTICE}
namespace pushforward {{

"""


def identifiers(form: list[str]) -> list[str]:
    return [name.lower().replace(" ", "_") for name in form]


def python_function(family: str, forms: list[list[str]]) -> str:
    if len(forms) > 1:
        parameters, arguments = "*arguments: TensorLike", ["*arguments"]
    else:
        arguments = identifiers(forms[0])
        parameters = ", ".join(f"{name}: TensorLike" for name in arguments)
    usage = " or ".join(f"{family}({', '.join(form)})" for form in forms)
    remark = " Its values count from 1." if family.startswith(("categorical", "ordered")) else ""
    return (
        f"def {family}({parameters}) -> Measure:\n"
        f'    """{usage}.{remark}"""\n'
        f"    return distribution({', '.join([family, *arguments])})\n"
    )


def cpp_function(family: str, form: list[str]) -> str:
    names = identifiers(form)
    parameters = ", ".join(f"const Tensor& {name}" for name in names)
    body = f'return distribution("{family}", {{{", ".join(names)}}});'
    return f"inline Measure {family}({parameters}) {{ {body} }}\n"


def main() -> None:
    families = _core.family_forms()
    functions = [python_function(family, forms) for family, forms in families.items()]
    PYTHON_FILE.write_text("\n".join([PYTHON_HEAD, f"__all__ = {list(families)}", *functions]))
    functions = [cpp_function(family, form) for family, forms in families.items() for form in forms]
    CPP_FILE.write_text(CPP_HEAD + "".join(functions) + "\n}  // namespace pushforward\n")
    subprocess.run(["ruff", "format", "--quiet", PYTHON_FILE], check=True)
    subprocess.run(["clang-format", "-i", CPP_FILE], check=True)


if __name__ == "__main__":
    main()
