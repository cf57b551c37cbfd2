"""The fields of an export. A later release adds fields, and keeps the meaning of these."""

import re

from wayside_node import vehicle_fields

VERSION = 1
FORMAT = "wayside_log"  # the first column or key, which holds the version
COMMON = ("kind", "utc", "utc_uncertain", "id", "name", "model", "boot", "uptime_s")
TEXTS = {
    *("kind", "id", "name", "model", "run", "result", "stage", "label", "direction"),
    *("firmware", "kernels", "cause", "code", "text"),
}
_ANSWER = ("label", "confidence", "result")
_DETAILS = [name for name in vehicle_fields.NAMES if name not in COMMON + _ANSWER]
# Each kind's own fields. They are the CSV's columns too, in this order, with ADDED after the rest.
FIELDS = {
    "vehicle": " ".join([*_ANSWER, *_DETAILS]),
    "hour": "length_s deaf_s stage supply_mv spent_mj elapsed_s background unsure counted earlier",
    "heartbeat": "stage supply_mv usb spent_mj free_heap early_wakes dropped_lines lost_records",
    "boot": "supply_mv firmware kernels cause",
    "error": "code text count",
    "anchor": "utc_s",
}
ADDED = ("run", "direction", "speed_kmh", "earlier")
"""These may be empty, and the exports of release 0.1.0 lack them."""
OWN = list(dict.fromkeys(" ".join(FIELDS.values()).split()))
COUNT = "count_"  # before a class's name, heads the column of an hour's count of it
MOTION = re.compile(
    r"(?:(?P<direction>right|left)_|(?=kmh_))"
    r"(?:count_(?P<label>.*)|(?P<result>unsure|counted)|kmh_(?P<kmh>\d{1,3}))",
    re.DOTALL,
)
"""The keys of an hour's `motion`, each of which is a column too."""


def names_of(kind: str) -> list[str]:
    return [*COMMON, "run", *FIELDS[kind].split()]
