"""The estimated total of a node that misses vehicles while it is busy with others."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import DATA
from benchmarks.survey.trials import Score
from wayside.dataset import Floats
from wayside.planning import prepare
from wayside.planning.replay import log_of
from wayside.settings import load
from wayside.shipped import shipped
from wayside.survey import SurveyOptions, survey
from wayside.survey.all_sites import survey_site
from wayside.survey.traffic import COUNTED, HOUR_S, PERIOD, VEHICLE, Traffic

_BUSY_S = (0.5, 1, 2, 4, 7)


def tube(name: str) -> pd.DataFrame:
    """A tube counter's export, as a table of vehicles."""
    rows = pd.read_csv(DATA / "counts" / name, skiprows=3, skipinitialspace=True)
    time = pd.to_datetime(rows.Date + " " + rows.Time, format="%m/%d/%Y %I:%M:%S %p")
    return pd.DataFrame(
        {"time": time, "label": rows.Class, "direction": rows.Channel, "speed_mph": rows.Speed}
    )


def lidar() -> pd.DataFrame:
    rows = pd.read_csv(DATA / "counts/grilstad_lidar.csv")
    return pd.DataFrame(
        {"time": pd.to_datetime(rows.entered), "label": rows["size"], "direction": rows.lane}
    )


def heard(passed_s: Floats, busy_s: float) -> Traffic:
    """What a counter would log that is deaf for so long after each vehicle that it counts."""
    times_s = [passed_s[0]]
    for time_s in passed_s.tolist():
        if time_s >= times_s[-1] + busy_s:
            times_s.append(time_s)
    vehicles = np.zeros(len(times_s), VEHICLE)
    vehicles["time_s"], vehicles["outcome"], vehicles["single"] = times_s, COUNTED, True
    vehicles["direction"] = -1
    hours, counts = np.unique(vehicles["time_s"] // HOUR_S, return_counts=True)
    periods = np.zeros(len(hours), PERIOD)
    periods["start_s"], periods["length_s"], periods["deaf_s"] = (
        hours * HOUR_S,
        HOUR_S,
        counts * busy_s,
    )
    return Traffic("road", (), (), vehicles, periods)


def measure(folder: Path) -> dict[str, Score]:
    real, simulated, random = Score(), Score(), np.random.default_rng(0)
    for road in (tube("dvrpc_165367.txt"), tube("dvrpc_166905.txt"), lidar()):
        for rows, busy_s in product([road, road[road.direction == road.direction[0]]], _BUSY_S):
            passed_s = (rows.time - pd.Timestamp(0)).dt.total_seconds().to_numpy()
            passed_s = np.sort(passed_s + random.random(len(rows)) * (passed_s % 1 == 0))
            site = survey_site(heard(passed_s, busy_s), SurveyOptions())
            real.add(site.estimates.total, site.vehicles, len(rows), len(rows))
    for seed, (a_day, pass_s) in enumerate(product((100, 300, 1000, 3000), (3, 5, 7)), 100):
        settings = (
            *(f"mission.days={min(4, 1000 / a_day):.2f}", "governor.enabled=false"),
            *(f"traffic.vehicles_per_day={a_day}", f"traffic.pass_s={pass_s}"),
            "traffic.false_triggers_per_day=0",
        )
        outcome = prepare(load(shipped("models") / "busy-road.toml", settings)).run(seed)
        (folder / "log.csv").write_text(log_of(outcome))
        site = survey([folder / "log.csv"]).sites[0]
        simulated.add(site.estimates.total, site.vehicles, outcome.vehicles, outcome.vehicles)
    return {"real arrivals": real, "simulated nodes": simulated}
