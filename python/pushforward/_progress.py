"""One line of progress, in a terminal or a notebook."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import TypeAlias

#: Takes the stage, the fraction of it that is done, and a detail such as "ESS 812 of 2000".
Report: TypeAlias = Callable[[str, float, str], object]

#: The line first appears, and is then redrawn, after this many seconds. Quick runs stay silent.
_INTERVAL = 0.25


class _Line:
    def __init__(self) -> None:
        self._width = 0
        self._due = time.monotonic() + _INTERVAL

    def __call__(self, stage: str, fraction: float, detail: str) -> None:
        if time.monotonic() >= self._due:
            self._show(f"{stage} {fraction:4.0%}  {detail}")
            self._due = time.monotonic() + _INTERVAL

    def erase(self) -> None:
        if self._width:
            self._show("")

    def _show(self, text: str) -> None:
        print(f"\r{text:{self._width}}", end="" if text else "\r", file=sys.stderr, flush=True)
        self._width = len(text)


@contextlib.contextmanager
def reporting(progress: bool | Report | None) -> Iterator[Report | None]:
    """What a job reports to. With None, it is the line if someone is there to watch."""
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if callable(progress) or not progress:
        yield progress or None
        return
    line = _Line()
    try:
        yield line
    finally:
        line.erase()
