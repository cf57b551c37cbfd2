"""The fields of an export. A later release adds fields, and keeps the meaning of these."""

import re

from wayside_node import vehicle_fields
from wayside_node.store.reader import ABOUT

VERSION = 2
FORMAT = "wayside_log"  # the first column or key, which holds the version
COMMON = ("kind", "utc", "utc_uncertain", "id", "name", "model", "boot", "uptime_s")
TEXTS = {
    *("kind", "id", "name", "model", "run", "result", "stage", "label", "direction"),
    *("firmware", "kernels", "cause", "code", "text"),
    *(name for name, blank in ABOUT.items() if blank == ""),
}
_ANSWER = ("label", "confidence", "result")
_DETAILS = [name for name in vehicle_fields.NAMES if name not in COMMON + _ANSWER]
_TOTALS = (
    "length_s deaf_s stage supply_mv spent_mj elapsed_s background unsure counted earlier "
    "heard_s doubts pairs speeds_one_in"
)
# Each kind's own fields. They are the CSV's columns too, in this order, with ADDED after the rest.
FIELDS = {
    "vehicle": " ".join([*_ANSWER, *_DETAILS]),
    "hour": _TOTALS,
    "quarter": _TOTALS,
    "heartbeat": "stage supply_mv usb spent_mj free_heap early_wakes dropped_lines lost_records "
    "days_left next_s",
    "boot": "supply_mv firmware kernels cause",
    "error": "code text count",
    "anchor": "utc_s",
    "node": " ".join(ABOUT),
}
TOTALS = ("hour", "quarter")
"""The kinds that have `counts` and `motion`. An hour with `heard_s` is the sum of its quarters."""
ADDED = ("run", "direction", "speed_kmh", "earlier", "free_flow")
"""These may be empty, and the exports of release 0.1.0 lack them."""
LATER = ("heard_s", "doubts", "pairs", "speeds_one_in", "days_left", "next_s", *ABOUT)
"""Those of format 2. A record has them only if it knows them."""
OWN = list(dict.fromkeys(" ".join(FIELDS.values()).split()))
COUNT = "count_"  # before a class's name, heads the column of an hour's count of it
MOTION = re.compile(
    r"(?:(?P<direction>right|left)_|(?=(?:free_)?kmh_))"
    r"(?:count_(?P<label>.*)|(?P<result>unsure|counted)"
    r"|(?P<free>free_)?kmh_(?P<kmh>\d{1,3})(?:_\d{1,3})?)",
    re.DOTALL,
)
"""The keys of an hour's `motion`, each of which is a column too."""


def version_of(record: dict[str, object]) -> int:
    """The oldest format that holds it, so that what a release fetched stays as it was."""
    return 1 if record.keys().isdisjoint(LATER) else VERSION


def names_of(kind: str) -> list[str]:
    return [*COMMON, "run", *FIELDS[kind].split()]
