"""A survey's charts. Each fits half a page or a whole phone, unless it is `wide`."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from matplotlib.dates import DateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from wayside.dataset import Floats
from wayside.reports import charts
from wayside.reports.survey.document import Document, ways_of
from wayside.reports.survey.tables import band_rows
from wayside.survey import SiteSurvey
from wayside.survey.change import comparable_days
from wayside.survey.profiles import AverageDay
from wayside.survey.site import WEEKDAYS
from wayside.survey.speeds import BAND, Speeds

LEAST_SPEEDS = 10
"""In an hour or a day, for its figures to be shown."""
_BLUE, _ORANGE = charts.COLOURS[:2]
_WIDE_IN, _HALF_IN = 8.4, 4.1
_HOURS = np.arange(24) + 0.5
_TAIL = 0.0005  # a band with a smaller share would be too low to see


def _figure(ylabel: str, wide: bool = False) -> tuple[Figure, Any]:
    drawn, axes = charts.figure(
        height_in=2.4 if wide else 2.8, width_in=_WIDE_IN if wide else _HALF_IN
    )
    axes.set_ylabel(ylabel)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return drawn, axes


def _legend(drawn: Figure) -> None:
    drawn.legend(loc="outside upper center", ncols=2, frameon=False, fontsize="small")


def _over_a_day(axes: Any) -> None:
    axes.set_xticks(range(0, 25, 6), [f"{hour:02}:00" for hour in range(0, 25, 6)])
    axes.set_xlim(0, 24)


def week(site: SiteSurvey, wide: bool) -> Figure:
    """By the hour, or by the day if only days' totals are known."""
    hourly, (_, daily) = site.week.ravel(), site.weekdays
    by_hour = np.isfinite(hourly).any()
    means = hourly if by_hour else daily[:, :, :-1].sum(axis=(1, 2))
    drawn, axes = _figure(f"vehicles {'an hour' if by_hour else 'a day'}", wide)
    edges, top = np.linspace(0, 7, len(means) + 1), max(np.nanmax(means), 1) * 1.08
    if by_hour:
        axes.stairs(means, edges, fill=True, color=_BLUE)
    else:
        axes.bar(edges[:-1] + 0.5, means, color=_BLUE)
    axes.stairs(np.where(np.isnan(means), top, np.nan), edges, fill=True, color="#e9ebed")
    axes.set(xlim=(0, 7), ylim=(0, top))
    axes.set_xticks(range(8), [""] * 8)
    axes.set_xticks(np.arange(7) + 0.5, [n if wide else n[:3] for n in WEEKDAYS], minor=True)
    axes.tick_params(which="minor", length=0)
    return drawn


def day_lines(lines: dict[str, Floats]) -> Figure:
    drawn, axes = _figure("vehicles an hour")
    for name, means in lines.items():
        axes.plot(_HOURS, means, ".-", ms=3, label=charts.label(name))
    _over_a_day(axes)
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))
    if len(lines) > 1:
        _legend(drawn)
    return drawn


def average_day(site: SiteSurvey, day: AverageDay) -> Figure:
    lines = {name: day.vehicles[:, way] for way, name in ways_of(site).items()}
    return day_lines(lines if 1 < len(lines) <= len(charts.COLOURS) else {"": day.total})


def speeds(document: Document, site: SiteSurvey) -> Figure:
    drawn, axes = _figure("share of vehicles")
    low, _, shares = np.array(band_rows(document, site)).T
    limit, p85 = document.limit, document.speed(site.speed_kmh.p85) or 0
    colours = [_ORANGE if limit and edge >= limit - 1e-6 else _BLUE for edge in low]
    axes.bar(low, shares * 100, BAND, align="edge", color=colours, edgecolor="white", lw=0.5)
    axes.axvline(p85, color="black", ls="--", lw=1, label=f"85th percentile, {p85:.1f}")
    if limit:
        axes.axvline(limit, color="black", lw=1.5, label=f"limit, {limit:g}")
    seen = np.append(low[shares >= _TAIL], limit or p85)
    axes.set(xlabel=document.unit, xlim=(max(seen.min() - BAND, 0), seen.max() + 2 * BAND))
    axes.yaxis.set_major_formatter(PercentFormatter(decimals=0))
    _legend(drawn)
    return drawn


def _series(figures: Sequence[Speeds], field: str, scale: float) -> Floats:
    values = [getattr(one, field) if one.vehicles >= LEAST_SPEEDS else None for one in figures]
    return np.array(values, float) * scale


def speed_by_hour(document: Document, site: SiteSurvey) -> Figure:
    drawn, axes = _figure(document.unit)
    for field, name in (("p85", "85th percentile"), ("mean", "mean")):
        values = _series(site.speeds_by_hour, field, 1 / document.unit_kmh)
        axes.plot(_HOURS, values, ".-", ms=3, label=name)
    if document.limit:
        axes.axhline(document.limit, color="black", lw=1)
    _over_a_day(axes)
    axes.margins(y=0.3)
    _legend(drawn)
    return drawn


def speeding_by_hour(hourly: dict[str, list[Speeds]]) -> Figure:
    drawn, axes = _figure("over the limit")
    for name, hours in hourly.items():
        axes.plot(_HOURS, _series(hours, "over_limit", 100), ".-", ms=3, label=charts.label(name))
    _over_a_day(axes)
    axes.set_ylim(0, min(max(axes.get_ylim()[1] * 1.1, 5), 102))
    axes.yaxis.set_major_formatter(PercentFormatter(decimals=0))
    _legend(drawn)
    return drawn


def across_the_change(document: Document, site: SiteSurvey, of_speed: bool) -> Figure:
    """Each comparable day's traffic, or its 85th percentile."""
    whole, first_day = comparable_days(site.by_day, site.hours), document.survey.options.change
    drawn, axes = _figure(f"85th percentile, {document.unit}" if of_speed else "vehicles a day")
    days, values = np.array([start.date() for start in whole.starts(site.zone)]), whole.passed
    if of_speed:
        daily = [day.figures for day in site.measured.during(whole)]
        values = _series(daily, "p85", 1 / document.unit_kmh)
    for name, side in (("before", days < first_day), ("after", days >= first_day)):
        axes.plot(days[side], values[side], "o", ms=4 if len(days) < 60 else 2, label=name)
    axes.margins(y=0.3)
    if not of_speed:
        axes.set_ylim(0, max(values.max(), 1) * 1.1)
    axes.set_xlim(days[0] - timedelta(1), days[-1] + timedelta(1))
    span = (days[-1] - days[0]).days
    axes.set_xticks([days[0] + timedelta(n) for n in range(0, span + 1, 7 * (span // 28 + 1))])
    axes.xaxis.set_major_formatter(DateFormatter("%d %b"))
    _legend(drawn)
    return drawn


def speeds_of_sites(document: Document, sites: Sequence[SiteSurvey]) -> Figure:
    drawn, axes = charts.figure(height_in=2.8, width_in=_HALF_IN)
    values = [document.speed(site.speed_kmh.p85) or np.nan for site in sites]
    bars = axes.barh(range(len(sites)), values, 0.6, color=charts.COLOURS[: len(sites)])
    axes.bar_label(bars, fmt="%.1f", label_type="center", color="white")
    axes.set_yticks(range(len(sites)), [charts.label(site.name) for site in sites], size="small")
    if document.limit:
        axes.axvline(document.limit, color="black", lw=1)
    axes.set_xlabel(document.unit)
    axes.grid(False, axis="y")
    axes.invert_yaxis()
    return drawn
