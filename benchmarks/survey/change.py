"""How often `report --change` claims a change, on synthetic traffic.

python -m benchmarks.survey.change [TRIALS]
"""

import sys
from typing import Any

import numpy as np

from tests.support.fortnights import change_of, claims, fortnight
from wayside.cli.output import say_table

_FIRST_SEED = 1000  # the tests use those below
_CASES: dict[str, dict[str, Any]] = {
    "no change": {},
    "no change, 100 a day": {"a_day": 100},
    "no change, speeds to whole km/h": {"whole": True},
    "no change, four weeks a side, like days in spells": {"days": 28, "likeness": 0.5},
    "no change, a week a side, like days in spells": {"likeness": 0.5},
    "3 km/h slower": {"drop_kmh": 3},
    "3 km/h slower, speeds to whole km/h": {"drop_kmh": 3, "whole": True},
    "3 km/h slower, days differ by 1.5 km/h": {"drop_kmh": 3, "spread_kmh": 1.5},
    "15% less traffic": {"growth": 0.85},
}


def _trial(seed: int, whole: bool = False, **road: float) -> list[bool]:
    table = fortnight(seed, **road)
    return claims(change_of(table.assign(speed_kmh=table.speed_kmh.round(0 if whole else 1))))


def measure(trials: int) -> None:
    rows = []
    for name, road in _CASES.items():
        found = np.array([_trial(_FIRST_SEED + seed, **road) for seed in range(trials)])
        rows.append((name, *(f"{n:.1%}" for n in (*found.mean(axis=0), found.any(axis=1).mean()))))
    say_table((f"{trials} trials", "speed", "traffic", "heavy share", "any"), rows)


if __name__ == "__main__":
    measure(int(sys.argv[1]) if sys.argv[1:] else 200)
