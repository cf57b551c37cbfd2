"""What real nodes' logs say of the nodes themselves, and of all their sites together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from wayside.errors import WaysideError
from wayside.logs.dating import Record
from wayside.logs.sites import Site, sites_of
from wayside.survey import Survey, SurveyOptions, survey
from wayside.survey.traffic import OTHERS

_HOUR_S = 3600


@dataclass(frozen=True)
class NodeLog:
    """One site's hourly totals, and how its node fared."""

    name: str
    hours: list[Record]
    resets: int
    errors: Counter[str]
    site: Site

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


def health_of(site: Site) -> NodeLog:
    hours = [record for record in site.records if record["kind"] == "hour"]
    # `collect` writes only quarters.
    hours = hours or [record for record in site.records if record["kind"] == "quarter"]
    errors: Counter[str] = Counter()
    for record in site.records:
        if record["kind"] == "error":
            errors[record["code"]] += record["count"]
    boots = {(record.get("run"), record["boot"]) for record in site.records}
    resets = len(boots) - len({run for run, _ in boots})
    return NodeLog(f"{site.name} ({site.board})", hours, resets, errors, site)


def node_logs(records: Sequence[Record]) -> list[NodeLog]:
    """Group merged records, as `wayside.logs.exports.read_exports` gives them, by site."""
    logs = list(map(health_of, sites_of(records)))
    if not logs:
        raise WaysideError(
            "These logs hold no hourly totals. Export them with `wayside log`, without --kind."
        )
    return logs


def survey_of(logs: Sequence[NodeLog], utc_offset_h: float = 0) -> Survey:
    return survey([log.site for log in logs], SurveyOptions(utc_offset_h=utc_offset_h))


def by_hour(logs: Sequence[NodeLog], utc_offset_h: float = 0) -> list[dict[str, Any]]:
    """All nodes' totals for each hour of the clock, in order. Undated hours come last, as one."""
    return survey_of(logs, utc_offset_h).hours()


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
