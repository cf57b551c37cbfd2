"""A survey's figures as text, for the page and the terminal alike."""

from collections.abc import Sequence
from datetime import date

from wayside.reports.survey_tables import UNITS, class_rows, in_units, span_of
from wayside.survey import Estimate, SiteSurvey, Survey
from wayside.survey.statistics import Peak
from wayside.survey.traffic import COUNTED, UNSURE

Table = tuple[list[str], list[Sequence[str]]]
NONE = "-"


def number(value: float | None, digits: int = 0) -> str:
    return NONE if value is None else f"{value:,.{digits}f}"


def share(value: float | None) -> str:
    """Only all of it is 100%."""
    return NONE if value is None else "100%" if value >= 1 - 1e-9 else f"{min(value, 0.999):.1%}"


def day(when: date) -> str:
    return f"{when:%a} {when.day} {when:%b}"


def dates(site: SiteSurvey) -> str:
    if not (span := span_of(site)):
        return "Undated"
    first, last = (f"{day(at)} {at:%Y, %H:%M}" for at in span)
    return f"{first} to {last}"


def interval(estimate: Estimate | None) -> str:
    return f"{estimate.low:,} to {estimate.high:,}" if estimate else NONE


def figures(site: SiteSurvey, units: str) -> list[tuple[str, str]]:
    """The headline numbers that this site has, each with its caption."""
    found = [(number(site.vehicles), "vehicles counted")]
    if total := site.estimates.total:
        caption = f"estimated to have passed (90% interval: {interval(total)})"
        found.append((number(total.estimate), caption))
    if site.adt is not None:
        whole = site.by_day.whole.sum()
        found.append(
            (number(site.adt), f"counted a day, over {whole:,} whole day{'s' * int(whole > 1)}")
        )
    peaks: dict[str, Peak | None] = {"morning": site.morning_peak, "evening": site.evening_peak}
    for half, peak in peaks.items():
        if peak:
            caption = f"in the {half} peak hour, from {peak.start:%H:%M} on {day(peak.start)}"
            found.append((number(peak.vehicles), caption))
    mean, p85 = in_units(site.speed_kmh, units)
    if p85 is not None:
        caption = f"85th-percentile speed; the mean is {mean:.1f}"
        found.append((f"{p85:.1f} {UNITS[units][0]}", caption))
    if site.uptime is not None and site.uptime < 1:
        found.append((share(site.uptime), "uptime while it was running"))
    return found


def class_table(site: SiteSurvey) -> Table:
    header = ["Class", "Counted", "Share", "Estimate", "90% interval"]
    width = len(header) if site.estimates.classes else 3
    rows: list[Sequence[str]] = [
        (
            name,
            number(count),
            share(None if count is None else count / max(site.vehicles, 1)),
            number(estimate.estimate if estimate else None),
            interval(estimate),
        )[:width]
        for name, count, estimate in class_rows(site)
    ]
    return header[:width], rows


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
        f"{vehicles:,} vehicles, from {nodes} in {length_s / 3600:,.1f} logged hours.\n"
        f"{vehicles - unsure - counted:,} were classified, {unsure:,} were unsure and {counted:,} "
        f"were only counted. For {share(deaf_s / max(length_s, 1))} of the time a new vehicle "
        "would not have been noticed."
    )
