"""What real nodes' logs say: counts by hour and class, time not listening, and the drain."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from typing import Any

from wayside.errors import WaysideError
from wayside.logs.dating import Record

OTHERS = ("unsure", "counted", "background")
_HOUR_S = 3600


@dataclass(frozen=True)
class NodeLog:
    """One board's hourly totals, which the node never rotates away."""

    name: str
    hours: list[Record]
    resets: int
    errors: Counter[str]

    @property
    def counts(self) -> Counter[str]:
        return sum((Counter(hour["counts"]) for hour in self.hours), Counter())

    def total(self, field: str) -> int:
        return sum(hour[field] for hour in self.hours)

    @property
    def unlogged_s(self) -> float:
        """Time between its first and last dated hours for which it has no totals at all."""
        dated = [hour for hour in self.hours if hour["utc"]]
        gaps_s = (
            (start_of(later) - start_of(earlier)).total_seconds() - earlier["length_s"]
            for earlier, later in pairwise(sorted(dated, key=start_of))
        )
        return sum(gap_s for gap_s in gaps_s if gap_s > 60)

    @property
    def on_last_battery(self) -> list[Record]:
        """The hours since its energy count last started again."""
        first = 0
        for at, (earlier, later) in enumerate(pairwise(self.hours), 1):
            if later["elapsed_s"] < earlier["elapsed_s"] - _HOUR_S:
                first = at
        return self.hours[first:]


def start_of(hour: Record) -> datetime:
    return datetime.fromisoformat(hour["utc"]).astimezone(UTC)


def node_logs(records: Sequence[Record]) -> list[NodeLog]:
    """Group merged records, as `wayside.logs.exports.read_exports` gives them, by board."""
    logs = []
    for board, group in groupby(records, key=lambda record: record["id"]):
        own = list(group)
        hours = [record for record in own if record["kind"] == "hour"]
        errors: Counter[str] = Counter()
        for record in own:
            if record["kind"] == "error":
                errors[record["code"]] += record["count"]
        resets = len({record["boot"] for record in own}) - 1
        if hours:
            logs.append(NodeLog(f"{own[-1]['name']} ({board})", hours, resets, errors))
    if not logs:
        raise WaysideError(
            "These logs hold no hourly totals. Export them with `wayside log`, without --kind."
        )
    return logs


def classes_of(logs: Sequence[NodeLog]) -> list[str]:
    return list(dict.fromkeys(n for log in logs for hour in log.hours for n in hour["counts"]))


def by_hour(logs: Sequence[NodeLog], utc_offset_h: float = 0) -> list[dict[str, Any]]:
    """All nodes' totals for each hour of the clock, in order. Undated hours come last, as one."""
    found: dict[datetime | None, dict[str, Any]] = {}
    for hour in (hour for log in logs for hour in log.hours):
        start = None
        if hour["utc"]:
            middle = timedelta(seconds=min(hour["length_s"], _HOUR_S) / 2, hours=utc_offset_h)
            start = (start_of(hour) + middle).replace(
                minute=0, second=0, microsecond=0, tzinfo=None
            )
        blank = dict.fromkeys((*OTHERS, "length_s", "deaf_s"), 0)
        row = found.setdefault(
            start, {"hour": start, "counts": Counter(), **blank, "uncertain": False}
        )
        row["counts"].update(hour["counts"])
        row["uncertain"] |= hour["utc_uncertain"]
        for field in blank:
            row[field] += hour[field]
    return sorted(found.values(), key=lambda row: row["hour"] or datetime.max)


def hour_table(
    rows: Sequence[Mapping[str, Any]], classes: Sequence[str]
) -> tuple[list[str], list[list[Any]]]:
    """A header and its rows, for a terminal or a page. A `?` marks an uncertain time."""
    header = ["Hour", *classes, *(f"({other})" for other in OTHERS), "Not listening"]
    lines = [
        [
            f"{row['hour']:%Y-%m-%d %H:00}{'?' * row['uncertain']}" if row["hour"] else "undated",
            *(row["counts"][name] for name in classes),
            *(row[other] for other in OTHERS),
            f"{row['deaf_s'] / max(1, row['length_s']):.1%}",
        ]
        for row in rows
    ]
    return header, lines
