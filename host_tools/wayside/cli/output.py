"""Results to standard output; notes and progress to standard error. Users' text stays text."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from wayside.text import printable

_QUIET_S = 10  # between progress lines when standard error is not a terminal


def _safe(text: str) -> str:
    return "\n".join(printable(line) for line in text.split("\n"))


def say(text: str = "") -> None:
    print(_safe(text))


def note(text: str) -> None:
    print(_safe(text), file=sys.stderr)


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str = "") -> None:
    """Aligned columns. `align` has `<` or `>` for each; by default all but the first are `>`."""
    from rich.cells import cell_len

    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    sides = (align or "<").ljust(len(header), ">")
    for line in lines:
        cells = []
        for cell, width, side in zip(line, widths, sides, strict=True):
            gap = " " * (width - cell_len(cell))
            cells.append(cell + gap if side == "<" else gap + cell)
        print("  ".join(cells).rstrip())


@contextmanager
def progress(what: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `report(done, total)`: a bar on a terminal, an occasional line otherwise."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(printable(what)), total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return

    last_s = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last_s
        if time.monotonic() - last_s >= _QUIET_S:
            last_s = time.monotonic()
            note(f"{what}: {done} of {total}")

    yield report
