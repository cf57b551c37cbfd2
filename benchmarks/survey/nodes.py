"""The interval of the total, from the logs of simulated nodes whose packs are too small."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from tests.support.survey_trials import Score
from wayside.planning import prepare
from wayside.planning.replay import log_of
from wayside.settings import load
from wayside.shipped import shipped
from wayside.survey import survey
from wayside_sim.mission import Outcome

_DAYS = 2
_SEEDS = 2
_FULL_MAH = 450 * _DAYS  # about what listening all the time takes from three cells
_NODES = (("sampling", 0.05), ("sampling", 0.25), ("roadside", 1), ("analog", 0.3))


def missions() -> Iterator[tuple[int, str, Outcome]]:
    """Latched and always listening, plain and always listening, and woken by a trigger."""
    for a_day, (node, pack) in product((300, 3000, 10_000), _NODES):
        settings = (
            *(f"mission.days={_DAYS}", f"traffic.vehicles_per_day={a_day}"),
            *(f"battery.capacity_mah={pack * _FULL_MAH:.0f}", "battery.gauge=false"),
        )
        simulation = prepare(load(shipped("models") / f"{node}.toml", settings))
        for seed in range(_SEEDS):
            yield a_day, f"{node} {pack:.0%}", simulation.run(1000 + seed + round(100 * pack))


def measure(folder: Path) -> dict[str, Score]:
    scores: dict[str, Score] = {}
    for a_day, _, outcome in missions():
        (folder / "log.csv").write_text(log_of(outcome))
        (site,) = survey([folder / "log.csv"]).sites
        score = scores.setdefault(f"{a_day:,} a day", Score())
        score.add(site.estimates.total, site.vehicles, outcome.vehicles, outcome.vehicles)
    return scores
