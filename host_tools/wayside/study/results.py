"""What a study asked, what it found, and what follows from that."""

import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from wayside.dataset import Floats
from wayside.learn.schedulers import Rule, name_of
from wayside.study.statistics import Friedman, Record, mean_ranks
from wayside_node.engine.schedulers import SCHEDULERS

Measure = Literal["error", "rmse"]

MEASURES: dict[Measure, str] = {"error": "Error", "rmse": "RMSE"}
SHARES = (0.02, 0.05, 0.1, 0.2)
"""Of all the steps that a pool can take."""

_JSON_VERSION = 1


@dataclass(frozen=True)
class StudyOptions:
    schedulers: Sequence[str | Rule] = tuple(SCHEDULERS)
    """Names, or functions, which the results call by their `__name__`."""
    steps: Sequence[int] = (200, 2000, 20_000)
    """Where the schedulers are ranked and tested."""
    method: str = "paper"
    max_bytes: int | None = None
    by_worth: bool = False
    """Run the paper's SPODEs in the order of their worth, not of the columns."""
    integers: bool = False
    """Use the firmware's arithmetic instead of float64."""
    folds: int = 10
    seed: int = 0


@dataclass(frozen=True, eq=False)
class TableResult:
    name: str
    rows: int
    error: Floats
    """Schedulers by `Study.steps`."""
    rmse: Floats
    error_by_share: Floats
    """Schedulers by `SHARES`."""


@dataclass(frozen=True)
class Standing:
    """The schedulers at one step, by one measure. Each list is in the schedulers' order."""

    step: int
    measure: Measure
    means: list[float]
    mean_ranks: list[float]
    records: list[list[Record]]
    """Each scheduler against each."""
    friedman: Friedman | None
    """None with only one table or one scheduler."""


@dataclass(frozen=True, eq=False)
class Study:
    options: StudyOptions
    steps: tuple[int, ...]
    """Where the curves were measured: from 0, which is NB, to past every pool's last step."""
    tables: tuple[TableResult, ...]
    members: str | None = None
    """What took the place of NB and the SPODEs, if anything did."""

    @property
    def schedulers(self) -> Sequence[str]:
        return tuple(map(name_of, self.options.schedulers))

    def only(
        self, schedulers: Sequence[str] | None = None, tables: Collection[str] | None = None
    ) -> "Study":
        """The study as if it had had just these schedulers, or just the tables of these names."""
        names = tuple(schedulers or self.schedulers)
        at = [self.schedulers.index(name) for name in names]
        kept = tuple(
            replace(t, error=t.error[at], rmse=t.rmse[at], error_by_share=t.error_by_share[at])
            for t in self.tables
            if tables is None or t.name in tables
        )
        return replace(self, options=replace(self.options, schedulers=names), tables=kept)

    def curves(self, measure: Measure) -> Floats:
        """Tables by schedulers by steps."""
        return np.stack([getattr(table, measure) for table in self.tables])

    def ends(self, measure: Measure) -> tuple[float, float]:
        """The mean with NB alone, and with every SPODE."""
        mean = self.curves(measure)[:, 0].mean(axis=0)
        return float(mean[0]), float(mean[-1])

    def standing(self, step: int, measure: Measure) -> Standing:
        scores = self.curves(measure)[:, :, self.steps.index(step)]
        ranks = mean_ranks(scores)
        return Standing(
            step,
            measure,
            scores.mean(axis=0).tolist(),
            ranks.tolist(),
            [[Record.of(one, rival) for rival in scores.T] for one in scores.T],
            Friedman.of(ranks, len(scores)) if min(scores.shape) > 1 else None,
        )

    def gain_won(self) -> Floats | None:
        """Schedulers by `SHARES`: how much of the fall in mean error from NB to every SPODE.

        None if the SPODEs do not lower the error.
        """
        first, last = self.ends("error")
        if first - last < 1e-12:
            return None
        return (first - np.mean([t.error_by_share for t in self.tables], axis=0)) / (first - last)

    def as_json(self) -> dict[str, Any]:
        def named(values: Floats | Sequence[Any]) -> dict[str, Any]:
            listed = values.tolist() if isinstance(values, np.ndarray) else values
            return dict(zip(self.schedulers, listed, strict=True))

        def standing(found: Standing) -> dict[str, Any]:
            test = found.friedman and asdict(found.friedman)
            return {
                "step": found.step,
                "measure": found.measure,
                "mean": named(found.means),
                "mean_rank": named(found.mean_ranks),
                "records": named(
                    [named([asdict(r) | {"p": r.p} for r in row]) for row in found.records]
                ),
                "friedman": test and {k: v if math.isfinite(v) else None for k, v in test.items()},
            }

        gain = self.gain_won()
        return {
            "version": _JSON_VERSION,
            "options": asdict(replace(self.options, schedulers=self.schedulers)),
            "members": self.members,
            "steps": self.steps,
            "standings": [
                standing(self.standing(s, m)) for s in self.options.steps for m in MEASURES
            ],
            "shares": SHARES,
            "gain_won": None if gain is None else named(gain),
            "tables": [
                {"name": t.name, "rows": t.rows, "error": named(t.error), "rmse": named(t.rmse)}
                for t in self.tables
            ],
        }
