"""Synthetic traffic on either side of a change, with days that differ as real ones do."""

from datetime import date

import numpy as np
import pandas as pd

from tests.support.surveys import START, START_S
from wayside.survey import SurveyOptions
from wayside.survey.all_sites import survey_site
from wayside.survey.traffic import PERIOD, Traffic, single_vehicles

CHANGE = "2024-05-13"
_BY_WEEKDAY = np.array([1.02, 1.06, 1.08, 1.09, 1.14, 0.88, 0.73])
_HOURS = np.arange(24) + 0.5


def _hump(hour, width):
    return np.exp(-(((_HOURS - hour) / width) ** 2) / 2)


def _profile(weekend, inbound):
    morning, evening = (1.0, 0.55) if inbound else (0.45, 1.0)
    peaks = 0 if weekend else morning * _hump(8, 1) + evening * _hump(17, 1.4)
    shares = 0.03 + 0.6 * _hump(13.5, 4.2) + peaks
    return shares / shares.sum()


def fortnight(seed, a_day=1000, drop_kmh=0, growth=1, days=7, spread_kmh=1, likeness=0):
    """A table of vehicles, with so many `days` on each side of CHANGE.

    A day's traffic varies by 6%, its heavy share by a tenth, and its speeds by `spread_kmh`.
    `likeness` is how much of that it keeps from the day before.
    """
    random, tables = np.random.default_rng(seed), []
    luck = random.normal(size=3)
    for day in range(7 - days, 7 + days):
        luck = likeness * luck + np.sqrt(1 - likeness**2) * random.normal(size=3)
        weekend, after = day % 7 >= 5, day >= 7
        expected = a_day * _BY_WEEKDAY[day % 7] * (1 + 0.06 * luck[0]) * growth**after
        for direction in ("right", "left"):
            hourly = random.poisson(expected / 2 * _profile(weekend, direction == "right"))
            hour = np.repeat(np.arange(24), hourly)
            heavy = random.random(len(hour)) < (0.03 if weekend else 0.08) * (1 + 0.1 * luck[1])
            usual = 51 - 6 * _hump(13, 5)[hour] + 2 * (direction == "left") + 1.5 * weekend
            kmh = random.normal(usual + spread_kmh * luck[2] - drop_kmh * after - 3 * heavy, 7.5)
            columns = {
                "time": ((day * 24 + hour + random.random(len(hour))) * 3600).round(1),
                "label": np.where(heavy, "heavy", "light"),
                "direction": direction,
                "speed_kmh": kmh.clip(5).round(1),
            }
            tables.append(pd.DataFrame(columns))
    table = pd.concat(tables).sort_values("time", ignore_index=True)
    return table.assign(time=START + pd.to_timedelta(table.time, unit="s").dt.round("ms"))


def as_traffic(table):
    """The table as a survey holds it, which spares writing and reading it."""
    vehicles = single_vehicles(len(table))
    vehicles["time_s"] = START_S + (table.time - START).dt.total_seconds()
    vehicles["outcome"], vehicles["direction"] = table.label == "light", table.direction == "left"
    vehicles["speed_kmh"] = table.speed_kmh
    periods = np.zeros(1, PERIOD)
    periods["start_s"], periods["length_s"] = vehicles["time_s"][0], np.ptp(vehicles["time_s"]) + 1
    return Traffic("road", ("heavy", "light"), ("right", "left"), vehicles, periods)


def change_of(table):
    options = SurveyOptions(change=date.fromisoformat(CHANGE))
    return survey_site(as_traffic(table), options).change


def claims(change):
    """Whether it says of the speed, the traffic and the heavy share that they changed."""
    return [one.beyond_chance for one in (change.p85_kmh, change.adt, change.heavy_share)]
