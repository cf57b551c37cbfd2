"""What a client asked, answered in sentences for the page, the workbook and the terminal."""

from collections.abc import Callable

from wayside.reports.survey.document import Document, ways_of
from wayside.reports.survey.words import (
    dates,
    day,
    interval,
    listed,
    number,
    percent,
    plural,
    share,
)
from wayside.survey import SiteSurvey
from wayside.survey.change import Change, Difference
from wayside.survey.speeds import WELL_OVER
from wayside.survey.traffic import BACKGROUND, UNSURE

Answer = tuple[str, str]
_LEAST_SPEEDS = 30  # for a direction or an hour to be singled out
_MOST_NAMED = 4


def coverage(site: SiteSurvey) -> str:
    """How much was heard, which comes before any figure."""
    if site.coverage:
        return site.coverage
    if site.gaps:
        return f"The count covers {share(site.heard)} of that time."
    return "" if site.doubts else "No gap was found in the count."


def when(document: Document, site: SiteSurvey) -> str:
    """The line that a site's answers begin with."""
    # A node keeps UTC, which a reader would take for the local time.
    zone = f" ({site.zone})" * bool(document.survey.nodes and site.days)
    return ". ".join(
        [*filter(None, [document.own_place(site)]), dates(site) + zone, coverage(site)]
    )


def figures(document: Document, site: SiteSurvey) -> list[tuple[str, str]]:
    """The headline numbers that this site has, each with its caption."""
    found, speeds = [(number(site.vehicles), "vehicles counted")], site.speed_kmh
    if site.adt is not None:
        found.append((number(site.adt), "a day, estimated" if site.sampled else "counted a day"))
    elif total := site.estimates.total:
        found.append((number(total.estimate), "passed, estimated"))
    if speeds.p85 is not None:
        found.append((f"{document.speed(speeds.p85):.1f} {document.unit}", "85th percentile"))
    if speeds.over_limit is not None:
        found.append((percent(speeds.over_limit), f"over {document.limit:g} {document.unit}"))
    if heavy := site.heavy_share:
        found.append((percent(heavy.share), "heavy" + ", estimated" * (heavy.low is not None)))
    return found


def _volume(site: SiteSurvey) -> str:
    said, whole = [], plural(int(site.by_day.whole.sum()), "whole day")
    ends = site.adt_interval and interval(site.adt_interval)
    if site.adt is None:
        said.append(f"The count was {plural(site.vehicles, 'vehicle')}.")
        if total := site.estimates.total:
            said.append(
                f"An estimated {total.estimate:,} passed (90% interval: {interval(total)})."
            )
        if site.traffic.dated:
            said.append("No day was counted whole, so there is no daily average.")
    elif site.sampled:
        within = f" (90% interval: {ends})" if ends else ""
        said.append(f"An estimated {site.adt:,.0f} vehicles a day passed{within}, over {whole}.")
    else:
        said.append(f"On average {site.adt:,.0f} vehicles a day were counted, over {whole}.")
        if ends:
            said.append(f"Allowing for the counter's errors, {ends} passed (90% interval).")
    if peak := site.peak_hour:
        said.append(
            f"The busiest hour began at {peak.start:%H:%M} on {day(peak.start)}, with "
            f"{'an estimated ' * site.sampled}{peak.vehicles:,}."
        )
    return " ".join(said)


def _speeding(document: Document, site: SiteSurvey) -> str:
    """How many were over the limit, and where and when most were."""
    speeds, limit, unit = site.speed_kmh, document.limit or 0, document.unit
    said = (
        f"{percent(speeds.over_limit)} of vehicles were over the limit of {limit:g} {unit}, and "
        f"{percent(speeds.well_over_limit)} were over {limit * WELL_OVER:g} {unit}."
    )
    by_way = list(site.speeds_by_direction.values())
    ways = [(name, by_way[way]) for way, name in ways_of(site).items() if way >= 0]
    shares = [
        f"{percent(one.over_limit)} ({name})"
        for name, one in ways
        if one.vehicles >= _LEAST_SPEEDS
    ]
    if speeds.over_limit and 1 < len(shares) <= _MOST_NAMED:
        said += f" By direction, {listed(shares)} were over the limit."
    return said


def _speed(document: Document, site: SiteSurvey) -> str:
    speeds, unit = site.speed_kmh, document.unit
    if not speeds.vehicles:
        return "No speeds were measured."
    said = [_speeding(document, site)] if document.limit else []
    free = document.speed(speeds.free_flow_p85)
    said.append(
        f"85% kept to {document.speed(speeds.p85):.1f} {unit} or less"
        + (f", or {free:.1f} {unit} in free flow" if free else "")
        + f". The mean was {document.speed(speeds.mean):.1f} {unit}."
    )
    if speeds.vehicles < max(site.vehicles * 0.9, _LEAST_SPEEDS):
        said.append(f"This is from the {plural(speeds.vehicles, 'vehicle')} with a speed.")
    return "Over the whole survey, " * bool(site.change) + " ".join(said)


def _mix(site: SiteSurvey) -> str:
    if site.traffic.demonstration:
        return "That is not known: the classes come from a demonstration model."
    if heavy := site.heavy_share:
        names = site.heavy_classes
        kind = "heavy" if names in ((), ("heavy",)) else f"heavy ({', '.join(names)})"
        if heavy.low is None:
            classed = int(site.totals[:, :UNSURE].sum())
            few = classed < 0.9 * site.vehicles
            of = f" of the {plural(classed, 'vehicle')} with a class" * few
            return f"{percent(heavy.share)}{of} were counted as {kind}."
        ends = f"{percent(heavy.low)} to {percent(heavy.high)}"
        return f"An estimated {percent(heavy.share)} were {kind} (90% interval: {ends})."
    counts = site.totals[:, :BACKGROUND].sum(axis=0).tolist()
    ranked = sorted(zip(counts, site.traffic.classes, strict=False), reverse=True)[:_MOST_NAMED]
    shares = [f"{percent(n / site.vehicles)} as {_class(name)}" for n, name in ranked if n]
    return f"The counter classed {listed(shares)}." if shares else ""


def _class(name: str) -> str:
    return f"class {name}" if name.isdigit() else name


def _moved(what: str, found: Difference, shown: Callable[[float], str], unit: str = "") -> str:
    ends = f"from {shown(found.before)} to {shown(found.after)}{unit}"
    if found.low is None:
        return f"{what} went {ends}; there are too few days to tell that from chance."
    if not found.beyond_chance:
        return f"{what} went {ends}, which could be chance."
    verb = "rose" if found.after > found.before else "fell"
    return f"{what} {verb} {ends}, which is more than chance."


def changed(document: Document, change: Change, sampled: bool) -> str:
    def speed(kmh: float) -> str:
        return number(document.speed(kmh), 1)

    said = []
    if change.p85_kmh:
        said.append(_moved("The 85th percentile", change.p85_kmh, speed, f" {document.unit}"))
    if change.over_limit:
        before, after = map(percent, change.over_limit)
        said.append(f"Before, {before} were over the limit, and after, {after}.")
    if change.adt:
        what = "Estimated traffic" if sampled else "Traffic"
        said.append(_moved(what, change.adt, number, " a day"))
    if change.heavy_share:
        said.append(_moved("The share counted as heavy", change.heavy_share, "{:.1%}".format))
    return " ".join(said) or (
        "That cannot be told: no day of the week was counted whole both before and after it."
    )


def _what_changed(change: Change) -> str:
    return f"What changed from {change.date.day} {change.date:%b}?"


def answers(document: Document, site: SiteSurvey) -> list[Answer]:
    found = [("How much traffic?", _volume(site))]
    if site.speed_kmh.vehicles or document.limit:
        question = "Do people speed?" if document.limit else "How fast?"
        found.append((question, _speed(document, site)))
    if mix := _mix(site):
        found.append(("What kind?", mix))
    if change := site.change:
        found.insert(0, (_what_changed(change), changed(document, change, site.sampled)))
    return found


def comparison(document: Document) -> list[Answer]:
    """Of several sites: the two ends of each figure."""
    sites = document.survey.sites

    def ends(values: list[float | None], shown: Callable[[float], str]) -> list[str]:
        known = sorted((v, s.name) for v, s in zip(values, sites, strict=True) if v is not None)
        pair = (known[-1], known[0]) if len(known) > 1 else ()
        return [f"{name}, with {shown(value)}" for value, name in pair]

    found = []
    adts, mark = [site.adt for site in sites], "about " * any(site.sampled for site in sites)
    if pair := ends(adts, lambda adt: f"{mark}{adt:,.0f} a day"):
        lead = "Of those counted for a whole day, the" if None in adts else "The"
        said = f"{lead} busiest was {pair[0]}. The quietest was {pair[1]}."
        found.append(("Which is busiest?", said))
    p85s = [document.speed(site.speed_kmh.p85) for site in sites]
    if pair := ends(p85s, lambda speed: f"{speed:.1f} {document.unit}"):
        said = f"By the 85th percentile, the fastest was {pair[0]}. The slowest was {pair[1]}."
        found.append(("Which is fastest?", said))
    for site in sites:
        if (change := site.change) and change.compared:
            said = f"At {site.name}: {changed(document, change, site.sampled)}"
            found.append((_what_changed(change), said))
    return found
