"""The survey's page, from nodes' logs that are already read."""

from collections.abc import Sequence

from wayside.reports.logs import NodeLog, survey_of
from wayside.reports.page import Page
from wayside.reports.survey_page import survey_page
from wayside_sim.mission import Outcome


def log_page(
    logs: Sequence[NodeLog], predicted: Outcome | None = None, utc_offset_h: float = 0
) -> Page:
    """`predicted` is the simulation of the node.toml that the nodes were flashed with."""
    return survey_page(survey_of(logs, utc_offset_h), predicted=predicted)
