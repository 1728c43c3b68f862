"""Pickling of what a decorator makes of a function."""

import pkgutil
import sys
from typing import Any


def by_name(decorated: object, function: Any) -> tuple[Any, ...] | None:
    """A reference to `decorated`, if it has taken over the function's name in its module.

    pickle would otherwise look for the function under that name, and refuse what it finds.
    """
    module, name = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
    if getattr(sys.modules.get(module), name, None) is not decorated:
        return None
    return pkgutil.resolve_name, (f"{module}:{name}",)
