"""The simulator's arithmetic, time and memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import openpyxl

from wayside.planning import prepare
from wayside.settings import load
from wayside.shipped import shipped

BUSY_ROAD = shipped("models") / "busy-road.toml"
TARGET_S = 60
MONTH = ("mission.days=30", "traffic.vehicles_per_day=3000")
MONTHS = {
    "Always listening, three D cells": ("roadside",),
    "A trigger, two AA cells": ("analog", "battery.cell=alkaline-aa", "battery.series=2"),
}
PACKS = {"alkaline-aa": 2, "nimh-aa": 3, "li-ion-18650": 1, "lifepo4-18650": 1, "lithium-aa": 2}


def quiet_lives() -> None:
    """With no traffic, against the rated charge over a mean current."""
    print("| Pack | Arithmetic, days | Simulated, days | Error |\n|---|---|---|---|")
    quiet = ("traffic.vehicles_per_day=0", "traffic.false_triggers_per_day=0", "mission.days=200")
    for cell, series in PACKS.items():
        pack = (f"battery.cell={cell}", f"battery.series={series}", "governor.enabled=false")
        simulation = prepare(load(BUSY_ROAD, (*quiet, *pack)))
        power = simulation.installation.power
        mean_v = power.pack.stored_j() / power.pack.capacity_c - power.pack.drop_v
        amps = (power.draw.sleep_mw + power.draw.standby_mw) / 1000 / mean_v
        days = power.pack.capacity_c / (amps + power.pack.self_discharge_a) / 86_400
        alive = simulation.run().days_alive
        print(f"| {power.pack} | {days:.1f} | {alive:.1f} | {alive / days - 1:+.1%} |")


def _timed(*words: object) -> tuple[float, float, float]:
    """One command, in a process of its own: seconds, processor seconds and peak megabytes."""
    began_s = time.perf_counter()
    line = [sys.executable, "-m", "wayside", *map(str, words)]
    _, status, used = os.wait4(subprocess.Popen(line, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0, line
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - began_s, used.ru_utime + used.ru_stime, megabytes


def months() -> bool:
    """`simulate` with its page and its log. True if each was in time, and kept every quarter."""
    print("| 30 days at 3,000 a day | Seconds | Processor seconds | Peak MB | Quarters |")
    met = True
    for title, (example, *overrides) in MONTHS.items():
        with tempfile.TemporaryDirectory() as name:
            page, log, book = (Path(name) / file for file in ("a.html", "log.csv", "a.xlsx"))
            sets = [word for one in (*MONTH, *overrides) for word in ("--set", one)]
            node = shipped("models") / f"{example}.toml"
            seconds, cpu_s, megabytes = _timed(
                "simulate", node, *sets, "--report", page, "--log", log
            )
            _timed("report", log, "-o", book)
            quarters = _quarters_in(book)
        print(
            f"| {title} | {seconds:.0f} | {cpu_s:.0f} | {megabytes:.0f} | {quarters:,} |",
            flush=True,
        )
        met &= seconds <= TARGET_S and quarters >= 30 * 96
    return met


def _quarters_in(book: Path) -> int:
    """The quarters of an hour that have a count."""
    sheet = openpyxl.load_workbook(book, read_only=True)["15 minutes"]
    header, *rows = sheet.values
    return len(
        {row[header.index("Start")] for row in rows if row[header.index("Vehicles")] is not None}
    )


if __name__ == "__main__":
    if "months" not in sys.argv:
        quiet_lives()
    sys.exit(not months())
