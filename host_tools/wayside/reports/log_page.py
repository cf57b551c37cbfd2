"""The page of nodes' logs: their survey, and then how the nodes themselves fared."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from wayside.planning.verdict import joules, percent
from wayside.reports import charts
from wayside.reports.logs import NodeLog, survey_of
from wayside.reports.page import Page
from wayside.reports.survey.document import Document
from wayside.reports.survey.page import survey_page
from wayside.reports.survey.words import table_of
from wayside.settings.power import DAY_S
from wayside_sim.mission import Outcome

_MOST_NODES = 7  # that a chart tells apart
_MOST_DOTS = 200  # on a line. More would run together, and each is slow to draw


def log_page(
    logs: Sequence[NodeLog],
    predicted: Outcome | None = None,
    utc_offset_h: float = 0,
    document: Document | None = None,
) -> Page:
    """`predicted` is the simulation of the node.toml that the nodes were flashed with.

    The `document` is by default the plain survey of these logs.
    """
    page = survey_page(document or Document(survey_of(logs, utc_offset_h)))
    _add_health(page, logs, predicted)
    return page


def _add_health(page: Page, logs: Sequence[NodeLog], predicted: Outcome | None) -> None:
    page.heading("The nodes' health", new_page=True)
    page.table(
        ("Node", "Not listening", "Hours unlogged", "Resets"),
        [
            (
                log.name,
                percent(log.total("deaf_s"), log.total("length_s")),
                f"{log.unlogged_s / 3600:.1f}",
                log.resets,
            )
            for log in logs
        ],
    )
    if errors := [(log.name, *error) for log in logs for error in log.errors.most_common()]:
        page.table(("Node", "Fault", "Times"), errors, "<<")
    logs = [log for log in logs if log.hours]
    if not logs:
        return
    page.chart(
        _drain(logs[:_MOST_NODES], predicted),
        "Each node's last battery. The energy is the node's own count, at its settings' prices; "
        "only the voltage is a measurement.",
    )
    header = ("Node", "Days", "Counted a day", "Predicted a day", "Last volts", "Predicted volts")
    columns = zip(*(_drain_row(log, predicted) for log in logs), strict=True)
    page.table(*table_of(dict(zip(header, columns, strict=True))))


def _drain(logs: Sequence[NodeLog], predicted: Outcome | None) -> Figure:
    drawn, (left, right) = charts.figure(1, 2)
    for log in logs:
        hours = log.on_last_battery
        days = [hour["elapsed_s"] / DAY_S for hour in hours]
        spent_kj = [hour["spent_mj"] / 1e6 for hour in hours]
        volts = [hour["supply_mv"] / 1000 or np.nan for hour in hours]
        every = len(hours) // _MOST_DOTS + 1
        left.plot(days, spent_kj, ".-", ms=2, markevery=every, label=charts.label(log.name))
        right.plot(days, volts, ".-", ms=2, markevery=every)
    if predicted:
        moments = predicted.timeline
        at = [moment.day for moment in moments]
        left.plot(at, [one.believed_j / 1000 for one in moments], "k--", lw=1, label="predicted")
        right.plot(at, [one.volts for one in moments], "k--", lw=1)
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
        moments = [(one.day, one.volts, one.believed_j) for one in predicted.timeline]
        at, voltages, believed_j = zip(*moments, strict=True)
        a_day = joules(float(np.interp(days, at, believed_j)) / days)
        volts = f"{np.interp(days, at, voltages):.2f}"
    measured = f"{last['supply_mv'] / 1000:.2f}" if last["supply_mv"] else "-"
    return log.name, f"{days:.1f}", joules(last["spent_mj"] / 1000 / days), a_day, measured, volts
