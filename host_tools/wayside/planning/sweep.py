"""Many deployments side by side: every combination of some settings, over several seeds."""

import importlib
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from scipy import stats

from wayside.errors import WaysideError
from wayside.planning.efforts import vehicle_j
from wayside.planning.precision import mission_day_error
from wayside.planning.simulation import Progress, prepare
from wayside.settings import load
from wayside_sim.mission import Outcome, Scenario, run

MAX_RUNS = 100_000
Axis = Mapping[str, Sequence[str]]
"""One thing to vary: for each choice's title, the overrides that make it."""


class Interval(NamedTuple):
    """A mean, and the 95% confidence interval of it. One seed gives no interval."""

    mean: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Variant:
    title: str
    overrides: tuple[str, ...]
    cautions: tuple[str, ...]
    outcomes: list[Outcome]
    """One for each seed. The same seed brings every variant the same traffic."""
    listens: bool = False

    def intervals(self) -> dict[str, Interval]:
        outcomes = self.outcomes
        survivors = sum(outcome.survived for outcome in outcomes)
        wilson = stats.binomtest(survivors, len(outcomes)).proportion_ci(method="wilson")
        return {
            "survived": Interval(survivors / len(outcomes), float(wilson.low), float(wilson.high)),
            "days_alive": interval([outcome.days_alive for outcome in outcomes]),
            "heard_share": interval([outcome.heard_share for outcome in outcomes]),
            "day_error": interval([mission_day_error(outcome) or 0 for outcome in outcomes]),
            "classified": interval([outcome.classified for outcome in outcomes]),
            "correct": interval([outcome.correct for outcome in outcomes]),
            "accuracy": interval([o.correct / max(1, o.classified) for o in outcomes]),
            "vehicle_j": interval([vehicle_j(outcome) for outcome in outcomes]),
        }

    def gain_over(self, other: "Variant") -> Interval:
        """How many more vehicles it gets right, seed by seed. Shared traffic cancels out."""
        pairs = zip(self.outcomes, other.outcomes, strict=True)
        return interval([mine.correct - theirs.correct for mine, theirs in pairs])


def interval(values: Sequence[float]) -> Interval:
    mean = float(np.mean(values))
    if len(values) < 2:
        return Interval(mean, None, None)
    half = float(stats.t.ppf(0.975, len(values) - 1) * np.std(values, ddof=1))
    half /= math.sqrt(len(values))
    return Interval(mean, mean - half, mean + half)


def axis(text: str) -> Axis:
    """From `key=one,two`. A comma inside square brackets belongs to its value."""
    key, _, listed = text.partition("=")
    values = [value.strip() for value in re.findall(r"(?:\[[^\]]*\]|[^,])+", listed)]
    if not (key.strip() and values and all(values)):
        raise WaysideError(f"--vary {text}: write it as in convoy.scheduler=mmif,hybrid.")
    return {f"{key.strip().rpartition('.')[2]}={value}": [f"{key}={value}"] for value in values}


def battery_axis(text: str) -> Axis:
    """From `alkaline-aa:2,li-ion-18650:1x2`: a cell, how many in series, and in parallel."""
    choices = {}
    for pack in text.split(","):
        found = re.fullmatch(r"([^:]+):(\d+)(?:x(\d+))?", pack.strip())
        if not found:
            raise WaysideError(
                f"--batteries {text}: write each as CELL:SERIES or CELL:SERIESxPARALLEL, as in "
                "alkaline-aa:2,li-ion-18650:1x2."
            )
        keys = zip(("cell", "series", "parallel"), found.groups("1"), strict=True)
        choices[found[0]] = [f"battery.{key}={value}" for key, value in keys]
    return choices


def _brief_run(scenario: Scenario) -> Outcome:
    return replace(run(scenario), timeline=[], files={})


def sweep(
    node_toml: str | Path,
    axes: Sequence[Axis] = (),
    seeds: Sequence[int] = range(5),
    overrides: Iterable[str] = (),
    jobs: int | None = None,
    progress: Progress | None = None,
) -> list[Variant]:
    """Run every combination of `axes` with every seed.

    Runs go through joblib and need no files, so under `joblib.parallel_config(backend="dask")`
    they go to a cluster.
    """
    total = math.prod(map(len, axes)) * len(seeds)
    if not 0 < total <= MAX_RUNS:
        raise WaysideError(f"A sweep takes 1 to {MAX_RUNS:,} runs, not {total:,}. Vary less.")
    overrides = tuple(overrides)
    variants, simulations = [], []
    for choices in itertools.product(*(one.items() for one in axes)):
        own = tuple(override for _, some in choices for override in some)
        simulations.append(prepare(load(node_toml, overrides + own)))
        title = ", ".join(title for title, _ in choices) or "as written"
        variants.append(
            Variant(title, own, tuple(simulations[-1].cautions), [], simulations[-1].listens)
        )
    tasks = (
        joblib.delayed(_brief_run)(simulation.scenario(seed))
        for simulation in simulations
        for seed in seeds
    )
    for done, outcome in enumerate(joblib.Parallel(jobs, return_as="generator")(tasks)):
        variants[done // len(seeds)].outcomes.append(outcome)
        if progress:
            progress(done + 1, total)
    return variants


@contextmanager
def on_dask(address: str) -> Iterator[None]:
    """Within this, sweeps run on an existing cluster, whose workers must have Wayside too."""
    try:
        distributed = importlib.import_module("distributed")
    except ImportError:
        raise WaysideError("--dask needs Dask. Install it with: pip install distributed") from None
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise WaysideError(f"--dask {address}: {error}. Check the scheduler's address.") from None
    with client, joblib.parallel_config(backend="dask"):
        yield


def summary(variants: Sequence[Variant]) -> dict[str, Any]:
    """What `wayside sweep --json` prints."""
    return {
        "version": 1,
        "variants": [
            {
                "title": variant.title,
                "overrides": variant.overrides,
                "warnings": variant.cautions,
                **{name: found._asdict() for name, found in variant.intervals().items()},
                "gain_over_first": variant.gain_over(variants[0])._asdict(),
                "runs": [outcome.summary() for outcome in variant.outcomes],
            }
            for variant in variants
        ],
    }
