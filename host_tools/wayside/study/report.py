"""A study as one HTML page."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from wayside.reports.charts import COLOURS, figure
from wayside.reports.page import Page
from wayside.study import summary
from wayside.study.results import MEASURES, Standing, Study
from wayside.study.statistics import mean_ranks


def study_page(study: Study) -> Page:
    page = Page("Schedulers compared", summary.setting(study))
    _verdict(page, study)
    page.heading("Anytime curves")
    page.chart(_curves(study, ranked=False), "The mean over the tables after each count of steps.")
    several = len(study.tables) > 1 and len(study.schedulers) > 1
    if several:
        page.chart(_curves(study, ranked=True), "Mean rank after each count of steps. 1 is best.")
    if gain := summary.gain_table(study):
        page.text(f"{summary.GAIN_CAPTION}:")
        page.table(*gain)
    for step in study.options.steps:
        standings = [study.standing(step, measure) for measure in MEASURES]
        page.heading(f"After {step:,} steps")
        page.table(*summary.standings_table(study, standings))
        if several:
            page.chart(
                _critical_differences(study, standings),
                "Each bar is one critical difference long, and the dotted line ends the leader's. "
                "Bars that do not overlap differ significantly, if the Friedman test allows.",
            )
            for standing in standings:
                page.text(f"{MEASURES[standing.measure]}: {standing.friedman}")
            page.text(f"{summary.RECORDS_CAPTION}:")
            for standing in standings:
                page.table(*summary.records_table(study, standing))
    _each_table(page, study)
    return page


def _verdict(page: Page, study: Study) -> None:
    standing = study.standing(study.options.steps[0], "error")
    best = min(standing.mean_ranks)
    ranked = zip(study.schedulers, standing.mean_ranks, strict=True)
    leaders = [name for name, rank in ranked if rank == best]
    if len(leaders) == len(study.schedulers):
        headline = f"No scheduler leads on error after {standing.step:,} steps."
    else:
        headline = f"Best on error after {standing.step:,} steps: {', '.join(leaders)}."
    page.verdict(headline, f"{summary.ends(study)} {standing.friedman or ''}")


def _curves(study: Study, ranked: bool) -> Figure:
    drawn, pair = figure(1, 2, height_in=3.6)
    for axes, (measure, title) in zip(pair, MEASURES.items(), strict=True):
        curves = study.curves(measure)
        lines = mean_ranks(curves) if ranked else curves.mean(axis=0)
        for place, (name, line) in enumerate(zip(study.schedulers, lines, strict=True)):
            axes.plot(study.steps, line, "-" if place < len(COLOURS) else "--", label=name)
        axes.set_xscale("symlog", linthresh=10, linscale=0.4)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set(xlabel="Steps a pool", xlim=(0, study.steps[-1]))
        axes.set_ylabel(
            f"Mean rank by {title if measure == 'rmse' else measure}" if ranked else title
        )
        if measure == "error" and not ranked:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    drawn.legend(*pair[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return drawn


def _critical_differences(study: Study, standings: Sequence[Standing]) -> Figure:
    drawn, pair = figure(1, 2, height_in=1 + 0.24 * len(study.schedulers))
    for axes, standing in zip(pair, standings, strict=True):
        if standing.friedman:
            _bars(axes, study.schedulers, standing, standing.friedman.critical_difference)
    return drawn


def _bars(axes: Any, names: Sequence[str], standing: Standing, difference: float) -> None:
    order = np.argsort(standing.mean_ranks, kind="stable")
    for height, place in enumerate(order):
        colour = COLOURS[place % len(COLOURS)]
        axes.errorbar(standing.mean_ranks[place], -height, xerr=difference / 2, fmt="o", c=colour)
    axes.axvline(min(standing.mean_ranks) + difference / 2, color="#777777", linestyle=":")
    axes.set_yticks(-np.arange(len(names)), [names[place] for place in order])
    axes.set(xlabel="Mean rank", title=MEASURES[standing.measure])


def _each_table(page: Page, study: Study) -> None:
    step = study.options.steps[0]
    at = study.steps.index(step)
    page.heading(f"Error on each table after {step:,} steps")
    rows = [
        [
            t.name,
            f"{t.rows:,}",
            *(f"{e:.1%}" for e in (t.error[0, 0], *t.error[:, at], t.error[0, -1])),
        ]
        for t in study.tables
    ]
    page.table(["Table", "Rows", "NB", *study.schedulers, "All"], rows)
