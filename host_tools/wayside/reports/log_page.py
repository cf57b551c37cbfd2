"""The page that `wayside report` writes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from wayside.planning.verdict import joules, percent
from wayside.reports import charts
from wayside.reports.logs import NodeLog, by_hour, classes_of, hour_table
from wayside.reports.page import Page
from wayside.settings.power import DAY_S
from wayside_sim.mission import Outcome

_MOST_CLASSES = 6  # that a chart tells apart; the rarer ones are drawn together
_MOST_NODES = 7


def headline(logs: Sequence[NodeLog]) -> tuple[str, str]:
    classified = sum(log.counts.total() for log in logs)
    unsure, counted, deaf_s, length_s = (
        sum(log.total(field) for log in logs)
        for field in ("unsure", "counted", "deaf_s", "length_s")
    )
    nodes = "1 node" if len(logs) == 1 else f"{len(logs)} nodes"
    return (
        f"{classified + unsure + counted:,} vehicles, from {nodes} in {length_s / 3600:,.1f} "
        "logged hours.",
        f"{classified:,} were classified, {unsure:,} were unsure and {counted:,} were only "
        f"counted. For {percent(deaf_s, length_s)} of the time a new vehicle would not have been "
        "noticed. Classes are the model's answers, and share its errors.",
    )


def log_page(
    logs: Sequence[NodeLog], predicted: Outcome | None = None, utc_offset_h: float = 0
) -> Page:
    """`predicted` is the simulation of the node.toml that the nodes were flashed with."""
    zone = f"UTC{utc_offset_h:+g}" if utc_offset_h else "UTC"
    page = Page("Traffic from nodes' logs", f"Times are {zone}.")
    page.verdict(*headline(logs))
    classes, rows = classes_of(logs), by_hour(logs, utc_offset_h)
    if uncertain := sum(row["uncertain"] for row in rows):
        page.warning(
            f"The times of {uncertain:,} of the hours below are uncertain, because a node lost "
            "power or was never told the time. They are marked with a question mark."
        )
    page.table(
        ("Node", *classes, "(unsure)", "(counted)", "Not listening", "Hours unlogged", "Resets"),
        [
            (
                log.name,
                *(f"{count:,}" for count in map(log.counts.__getitem__, classes)),
                *(f"{log.total(other):,}" for other in ("unsure", "counted")),
                percent(log.total("deaf_s"), log.total("length_s")),
                f"{log.unlogged_s / 3600:.1f}",
                log.resets,
            )
            for log in logs
        ],
    )
    if dated := [row for row in rows if row["hour"]]:
        page.heading("Counts by hour and class")
        page.chart(_counts(dated), "All nodes together. Below: the share of time not listening.")
    page.heading("Predicted against measured drain")
    page.chart(
        _drain(logs[:_MOST_NODES], predicted),
        "Each node's last battery. The energy is the node's own count, at its settings' prices; "
        "only the voltage is a measurement."
        + ("" if predicted else " Give --node NODE.toml to draw the simulator's prediction."),
    )
    page.table(
        ("Node", "Days", "Counted a day", "Predicted a day", "Last volts", "Predicted volts"),
        [_drain_row(log, predicted) for log in logs],
    )
    if errors := [(log.name, *error) for log in logs for error in log.errors.most_common()]:
        page.heading("Faults")
        page.table(("Node", "Code", "Times"), errors, "<<")
    page.heading("Every hour")
    page.table(*hour_table(rows, classes))
    return page


def _counts(rows: Sequence[Mapping[str, Any]]) -> Figure:
    drawn, (top, bottom) = charts.figure(2, 1, 4.4, sharex=True, height_ratios=(3, 1))
    totals: Counter[str] = sum((row["counts"] for row in rows), Counter())
    named = [name for name, _ in totals.most_common(_MOST_CLASSES)]
    series = {charts.label(name): [row["counts"][name] for row in rows] for name in named}
    rest = [
        row["counts"].total() - sum(row["counts"][name] for name in named)
        + row["unsure"] + row["counted"]
        for row in rows
    ]  # fmt: skip
    # An hour that is in no log is left blank, so each row is drawn with both of its edges.
    edges = [row["hour"] + timedelta(hours=edge) for row in rows for edge in (0, 0, 1, 1)]

    def blocks(values: Sequence[float]) -> list[float]:
        return [height for value in values for height in (0, value, value, 0)]

    layers = [*series.values(), *([rest] if any(rest) else [])] or [rest]
    top.stackplot(
        edges,
        *map(blocks, layers),
        labels=[*series, "(others, unsure or counted)"],
        colors=[*charts.COLOURS[: len(series)], charts.COLOURS[-1]],
        lw=0,
    )
    top.set(ylabel="vehicles an hour")
    drawn.legend(loc="outside upper center", ncols=4, fontsize="small", frameon=False)
    deaf = [100 * row["deaf_s"] / max(1, row["length_s"]) for row in rows]
    bottom.fill_between(edges, blocks(deaf), color=charts.COLOURS[-1], lw=0)
    bottom.set(ylabel="deaf, %", ylim=(0, None))
    locator = AutoDateLocator()
    bottom.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    return drawn


def _drain(logs: Sequence[NodeLog], predicted: Outcome | None) -> Figure:
    drawn, (left, right) = charts.figure(1, 2)
    for log in logs:
        hours = log.on_last_battery
        days = [hour["elapsed_s"] / DAY_S for hour in hours]
        spent_kj = [hour["spent_mj"] / 1e6 for hour in hours]
        left.plot(days, spent_kj, ".-", ms=2, label=charts.label(log.name))
        right.plot(days, [hour["supply_mv"] / 1000 or np.nan for hour in hours], ".-", ms=2)
    if predicted:
        at, _, volts, _, believed_j = zip(*predicted.timeline, strict=True)
        left.plot(at, np.array(believed_j) / 1000, "k--", lw=1, label="predicted")
        right.plot(at, volts, "k--", lw=1)
    left.set(xlabel="days on the battery", ylabel="energy counted, kJ")
    right.set(xlabel="days on the battery", ylabel="volts measured")
    left.legend(fontsize="small")
    return drawn


def _drain_row(log: NodeLog, predicted: Outcome | None) -> tuple[str, ...]:
    last = log.on_last_battery[-1]
    days = last["elapsed_s"] / DAY_S
    if days <= 0:
        return log.name, "0", "-", "-", "-", "-"
    a_day, volts = "-", "-"
    if predicted and days <= predicted.timeline[-1].day * 1.01:
        at, _, voltages, _, believed_j = zip(*predicted.timeline, strict=True)
        a_day = joules(float(np.interp(days, at, believed_j)) / days)
        volts = f"{np.interp(days, at, voltages):.2f}"
    measured = f"{last['supply_mv'] / 1000:.2f}" if last["supply_mv"] else "-"
    return log.name, f"{days:.1f}", joules(last["spent_mj"] / 1000 / days), a_day, measured, volts
