"""A survey as it is shown to a client: its title, its units, and its names for things."""

from dataclasses import dataclass
from datetime import datetime

from wayside.errors import WaysideError, suggest
from wayside.survey import SiteSurvey, Survey
from wayside.survey.layout import KMH_PER_MPH
from wayside.survey.traffic import BACKGROUND, COUNTED, UNSURE

UNITS = {"kmh": ("km/h", 1.0), "mph": ("mph", KMH_PER_MPH)}
"""Each unit's name, and how many km/h it is."""
UNNAMED = {"right": "Direction A", "left": "Direction B"}
"""A node's own words mean nothing to a reader who never saw its microphones."""
_OTHERS = {UNSURE: "(unsure)", COUNTED: "(no class)"}


@dataclass(frozen=True)
class Document:
    """What is left empty here is taken from the nodes' logs."""

    survey: Survey
    units: str = "kmh"
    title: str = ""
    place: str = ""
    author: str = ""

    @property
    def unit(self) -> str:
        return UNITS[self.units][0]

    @property
    def unit_kmh(self) -> float:
        return UNITS[self.units][1]

    def speed(self, kmh: float | None) -> float | None:
        return None if kmh is None else kmh / self.unit_kmh

    @property
    def limit(self) -> float | None:
        return self.speed(self.survey.options.speed_limit_kmh)

    def check(self) -> None:
        """Refuse options that fit none of the sites, since a slip would pass unnoticed."""
        sites, options = self.survey.sites, self.survey.options
        ways = dict.fromkeys(name for site in sites for name in site.traffic.directions)
        for old, new in options.direction_names:
            if new not in ways:
                cure = suggest(old, ways) if ways else "Leave the option out."
                raise WaysideError(f"--direction-name: there is no direction {old!r}. {cure}")
        for site in sites:
            if len(set(names := ways_of(site).values())) < len(names):
                raise WaysideError(
                    f"{site.name}: two directions have one name. Give each its own."
                )
        if (first := options.change) and not any(
            site.days and site.days[0].date < first <= site.days[-1].date for site in sites
        ):
            raise WaysideError(
                f"--change {first}: no site was counted both before that day and from it on. "
                "Check the date. If the tables are of one site, give --site NAME."
            )

    def _told(self, field: str) -> str:
        """The user's word, or else that of the logs if all sites agree."""
        told = {getattr(site.traffic, field) for site in self.survey.sites}
        return getattr(self, field) or (told.pop() if len(told) == 1 else "")

    @property
    def heading(self) -> str:
        sites = self.survey.sites
        subject = sites[0].name if len(sites) == 1 else f"{len(sites)} sites"
        return self._told("title") or f"Traffic survey: {subject}"

    @property
    def byline(self) -> str:
        author = self._told("author")
        return " · ".join(filter(None, [self._told("place"), author and f"Prepared by {author}"]))

    def own_place(self, site: SiteSurvey) -> str:
        """Where this site is, unless the byline says so."""
        return "" if self._told("place") else site.traffic.place


def direction_title(name: str) -> str:
    return UNNAMED.get(name.casefold(), f"Direction {name}" if name.isdigit() else name)


def ways_of(site: SiteSurvey) -> dict[int, str]:
    """The title of each direction, and of vehicles without one if others have one."""
    titles = enumerate(map(direction_title, site.traffic.directions))
    ways = dict(sorted(titles, key=lambda way: way[1].casefold()))
    return ways | ({-1: "(no direction)"} if ways and site.totals[-1, :BACKGROUND].any() else {})


def title_of(site: SiteSurvey, outcome: int) -> str:
    """A class's name, or in brackets what else became of a vehicle."""
    return site.traffic.classes[outcome] if outcome >= 0 else _OTHERS[outcome]


def outcomes_of(site: SiteSurvey) -> list[int]:
    """Every class, and of the vehicles with none, the kinds that this site has."""
    others = [outcome for outcome in _OTHERS if site.totals[:, outcome].any()]
    return [*range(len(site.traffic.classes)), *others]


def span_of(site: SiteSurvey) -> tuple[datetime, datetime] | None:
    """When it began and ended."""
    if not (site.traffic.dated and (extent_s := site.traffic.extent_s)):
        return None
    first_s, last_s = extent_s
    return datetime.fromtimestamp(first_s, site.zone), datetime.fromtimestamp(last_s, site.zone)
