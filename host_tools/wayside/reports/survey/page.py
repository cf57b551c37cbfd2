"""The page that `wayside report` writes: the answers first, then the tables, then the method."""

import numpy as np

from wayside.reports.charts import COLOURS
from wayside.reports.page import Page
from wayside.reports.survey import answers as said
from wayside.reports.survey import charts, detail, words
from wayside.reports.survey.document import Document, span_of
from wayside.reports.survey.method import for_a_client, method
from wayside.survey import SiteSurvey
from wayside.survey.profiles import average_day

_MOST_CHARTED = 12  # sites. Each takes about a second to draw
_MOST_DOUBTED = 3  # sites whose doubts fit the first page


def survey_page(document: Document) -> Page:
    sites = document.survey.sites
    several, charted = len(sites) > 1, len(sites) <= _MOST_CHARTED
    page = Page(document.heading, document.byline)
    if several:
        _side_by_side(page, document)
    for site in sites:
        if several:
            page.heading(site.name, new_page=True)
        _first_page(page, document, site, charted)
        detail.Detail(page, document, site, 2 + several, charted).add()
    page.heading("Method and limits")
    page.answers(method(document))
    return page


def _first_page(page: Page, document: Document, site: SiteSurvey, charted: bool) -> None:
    page.text(said.when(document, site))
    if site.doubts:
        page.warning(for_a_client(site.doubts))
    page.figures(said.figures(document, site))
    page.answers(said.answers(document, site))
    if not charted:
        return
    mark, pair = ", estimated" * site.sampled, []
    day = average_day(site.hours)
    if day or site.adt is not None:
        known = np.isfinite(site.week).all() if day else site.weekdays[0].all()
        caption = f"The average week{mark}." + " Grey times were not counted." * (not known)
        page.chart(charts.week(site, True), caption, charts.week(site, False))
    if day:
        pair.append((charts.average_day(site, day), f"The average {day.title}{mark}."))
    if site.speed_kmh.vehicles:
        caption = f"The speeds of {words.plural(site.speed_kmh.vehicles, 'vehicle')}."
        pair.append((charts.speeds(document, site), caption))
    page.charts(pair)


def _side_by_side(page: Page, document: Document) -> None:
    sites = document.survey.sites
    if spans := [span for site in sites if (span := span_of(site))]:
        starts, ends = zip(*spans, strict=True)
        alike = (max(starts) - min(starts)).days == (max(ends) - min(ends)).days == 0
        page.text(
            f"{words.between(min(starts), max(ends))}."
            + " The sites were not all counted on the same days." * (not alike)
        )
    doubted = [site for site in sites if site.doubts]
    if len(doubted) > _MOST_DOUBTED:
        names = words.listed([site.name for site in doubted])
        page.warning(f"Take care with {names}: see the note on each site's page.")
    elif doubted:
        page.warning(" ".join(f"{site.name}: {for_a_client(site.doubts)}" for site in doubted))
    page.table(*words.sites_table(document))
    page.answers(said.comparison(document))
    if len(sites) > len(COLOURS):
        return
    pair = []
    days = [average_day(site.hours) for site in sites]
    if any(day and day.title == "weekday" for day in days):
        lines = {
            site.name: day.total if day and day.title == "weekday" else np.full(24, np.nan)
            for site, day in zip(sites, days, strict=True)
        }
        mark = ", estimated where sampled" * any(site.sampled for site in sites)
        pair.append((charts.day_lines(lines), f"The average weekday{mark}."))
    if any(site.speed_kmh.vehicles for site in sites):
        caption = "The 85th percentile of speed." + " The line is the limit." * bool(
            document.limit
        )
        pair.append((charts.speeds_of_sites(document, sites), caption))
    page.charts(pair)
