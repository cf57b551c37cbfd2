"""A survey's figures as text and small tables, for the page and the terminal alike."""

from collections.abc import Sequence
from datetime import date, datetime

from wayside.reports.survey.document import Document, span_of, ways_of
from wayside.reports.survey.tables import change_rows, class_rows
from wayside.survey import Estimate, SiteSurvey, Survey
from wayside.survey.change import Change
from wayside.survey.coverage import duration
from wayside.survey.estimates import Range
from wayside.survey.speeds import Speeds
from wayside.survey.traffic import BACKGROUND, COUNTED, UNSURE

Table = tuple[list[str], list[Sequence[str]]]
NONE = "-"


def number(value: float | None, digits: int = 0) -> str:
    return NONE if value is None else f"{value:,.{digits}f}"


def share(value: float | None) -> str:
    """Only all of it is 100%."""
    return NONE if value is None else "100%" if value >= 1 - 1e-9 else f"{min(value, 0.999):.1%}"


def percent(value: float | None) -> str:
    """A share for a sentence. Only none is 0%, and only all is 100%."""
    if value is None or value > 0.99:
        return share(value)
    return f"{max(value, 0.001):.1%}" if 0 < value < 0.0995 else f"{value:.0%}"


def plural(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def listed(things: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(things[:-1]), things[-1]]))


def day(when: date) -> str:
    return f"{when:%a} {when.day} {when:%b}"


def between(start: datetime, end: datetime) -> str:
    return " to ".join(f"{day(at)} {at:%Y, %H:%M}" for at in (start, end))


def dates(site: SiteSurvey) -> str:
    if span := span_of(site):
        return between(*span)
    return f"Undated, {duration(site.traffic.periods['length_s'].sum())}"


def interval(ends: Estimate | Range | None) -> str:
    return f"{ends.low:,.0f} to {ends.high:,.0f}" if ends else NONE


def table_of(columns: dict[str, Sequence[str]]) -> Table:
    """Without the columns that say nothing."""
    kept = {name: cells for name, cells in columns.items() if set(cells) - {NONE}}
    return list(kept), list(zip(*kept.values(), strict=True))


def speed_columns(document: Document, speeds: Sequence[Speeds]) -> dict[str, Sequence[str]]:
    def shown(field: str) -> list[str]:
        return [number(document.speed(getattr(one, field)), 1) for one in speeds]

    return {
        f"Mean, {document.unit}": shown("mean"),
        "85th percentile": shown("p85"),
        "85th in free flow": shown("free_flow_p85"),
        "Over the limit": [share(one.over_limit) for one in speeds],
        "Well over": [share(one.well_over_limit) for one in speeds],
    }


def _class_table(document: Document, site: SiteSurvey) -> Table:
    rows = list(class_rows(site))
    speeds = [site.speeds_by_class.get(name, Speeds(0)) for name, _, _ in rows]
    return table_of(
        {
            "Class": [name for name, _, _ in rows],
            "Counted": [number(count) for _, count, _ in rows],
            "Share": [share(n and n / site.vehicles) for _, n, _ in rows],
            "Estimate": [number(one.estimate if one else None) for _, _, one in rows],
            "90% interval": [interval(one) for _, _, one in rows],
            f"85th percentile, {document.unit}": speed_columns(document, speeds)[
                "85th percentile"
            ],
        }
    )


def _direction_table(document: Document, site: SiteSurvey) -> Table:
    ways, counts = ways_of(site), site.totals[:, :BACKGROUND].sum(axis=1)
    speeds = [*(site.measured.going(way).figures for way in ways), site.speed_kmh]
    whole = site.by_day.estimated[site.by_day.whole, :, :BACKGROUND].sum(axis=2)
    daily = [whole[:, way].mean() if len(whole) else None for way in ways]
    return table_of(
        {
            "Direction": [*ways.values(), "All"],
            "Counted": [*(number(counts[way]) for way in ways), number(site.vehicles)],
            "A day" + ", estimated" * site.sampled: list(map(number, [*daily, site.adt])),
            **speed_columns(document, speeds),
        }
    )


def kind_tables(document: Document, site: SiteSurvey) -> list[Table]:
    """By direction and by class, as far as the site has them."""
    tables = []
    if site.traffic.directions or site.speed_kmh.vehicles:
        tables.append(_direction_table(document, site))
    if site.traffic.classes or site.estimates.classes:
        tables.append(_class_table(document, site))
    return tables


def change_table(document: Document, change: Change) -> Table:
    rows: list[Sequence[str]] = []
    for title, digits, before, after, low, high, beyond, *days in change_rows(document, change):
        difference, *ends = (
            f"{value:+z,.{digits}f}" for value in (after - before, low, high) if value is not None
        )
        verdict = ("yes" if beyond else "no") if ends else "too few days" * (None not in days)
        rows.append(
            (
                *(title, number(before, digits), number(after, digits), difference),
                *(" to ".join(ends), verdict, " and ".join(str(n) for n in days if n)),
            )
        )
    return ["", "Before", "After", "Difference", "Interval", "More than chance", "Days"], rows


def sites_table(document: Document) -> Table:
    """All the sites, side by side."""
    sites = document.survey.sites
    speeds = speed_columns(document, [site.speed_kmh for site in sites])
    return table_of(
        {
            "Site": [site.name for site in sites],
            "Time covered": [percent(site.heard) for site in sites],
            "Counted": [number(site.vehicles) for site in sites],
            "A day": ["about " * bool(s.sampled and s.adt) + number(s.adt) for s in sites],
            "90% interval": [interval(site.adt_interval) for site in sites],
            "Heavy": [percent(s.heavy_share.share if s.heavy_share else None) for s in sites],
            f"85th percentile, {document.unit}": speeds["85th percentile"],
            "Over the limit": speeds["Over the limit"],
        }
    )


def audit_sentence(site: SiteSurvey) -> str:
    if not site.audit:
        return ""
    said = site.audit.summary()
    text = (
        f"In {said['minutes']:,.0f} minutes the audit has {said['vehicles']:,} vehicles, and the "
        f"counter reported {said['reports']:,}."
    )
    if said["found"] is None:
        return f"{text} Only totals could be compared, so misses and false reports may cancel."
    offset_s = said["offset_s"]
    return (
        f"{text} It found {share(said['found'])} of them, and added {share(said['false'])} that "
        f"were false. Its clock was {abs(offset_s):,.1f} s "
        f"{'ahead of' if offset_s >= 0 else 'behind'} the audit's."
    )


def audit_table(site: SiteSurvey) -> Table:
    """What passed, by what was reported."""
    said = (
        site.audit.summary() if site.audit else {"reported": {}, "passed": {}, "confusion": None}
    )
    reported, confusion = said["reported"], said["confusion"]
    labels = [label for label, count in reported.items() if count]
    if confusion is None:
        names = dict.fromkeys([*said["passed"], *labels])
        return ["Class", "Audit", "Counter"], [
            (
                name or "(no class)",
                number(said["passed"].get(name, 0)),
                number(reported.get(name, 0)),
            )
            for name in names
        ]
    rows = {
        name or "(no class)": [*map(row.get, labels), said["passed"][name] - sum(row.values())]
        for name, row in confusion.items()
    }
    false = [reported[label] - sum(row[label] for row in confusion.values()) for label in labels]
    header = ["Passed", *(f"as {label}" for label in labels), "missed"]
    return header, [
        (name, *map(number, row)) for name, row in (*rows.items(), ("(nothing)", [*false, None]))
    ]


def nodes_together(survey: Survey) -> str:
    """Two sentences on all the nodes' logs."""
    sites = survey.sites[: len(survey.nodes)]
    vehicles = sum(site.vehicles for site in sites)
    unsure, counted = (sum(s.totals[:, at].sum() for s in sites) for at in (UNSURE, COUNTED))
    length_s, deaf_s = (
        sum(s.traffic.periods[f].sum() for s in sites) for f in ("length_s", "deaf_s")
    )
    nodes = "1 node" if len(sites) == 1 else f"{len(sites)} nodes"
    return (
        f"{vehicles:,} vehicles, from {nodes} in {duration(length_s)} of log.\n"
        f"{vehicles - unsure - counted:,} were classified, {unsure:,} were unsure and {counted:,} "
        f"were only counted. For {share(deaf_s / max(length_s, 1))} of the time a new vehicle "
        "would not have been noticed."
    )
