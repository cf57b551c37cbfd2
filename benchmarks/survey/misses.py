"""The estimated total of a node that misses vehicles while it is busy with others."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.counters import heard, lidar, tube
from tests.support.survey_trials import Score
from wayside.planning import prepare
from wayside.planning.replay import log_of
from wayside.settings import load
from wayside.shipped import shipped
from wayside.survey import SurveyOptions, survey
from wayside.survey.all_sites import survey_site

_BUSY_S = (0.5, 1, 2, 4, 7)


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
