"""Time and memory for `wayside report` on a million vehicles, each run in a process of its own."""

import json
import multiprocessing
import os
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.survey_trials import START
from wayside.cli.output import say_table
from wayside.logs.fields import COMMON, FORMAT, OWN
from wayside.tables.times import DAY_S, HOUR_S

VEHICLES = 1_000_000
_DAYS = 100
_CLASSES = np.array(["bus", "car", "truck", "van"])


def write_inputs(folder: Path) -> None:
    """The same traffic as a table and as a node's log, and totals of a million minutes."""
    random = np.random.default_rng(0)
    time_ms = np.sort(random.integers(0, _DAYS * DAY_S * 1000, VEHICLES))
    times = np.datetime_as_string(START + time_ms.astype("m8[ms]"))
    label = random.choice(4, VEHICLES, p=[0.03, 0.8, 0.05, 0.12])
    shared = {
        "label": _CLASSES[label],
        "direction": random.choice(["right", "left"], VEHICLES),
        "speed_kmh": random.normal(50, 8, VEHICLES).round().astype(int),
    }
    pd.DataFrame({"time": times, **shared}).to_csv(folder / "table.csv", index=False)

    minutes = np.datetime_as_string(START + np.arange(VEHICLES).astype("m8[m]"), "m", "UTC")
    totals = {way: random.poisson(20, VEHICLES) for way in ("north", "south")}
    pd.DataFrame({"time": minutes, **totals}).to_csv(folder / "totals.csv", index=False)

    node = {FORMAT: 1, "utc_uncertain": 0, "id": "e661", "name": "road", "model": "0badf00d"}
    node |= {"boot": 1, "run": "5eed5eed", "stage": "full"}
    number = np.arange(1, VEHICLES + 1)
    singles = pd.DataFrame(
        {"kind": "vehicle", "utc": np.char.add(times, "Z"), "result": "vehicle", **node, **shared}
        | {"uptime_s": time_ms // 1000, "ms": time_ms % 1000, "number": number, "convoy": number}
        | {"confidence": 90, "spodes": 3, "reads": 4, "listened_ms": 2000}
    )
    start_s = np.arange(_DAYS * 24) * HOUR_S
    hour = singles.uptime_s // HOUR_S
    hours = pd.DataFrame(
        {"kind": "hour", "utc": np.char.add(np.datetime_as_string(START + start_s * 1000), "Z")}
        | {**node, "uptime_s": start_s, "length_s": HOUR_S, "deaf_s": 200, "elapsed_s": start_s}
        | {"supply_mv": 3000, "spent_mj": start_s, "background": 0, "unsure": 0, "counted": 0}
    )
    for names in (
        "count_" + singles.label,
        singles.direction + "_count_" + singles.label,
        singles.direction + "_kmh_" + (singles.speed_kmh // 5 * 5).astype(str),
    ):
        hours = hours.join(singles.groupby([hour, names]).size().unstack(fill_value=0))
    columns = dict.fromkeys([FORMAT, *COMMON, *OWN, "run", *hours])
    with (folder / "log.csv").open("w", newline="") as stream:
        stream.write(",".join(columns) + "\n")
        for records in (hours, singles):
            filled = records.assign(**{name: "" for name in columns if name not in records})
            filled[list(columns)].to_csv(stream, header=False, index=False)


def measure(folder: Path) -> None:
    # Linux hands a parent's peak of memory down to its children, so the parent stays small.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(write_inputs, (folder,))
    rows = []
    for source, output in product(("table", "totals", "log"), ("html", "xlsx")):
        line = [sys.executable, "-m", "wayside", "report", folder / f"{source}.csv", "--json"]
        line += ["--timezone", "Europe/Oslo", "-o", folder / f"{source}.{output}"]
        with (folder / "said.json").open("w") as said:
            used = os.wait4(subprocess.Popen(list(map(str, line)), stdout=said).pid, 0)[2]
        (site,) = json.loads((folder / "said.json").read_text())["sites"]
        seconds, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
        rows.append(
            (source, output, f"{site['vehicles']:,}", f"{seconds:.1f}", f"{megabytes:.0f}")
        )
    say_table(("input", "output", "vehicles", "processor s", "peak MB"), rows)
