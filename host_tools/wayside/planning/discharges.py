"""Measured discharges, which give a simulated cell the shape of a real one."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from wayside.dataset import Floats
from wayside.errors import WaysideError
from wayside.tables import Table, read_table
from wayside_sim.world.battery import Cell, Pack

_POINTS = 41


def measured_cells(path: Path, like: Cell) -> dict[str, Cell]:
    """`like`, with each of the file's curves for its chemistry. Its capacity stays its own."""
    table = read_table(path)
    drawn_mah, loaded_v = (_measured(table, name) for name in ("drawn_mah", "loaded_v"))
    load_ma = _measured(table, "load_ma") if table.find("load_ma") else np.zeros(len(table))
    names, kinds = _words(table, "cell"), _words(table, "chemistry")
    wanted = np.array([kind.lower() in like.title.lower() for kind in kinds])
    cells = {}
    for name in dict.fromkeys(names[wanted].tolist()):
        rows = np.flatnonzero(wanted & (names == name))
        rows = rows[np.argsort(drawn_mah[rows], kind="stable")]
        volts = _open_v(like, drawn_mah[rows], loaded_v[rows], load_ma[rows] / 1000)
        if volts is None:
            raise WaysideError(
                f"{path}, line {table.lines[rows[0]]}: this discharge must fall to "
                f"{like.volts[-1]:g} V, from near one {like.title} cell's {like.volts[0]:g} V. "
                "Give a whole discharge of one cell, in volts."
            )
        cells[name] = replace(like, volts=volts)
    if not cells:
        raise WaysideError(f"{path}: no row's chemistry is that of {like.title}. Add some.")
    return cells


def _open_v(like: Cell, drawn_mah: Floats, loaded_v: Floats, load_a: Floats) -> list[float] | None:
    """Add back what the test's load lost in the cell, and end where `like` counts as empty."""
    falling_v = np.minimum.accumulate(loaded_v)
    end_v = like.volts[-1] - load_a[-1] * like.spent_ohm
    end_mah = np.interp(-end_v, -falling_v, drawn_mah)
    if not (falling_v[-1] <= like.volts[-1] < loaded_v[0] < 1.2 * like.volts[0] and end_mah > 0):
        return None
    charges = np.linspace(1, 0, _POINTS)
    volts, amps = (np.interp((1 - charges) * end_mah, drawn_mah, y) for y in (falling_v, load_a))
    volts += amps * [Pack(like).resistance_ohm(charge) for charge in charges]
    return np.minimum.accumulate(volts).tolist()


def _measured(table: Table, name: str) -> Floats:
    column = table.column(name)
    values = table.numbers(column)
    if np.isnan(values).any():
        place = table.place(column, int(np.isnan(values).argmax()))
        raise WaysideError(f"{place}: the value is missing. Fill it in, or remove the line.")
    return values


def _words(table: Table, name: str) -> np.ndarray:
    column = table.find(name)
    texts, codes = column.coded() if column else ((), np.full(len(table), -1))
    return np.array([*texts, ""])[codes]
