"""What a survey's figures mean, and what they cannot say."""

import re
from collections.abc import Iterable

from wayside.reports.survey.document import UNNAMED, Document
from wayside.survey import SiteSurvey
from wayside.survey.change import COUNT_LEVEL, SPEED_LEVEL
from wayside.survey.coverage import duration
from wayside.survey.intervals import WHOLE
from wayside.survey.speeds import FREE_FLOW_S, WELL_OVER

_ADVICE = re.compile(r"(?:^|(?<=\. ))(?:Give|Use|Add|If)\b[^.]* --[a-z].*?\.(?= |$)")


def notes_of(site: SiteSurvey) -> list[str]:
    """What a reader should know of one site's counts, besides its `doubts`."""
    notes, gaps = list(site.traffic.notes), site.gaps
    if gaps:
        lost = duration(sum(end.timestamp() - start.timestamp() for start, end in gaps))
        some = "is 1 gap" if len(gaps) == 1 else f"are {len(gaps):,} gaps"
        notes.append(f"There {some} in the data, of {lost}. No figure covers that time.")
    if site.uptime is not None and site.uptime < 1 and not site.sampled:
        notes.append(
            f"For {max(1 - site.uptime, 0.001):.1%} of its running time the counter would not "
            "have noticed a new vehicle."
        )
    return notes


def for_a_client(notes: Iterable[str]) -> str:
    """The notes as a paragraph, without their advice on the command line."""
    text = " ".join(filter(None, (" ".join(_ADVICE.sub("", note).split()) for note in notes)))
    for name, title in UNNAMED.items():
        text = text.replace(repr(name), title)
    return text


def has_unnamed_directions(site: SiteSurvey) -> bool:
    return any(name.casefold() in UNNAMED for name in site.traffic.directions)


def method(document: Document) -> list[tuple[str, str]]:
    """Each term that this survey uses, with its meaning."""
    sites, options = document.survey.sites, document.survey.options
    timed = [site for site in sites if site.speed_kmh.vehicles]
    by_sound = any(site.traffic.microphones for site in sites)
    terms = [
        (
            "Counting",
            by_sound,
            "Vehicles were counted by their sound, from beside the road. Vehicles that pass "
            "together can be heard as one, and quiet ones such as bicycles may be missed.",
        ),
        (
            "Days and hours",
            any(site.days for site in sites),
            f"Times are {options.zone}. A day or an hour is whole if the counter was working for "
            f"{WHOLE:.0%} of it. Averages use only those, and a gap is never taken for an empty "
            "road. A peak hour is the busiest four quarters of an hour in a row.",
        ),
        (
            "Estimates",
            any(site.sampled for site in sites),
            "The counter listened for part of the time, by plan. Estimates scale its counts up "
            "by the time heard. A single hour's estimate is far less sure than the average.",
        ),
        (
            "90% interval",
            any(site.estimates.basis or site.adt_interval for site in sites),
            "A range that should hold the true figure nine times in ten.",
        ),
        (
            "Directions",
            any(map(has_unnamed_directions, sites)),
            "Seen from the counter, facing the road, Direction A runs rightward and Direction B "
            "leftward.",
        ),
        (
            "85th percentile",
            bool(timed),
            "The speed that 85% of vehicles did not exceed. Of all vehicles, it includes queues "
            "and drivers who were held up. In free flow, it is of those more than "
            f"{FREE_FLOW_S} seconds behind the last vehicle going their way, who chose their "
            "own speed."
            + " Some speeds were kept only in bands, and are spread evenly within them."
            * any(not site.measured.rows["single"].all() for site in timed),
        ),
        (
            "Over the limit",
            bool(timed and document.limit),
            "The share of vehicles with a speed that were faster than the limit. Well over is "
            f"more than {WELL_OVER - 1:.0%} faster. It is not evidence against any one driver.",
        ),
        (
            "Before and after",
            bool(options.change),
            "Whole days are compared, Mondays with Mondays and so on. A difference is more than "
            "chance if its interval leaves out zero. Intervals come from how the days differ: "
            f"{SPEED_LEVEL:.0%} for speed, and {COUNT_LEVEL:.0%} for counts. That does not show "
            "the cause: holidays, weather or moving the counter can also make a difference.",
        ),
        (
            "Limits",
            True,
            "The figures are of these dates alone, with no adjustment for the season."
            + " No count by eye was made to check the counter."
            * (not any(site.audit for site in sites)),
        ),
    ]
    return [(term, meaning) for term, used, meaning in terms if used]
