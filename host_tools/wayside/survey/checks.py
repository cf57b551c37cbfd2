"""An audit beside what the counter reported for the same time."""

from dataclasses import dataclass
from typing import Any

from wayside.dataset import Floats, Ints
from wayside.tables.times import Mask


@dataclass(frozen=True, eq=False)
class Check:
    """An audit at its site. Classes are the audit's, and then one for vehicles given none."""

    source: str
    classes: tuple[str, ...]
    outcomes: tuple[str, ...]
    """The counter's classes, and then unsure and counted."""
    start_s: Floats
    end_s: Floats
    """The spans that were watched, by the counter's clock."""
    passed: Ints
    """Spans by classes."""
    reported: Ints
    """By outcome."""
    ways: Mask
    """Which of the site's directions were watched, and then whether vehicles with none count."""
    share: float = 1.0
    """The part of the spans in which the counter was listening."""
    unfit: str = ""
    """Why it must correct nothing."""
    speed_ratios: Floats | None = None
    """The counter's speeds over the audit's, if that has any."""
    confusion: Ints | None = None
    """Classes by outcomes, for the vehicles that were found. Totals cannot give it."""
    offset_s: float | None = None
    """How far the counter's clock was ahead of the audit's."""
    bunching: float = 1.0
    """The variance of misses and false reports, over that of independent ones."""
    clarity: float = 0.0

    @property
    def vehicles(self) -> int:
        return int(self.passed.sum())

    def summary(self) -> dict[str, Any]:
        """`found` and `false` are shares of the audit's vehicles."""
        names, paired = (*self.classes, ""), self.confusion
        rows = [at for at, count in enumerate(self.passed.sum(axis=0)) if count]
        matched, reports = 0 if paired is None else int(paired.sum()), int(self.reported.sum())
        figures = {
            "file": self.source,
            "minutes": round(float((self.end_s - self.start_s).sum()) / 60, 1),
            "vehicles": self.vehicles,
            "reports": reports,
            "passed": {names[at]: int(self.passed[:, at].sum()) for at in rows},
            "reported": dict(zip(self.outcomes, self.reported.tolist(), strict=True)),
            "offset_s": self.offset_s,
        }
        if paired is None:
            return figures | dict.fromkeys(("found", "false", "confusion"))
        return figures | {
            "found": min(matched / (self.vehicles * self.share), 1),
            "false": (reports - matched) / (self.vehicles * self.share),
            "confusion": {
                names[at]: dict(zip(self.outcomes, paired[at].tolist(), strict=True))
                for at in rows
            },
        }
