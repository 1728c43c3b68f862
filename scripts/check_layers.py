"""Checks that each file includes only its own layer and those that CMakeLists.txt puts below it,
and that no two types share a name: the linker would mix up their inline functions in silence."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYER = re.compile(r"^add_layer\((\w+)(?:\s+USES\s+([a-z\s]+))?", re.MULTILINE)
INCLUDE = re.compile(r'#include "(pushforward/)?(\w+)/')
NAMESPACE = re.compile(r"namespace ?([\w:]*) \{")
TYPE = re.compile(r"(?:struct|class|enum class|enum) (\w+)(?: final)? [{:]")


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


def linked_types(path: Path) -> Iterator[str]:
    """The full names of the types that a file defines outside anonymous namespaces."""
    namespaces: list[str] = []
    for line in path.read_text().splitlines():
        if opened := NAMESPACE.fullmatch(line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (defined := TYPE.match(line)) and all(namespaces):
            yield "::".join([*namespaces, defined[1]])


def name_clashes() -> Iterator[str]:
    homes: dict[str, Path] = {}
    for path in sorted([*ROOT.glob("include/**/*.hpp"), *ROOT.glob("src/**/*.?pp")]):
        for name in linked_types(path):
            if homes.setdefault(name, path) != path:
                yield f"{path.relative_to(ROOT)}: {name} is also in {homes[name].relative_to(ROOT)}"


def main() -> int:
    found = [
        violation
        for layer, allowed in reachable_layers().items()
        for folder, public in (("include/pushforward", True), ("src", False))
        for path in sorted((ROOT / folder / layer).rglob("*.?pp"))
        for violation in violations(path, allowed, public)
    ]
    found += name_clashes()
    for violation in found:
        print(violation, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
