"""Tables of vehicles and nodes' sites, made up for a survey."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from wayside.logs.sites import SPEED_BINS, About, Periods, Site, Vehicles

START = pd.Timestamp("2024-05-06")  # a Monday
START_S = START.timestamp()


_PROFILE = [
    6,
    3,
    2,
    2,
    4,
    13,
    35,
    72,
    70,
    54,
    50,
    52,
    55,
    56,
    61,
    72,
    83,
    80,
    60,
    43,
    32,
    25,
    17,
    11,
]


def invented_road(a_day, days, seed=0):
    """Vehicles from START, with rush hours, quieter weekends, and four in ten in a convoy."""
    random = np.random.default_rng(seed)
    by_day = np.where(np.arange(days) % 7 < 5, 1, 0.7) * random.lognormal(0, 0.05, days)
    rates = np.outer(by_day, _PROFILE).ravel() / sum(_PROFILE) * a_day * 0.6
    hours = np.repeat(np.arange(24 * days), random.poisson(rates))
    sizes = random.geometric(0.6, len(hours))
    time_s = np.repeat((hours + random.random(len(hours))) * 3600, sizes)
    time_s += (np.arange(len(time_s)) - np.repeat(sizes.cumsum() - sizes, sizes)) * 2
    rows = pd.DataFrame(
        {
            "time": START + pd.to_timedelta(time_s.astype(int), unit="s"),
            "label": random.choice(["car", "van", "truck"], len(time_s), p=[0.8, 0.12, 0.08]),
            "direction": np.repeat(random.choice(["north", "south"], len(hours)), sizes),
            "speed_kmh": random.normal(50, 7, len(time_s)).round(1),
        }
    )
    return rows[time_s < days * 86400].sort_values("time", ignore_index=True)


def saved(path, rows, **how):
    rows.to_csv(path, index=False, **how)
    return path


def by_day(site):
    return {day.date: day.vehicles for day in site.days if day.vehicles}


def daily(rows):
    return rows.groupby(rows.time.dt.date).size().to_dict()


def write_table(path, time_s, start=START, **columns):
    time = start + pd.to_timedelta(np.round(time_s, 3), unit="s")
    pd.DataFrame({"time": time, **columns}).to_csv(path, index=False)
    return path


def reported(wayside, *arguments):
    """The first site of `report --json`."""
    ran = wayside("report", *arguments, "--json")
    assert ran.status == 0, ran.err
    return json.loads(ran.out)["sites"][0]


def node_site(time_s, hours, deaf_s=0, rest=(), speeds=(), label=0, result=0, models=()):
    """A node with the classes car, background and van, which logged these hours after START.

    `rest` and `speeds` map an index of those arrays to a count.
    """
    time_s, hours = np.asarray(time_s, float), np.asarray(hours, float)
    each, totals = np.zeros(len(time_s), int), np.zeros((len(hours), 3, 6), int)
    histogram = np.zeros((len(hours), 3, SPEED_BINS), int)
    for array, cells in ((totals, rest), (histogram, speeds)):
        for index, count in dict(cells).items():
            array[index] = count
    blank = np.zeros(len(hours), int)
    return Site(
        "gate",
        "e661",
        ["car", "background", "van"],
        list(models),
        Vehicles(
            *(START_S + time_s, np.isnan(time_s), each + result, each + label, each),
            speed_kmh=each + np.nan,
            free=each > 0,
            poor=each > 0,
        ),
        Periods(
            START_S + hours * 3600,
            blank + 3600,
            blank + deaf_s,
            np.isnan(hours),
            totals,
            histogram,
            rest_free_speeds=histogram * 0,
            lowest_kmh=blank,
            heard_s=np.where(blank + deaf_s < 3600, 3600, 0),
            stage=blank,
            poor=blank > 0,
            doubts=blank,
            pairs=blank - 1,
        ),
        0,
        [],
    )


def sampling_node(passed_s, days, share, random, **about):
    """The log of a node that heard `share` of each quarter faultlessly, from a random moment."""
    from_s, heard_s = random.uniform(0, 900, 96 * days), round(900 * share)
    heard = (passed_s - from_s[(passed_s // 900).astype(int)]) % 900 < heard_s
    site, each = node_site(passed_s[heard], np.arange(96 * days) / 4), np.ones(96 * days, int)
    periods = replace(
        site.periods,
        length_s=900 * each,
        heard_s=heard_s * each,
        deaf_s=(900 - heard_s) * each,
        pairs=0 * each,
    )
    return replace(site, periods=periods, about=About(**about))
