"""Real counters' vehicles, and what a node that is often busy would log of them."""

import numpy as np
import pandas as pd

from tests.support import SHARED_DATA
from wayside.dataset import Floats
from wayside.survey.traffic import PERIOD, Traffic, single_vehicles
from wayside.tables.times import HOUR_S


def tube(name: str) -> pd.DataFrame:
    """A tube counter's export, as a table of vehicles."""
    rows = pd.read_csv(SHARED_DATA / "counts" / name, skiprows=3, skipinitialspace=True)
    time = pd.to_datetime(rows.Date + " " + rows.Time, format="%m/%d/%Y %I:%M:%S %p")
    return pd.DataFrame(
        {"time": time, "label": rows.Class, "direction": rows.Channel, "speed_mph": rows.Speed}
    )


def lidar() -> pd.DataFrame:
    rows = pd.read_csv(SHARED_DATA / "counts/grilstad_lidar.csv")
    return pd.DataFrame(
        {"time": pd.to_datetime(rows.entered), "label": rows["size"], "direction": rows.lane}
    )


def heard(passed_s: Floats, busy_s: float) -> Traffic:
    """What a counter would log that is deaf for so long after each vehicle that it counts."""
    times_s = [passed_s[0]]
    for time_s in passed_s.tolist():
        if time_s >= times_s[-1] + busy_s:
            times_s.append(time_s)
    vehicles = single_vehicles(len(times_s))
    vehicles["time_s"] = times_s
    hours, counts = np.unique(vehicles["time_s"] // HOUR_S, return_counts=True)
    periods = np.zeros(len(hours), PERIOD)
    periods["start_s"], periods["length_s"], periods["deaf_s"] = (
        hours * HOUR_S,
        HOUR_S,
        counts * busy_s,
    )
    return Traffic("road", (), (), vehicles, periods)
