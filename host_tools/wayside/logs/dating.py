"""From a node's boot number and uptime to UTC, by the anchors that `flash` and `log` leave."""

from bisect import bisect_left
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any

Record = dict[str, Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Two anchors of one boot may disagree by this much before a clock must have been wrong.
_ROUNDING_S = 60
_DRIFT = 500e-6


@dataclass
class _Boot:
    length_s: int = 0
    after_power_loss: bool = True  # assumed, if its boot record was rotated away
    # (uptime, UTC of uptime zero) by each anchor, or one guess.
    starts: list[tuple[int, float]] = field(default_factory=list)
    guessed: bool = False

    def guess(self, start_s: float) -> None:
        self.starts, self.guessed = [(0, start_s)], True

    def start_s(self, uptime_s: float) -> tuple[float, bool]:
        """When uptime zero was, by the anchors around `uptime_s`, and whether that is unsure."""
        after = bisect_left(self.starts, (uptime_s,))
        if after in (0, len(self.starts)):
            return self.starts[after - 1 if after else 0][1], self.guessed
        (early_s, first), (late_s, second) = self.starts[after - 1 : after + 1]
        share = (uptime_s - early_s) / (late_s - early_s)
        disagree = abs(second - first) > _ROUNDING_S + _DRIFT * (late_s - early_s)
        return first + share * (second - first), disagree and share < 1


def _boot_of(record: Record) -> tuple[int, str]:
    return record["boot"], record.get("run", "")


def _boots(records: list[Record]) -> dict[tuple[int, str], _Boot]:
    boots: dict[tuple[int, str], _Boot] = {}
    for record in sorted(records, key=lambda record: (record["boot"], record["uptime_s"])):
        boot = boots.setdefault(_boot_of(record), _Boot())
        boot.length_s = max(boot.length_s, record["uptime_s"] + record.get("length_s", 0))
        if record["kind"] == "boot":
            boot.after_power_loss = record["cause"] == "power"
        elif record["kind"] == "anchor":
            boot.starts.append((record["uptime_s"], record["utc_s"] - record["uptime_s"]))
    return boots


def _guess_unanchored(boots: list[_Boot]) -> None:
    """Lay such boots end to end with a dated one, across a mere reset by preference."""
    for across_power_loss in (False, True):
        pairs = [
            (earlier, later)
            for earlier, later in pairwise(boots)
            if across_power_loss or not later.after_power_loss
        ]
        for earlier, later in pairs:
            if earlier.starts and not later.starts:
                later.guess(earlier.starts[-1][1] + earlier.length_s)
        for earlier, later in reversed(pairs):
            if later.starts and not earlier.starts:
                earlier.guess(later.starts[0][1] - earlier.length_s)


def boot_starts(records: list[Record]) -> dict[tuple[int, str], _Boot]:
    """By boot and run: when each began, as known or guessed."""
    boots = _boots(records)
    _guess_unanchored(list(boots.values()))
    return boots


def written(utc_s: float, with_ms: bool) -> str | None:
    try:
        moment = _EPOCH + timedelta(milliseconds=round(utc_s * 1000))
    except OverflowError:
        return None
    return moment.isoformat(timespec="milliseconds" if with_ms else "seconds")[:-6] + "Z"


def with_utc(records: list[Record]) -> list[Record]:
    """One node's records, each with `utc` (ISO 8601, or None) and `utc_uncertain`."""
    boots = boot_starts(records)
    dated = []
    for record in records:
        boot, utc, uncertain = boots[_boot_of(record)], None, True
        if boot.starts:
            uptime_s = record["uptime_s"] + record.get("ms", 0) / 1000
            start_s, uncertain = boot.start_s(uptime_s)
            utc = written(start_s + uptime_s, "ms" in record)
        dated.append(record | {"utc": utc, "utc_uncertain": uncertain or utc is None})
    return dated
