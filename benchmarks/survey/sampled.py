"""The interval of the total, when a faultless counter hears part of each quarter of real roads."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.counters import tube
from tests.support.survey_trials import Score
from tests.support.surveys import sampling_node
from wayside.survey import survey
from wayside.tables.times import DAY_S

_SHARES = (0.05, 0.25, 0.5)
_TRIALS = 100


def measure(folder: Path) -> dict[str, Score]:
    scores, random = {}, np.random.default_rng(0)
    for name, share in product(("dvrpc_165367.txt", "dvrpc_166905.txt"), _SHARES):
        passed_s = (tube(name).time - pd.Timestamp("2023-11-07")).dt.total_seconds().to_numpy()
        passed_s = np.sort(passed_s[(passed_s >= 0) & (passed_s < DAY_S)])
        score = scores[f"{len(passed_s):,} in a day, {share:.0%} heard"] = Score()
        for _ in range(_TRIALS):
            (site,) = survey([sampling_node(passed_s, 1, share, random)]).sites
            score.add(site.estimates.total, site.vehicles, len(passed_s), len(passed_s))
    return scores
