"""Checks that each file includes only its own layer and those that CMakeLists.txt puts below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYER = re.compile(r"^add_layer\((\w+)(?:\s+USES\s+([a-z\s]+))?", re.MULTILINE)
INCLUDE = re.compile(r'#include "(pushforward/)?(\w+)/')


def reachable_layers() -> dict[str, set[str]]:
    """For each layer, itself and every layer below it."""
    reachable: dict[str, set[str]] = {}
    for name, uses in LAYER.findall((ROOT / "CMakeLists.txt").read_text()):
        reachable[name] = {name}.union(*(reachable[used] for used in uses.split()))
    return reachable


def violations(path: Path, allowed: set[str], public: bool) -> Iterator[str]:
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        include = INCLUDE.match(line)
        place = f"{path.relative_to(ROOT)}:{number}"
        if include and include[2] not in allowed:
            yield f"{place}: the layer {include[2]} is not below this one"
        elif include and public and not include[1]:
            yield f"{place}: a public header includes a private one"


def main() -> int:
    found = [
        violation
        for layer, allowed in reachable_layers().items()
        for folder, public in (("include/pushforward", True), ("src", False))
        for path in sorted((ROOT / folder / layer).rglob("*.?pp"))
        for violation in violations(path, allowed, public)
    ]
    for violation in found:
        print(violation, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
