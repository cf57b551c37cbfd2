"""From nodes' logs and tables of vehicles to the survey of all their sites."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from wayside.errors import WaysideError
from wayside.logs.reading import is_export
from wayside.logs.sites import Site, read_sites
from wayside.modelfile import Classifier
from wayside.survey.auditing import check
from wayside.survey.audits import read_audits
from wayside.survey.calibration import calibrated
from wayside.survey.checks import Check
from wayside.survey.estimates import estimate
from wayside.survey.fades import with_fades
from wayside.survey.intervals import tabulate
from wayside.survey.nodes import from_site
from wayside.survey.options import SurveyOptions
from wayside.survey.silences import in_stated_hours, stated_hours_mean
from wayside.survey.site import SiteSurvey
from wayside.survey.tables import read_tables
from wayside.survey.traffic import OTHERS, Traffic, heard_well
from wayside.tables.counted import DEMONSTRATION, ROAD
from wayside.tables.table import fold
from wayside.tables.times import Clock, midnight_s


@dataclass(frozen=True, eq=False)
class Survey:
    sites: list[SiteSurvey]
    options: SurveyOptions
    nodes: list[Site]
    """The logs behind the first of the sites, for the nodes' health."""

    def hours(self) -> list[dict[str, Any]]:
        """All sites together, for each hour that has data. Undated vehicles come last, as one."""
        found: dict[float, dict[str, Any]] = {}

        def add(key: float, hour: datetime | None, counts: list[int], *times: Any) -> None:
            blank = dict.fromkeys((*OTHERS, "length_s", "deaf_s"), 0)
            row = found.setdefault(key, {"hour": hour, "counts": Counter(), **blank})
            row["counts"].update(
                dict.fromkeys(listed, 0) | dict(zip(classes, counts, strict=False))
            )
            for name, amount in zip(blank, (*counts[len(classes) :], *times), strict=False):
                row[name] += round(amount)
            row["uncertain"] = row.get("uncertain", False) or times[-1]

        for at, site in enumerate(self.sites):
            classes, hours = site.traffic.classes, site.hours
            listed = self.nodes[at].classes if at < len(self.nodes) else ()
            hours = hours.take(hours.known | (hours.running_s >= 0.5))
            counts = hours.counts.sum(axis=1)
            columns = (hours.start_s, counts, hours.running_s, hours.deaf_s, hours.uncertain)
            for start_s, *figures in zip(*(column.tolist() for column in columns), strict=True):
                add(
                    start_s,
                    datetime.fromtimestamp(start_s, site.zone).replace(tzinfo=None),
                    *figures,
                )
            periods = site.traffic.periods
            periods = periods[np.isnan(periods["start_s"]) | (not site.traffic.dated)]
            rest = site.totals.sum(axis=0) - site.hours.counts.sum(axis=(0, 1))
            if len(periods) or rest.any():
                add(
                    np.inf,
                    None,
                    rest.tolist(),
                    periods["length_s"].sum(),
                    periods["deaf_s"].sum(),
                    True,
                )
        return [found[key] for key in sorted(found)]

    def summary(self) -> dict[str, Any]:
        """What `wayside report --json` prints."""
        return {
            "version": 1,
            "utc_offset": self.options.utc_offset_h or 0,
            "timezone": self.options.timezone,
            "sites": [site.summary() for site in self.sites],
            "hours": [
                row | {"hour": row["hour"] and row["hour"].isoformat()} for row in self.hours()
            ],
        }


def _site_names(nodes: Sequence[Site]) -> list[str]:
    """Boards that were given one name are told apart by their IDs."""
    uses = Counter(node.name for node in nodes)
    return [f"{n.name} ({n.board})" if uses[n.name] > 1 else n.name for n in nodes]


def _watched(traffic: Traffic, options: SurveyOptions) -> Traffic:
    """Without the time for which there is no reason to think that it was counting."""
    traffic = in_stated_hours(traffic, options)
    if options.continuous or not traffic.dated:
        return traffic
    change_s = midnight_s(options.change, options.zone) if options.change else np.inf
    return with_fades(traffic, options.zone, change_s)


def _checks(
    paths: Iterable[str | Path], sites: list[Traffic], options: SurveyOptions
) -> dict[int, Check]:
    clock = Clock(options.zone, options.date_order)
    checks: dict[int, Check] = {}
    for audit in (
        audit for path in paths for audit in read_audits(path, options.layout.for_audits(), clock)
    ):
        at, found = check(audit, sites, clock)
        if checks.setdefault(at, found) is not found:
            raise WaysideError(
                f"{audit.source}: is a second audit of {sites[at].name!r}. Put both in one table."
            )
    return checks


def _with_model(traffic: Traffic, model: Classifier | None) -> Traffic:
    """The model that the user names says what kind it is, where the input does not."""
    if model is None or traffic.model_kind:
        return traffic
    kind = ROAD * (model.info.get("data") == "cnossos")
    kind = DEMONSTRATION if model.demonstration else kind
    return replace(traffic, model_kind=kind)


def survey_site(
    traffic: Traffic,
    options: SurveyOptions,
    model: Classifier | None = None,
    audit: Check | None = None,
) -> SiteSurvey:
    range_s = (-np.inf, np.inf)
    if options.first_day or options.last_day:
        if not traffic.dated:
            raise WaysideError(f"{traffic.name}: has no dates. Leave out --from and --to.")
        range_s = options.range_s
        traffic = traffic.between(*range_s)
    zone = options.zone if traffic.dated else UTC
    traffic = _with_model(traffic, model)
    if audit:
        traffic = calibrated(traffic, audit.speed_ratios)
        traffic = replace(traffic, doubts=(*traffic.doubts, *filter(None, [audit.unfit])))
    tables = tabulate(traffic, zone)
    sound = heard_well(traffic) if traffic.periods["poor"].any() else traffic
    _, hours, days = tables if sound is traffic else tabulate(sound, zone)
    estimates = estimate(sound, hours, days, model, audit, range_s)
    gain = estimates.gain if hours.variance.any() else 1
    quarters, hours, days = (t.take(np.full(len(t), traffic.dated)).times(gain) for t in tables)
    traffic = replace(traffic, notes=(*traffic.notes, *stated_hours_mean(days, options)))
    shown = {fold(old): new for old, new in (*traffic.direction_names, *options.direction_names)}
    traffic = replace(traffic, directions=tuple(shown.get(fold(d), d) for d in traffic.directions))
    return SiteSurvey(traffic, zone, quarters, hours, days, estimates, audit, options)


def survey(
    inputs: Iterable[str | Path | Site],
    options: SurveyOptions | None = None,
    model: Classifier | None = None,
    audits: Iterable[str | Path] = (),
) -> Survey:
    """The survey of these files: nodes' logs, and tables with a row a vehicle.

    `model` is the one that gave the labels, and `audits` are counts made by eye. Either lets it
    estimate what passed. An audit is compared with its site even if it is outside the dates.
    """
    options = options or SurveyOptions()
    given = list(inputs)
    paths = [Path(path) for path in given if not isinstance(path, Site)]
    logs = [path for path in paths if is_export(path)]
    nodes = [site for site in given if isinstance(site, Site)] + (read_sites(logs) if logs else [])
    sites = list(map(from_site, nodes, _site_names(nodes)))
    tables, options = read_tables([path for path in paths if path not in logs], options)
    sites = [_watched(site, options) for site in (*sites, *tables)]
    if not sites:
        raise WaysideError(
            "These logs hold no vehicles and no totals. Export them with `wayside log`, without "
            "--kind."
        )
    checks = _checks(audits, sites, options)
    surveys = [survey_site(site, options, model, checks.get(at)) for at, site in enumerate(sites)]
    if not any(len(site.traffic.periods) or site.vehicles for site in surveys) and (
        options.first_day or options.last_day
    ):
        raise WaysideError("Nothing was counted on those dates. Check --from and --to.")
    return Survey(surveys, options, nodes)
