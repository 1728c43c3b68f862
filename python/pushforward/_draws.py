"""Draws of named variables, as NumPy arrays."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core


class Draws(Mapping[str, NDArray[Any]]):
    """An array for each variable: `(draw, ...)` from a simulation, else `(chain, draw, ...)`.

    Real variables are views of the library's own memory. Integer ones have dtype int64.

    Attributes:
        seed: What to pass as `seed` to get these draws again, if they were simulated.
        notes: What the user should know about how they were made.
    """

    def __init__(
        self,
        core: _core.Draws,
        *,
        chains: bool = True,
        seed: int | None = None,
        notes: tuple[str, ...] = (),
    ) -> None:
        self._core = core
        self._chains = chains
        self.seed = seed
        self.notes = notes
        self._arrays: dict[str, NDArray[Any]] = {}
        self._layout: dict[str, tuple[int, tuple[int, ...], bool]] = {}
        first = 0
        for name, shape, integer, _, _ in core.variables():
            self._layout[name] = (first, tuple(shape), integer)
            first += math.prod(shape)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._layout:
            raise KeyError(f"no variable is named {name!r}; there are {', '.join(self._layout)}")
        if name not in self._arrays:
            first, shape, integer = self._layout[name]
            columns = self._core.columns()[first : first + math.prod(shape)]
            values = np.moveaxis(columns, 0, -1).reshape(columns.shape[1:] + shape)
            values = values if self._chains else values[0]
            self._arrays[name] = _as_integers(values) if integer else values
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._layout)

    def __len__(self) -> int:
        return len(self._layout)

    def __contains__(self, name: object) -> bool:
        return name in self._layout

    def __repr__(self) -> str:
        _, chains, length = self._core.columns().shape
        size = f"{chains} chains of {length}" if self._chains else str(length)
        names = (name + str(list(shape) or "") for name, (_, shape, _) in self._layout.items())
        return f"<Draws: {size} of {', '.join(names)}>"

    def __getstate__(self) -> dict[str, Any]:
        core = (self._core.variables(), self._core.columns())
        return vars(self) | {"_core": core, "_arrays": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _core=_core.Draws(*state["_core"]))


def _as_integers(values: NDArray[np.float64]) -> NDArray[Any]:
    """Floats stay floats if one of them is NaN, or too large for int64."""
    try:
        with np.errstate(invalid="raise"):
            return values.astype(np.int64)
    except FloatingPointError:
        return values
