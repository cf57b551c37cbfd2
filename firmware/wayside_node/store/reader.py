"""The log's only decoder. The host imports it; a board never needs to."""

import json
import struct

from wayside_node.energy.effort import STAGE_NAMES
from wayside_node.settings import About
from wayside_node.store import frames, parsing
from wayside_node.store.quarters import OTHER_COUNTS, SPEED_BIN_KMH
from wayside_node.store.summaries import count_name, hours_of, quarters_of
from wayside_node.vehicle import DIRECTIONS, SHORT_LOG_BYTES
from wayside_node.vehicle_fields import FIELDS, in_words, named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Entry = dict[str, Any]

# Each kind's name, its numbers, and the text that follows them, split at spaces.
_LAYOUTS = {
    frames.HEARTBEAT: (
        "heartbeat",
        "uptime_s stage supply_mv usb spent_mj free_heap early_wakes dropped_lines lost_records",
        "",
    ),
    frames.BOOT: ("boot", "uptime_s supply_mv", "firmware kernels cause"),
    frames.ERROR: ("error", "uptime_s count", "code text"),
    frames.HOUR: (
        "hour",
        "uptime_s length_s deaf_s stage supply_mv spent_mj elapsed_s background unsure counted",
        "",
    ),
    frames.ANCHOR: ("anchor", "uptime_s utc_day utc_s", ""),
}
ABOUT = {name: blank for name, blank in About.__dict__.items() if name[0] != "_"}
NOBODY: "list[Any]" = ["", "", "", [], "", {}]
_SPEED = 4  # the flag in a tally's key


def _decode(kind: int, body: bytes, classes: "list[str]") -> "tuple[str, dict[str, Any]] | None":
    if kind == frames.VEHICLE:
        if len(body) < SHORT_LOG_BYTES:
            return None
        values: Entry = {"direction": 0, "speed_kmh": 0, "free_flow": None}
        for name, at, packing in FIELDS:
            if at + struct.calcsize(packing) <= len(body):
                values[name] = struct.unpack_from(packing, body, at)[0]
        return "vehicle", in_words(values, classes)
    if kind not in _LAYOUTS:
        return None
    name, number_names, text_names = _LAYOUTS[kind]
    keys = number_names.split()
    if len(body) < 4 * len(keys):
        return None
    numbers = parsing.numbers_of(body)
    fields: dict[str, Any] = dict(zip(keys, numbers))
    if text_names:
        texts = text_names.split()
        words = body[4 * len(keys) :].decode("utf-8", "replace").split(" ", len(texts) - 1)
        fields.update(zip(texts, words + [""] * len(texts)))
    if kind == frames.HEARTBEAT:
        later = zip(("days_left", "next_s"), numbers[len(keys) :])
        fields.update((key, number) for key, number in later if number >= 0)
    if "stage" in fields:
        fields["stage"] = named(STAGE_NAMES, fields["stage"], "stage")
    if kind == frames.HOUR:
        counts = numbers[frames.HOUR_NUMBERS + OTHER_COUNTS :]
        fields["counts"] = {named(classes, at, "class"): n for at, n in enumerate(counts)}
        fields.update(_tally(b"", classes))
    elif kind == frames.ANCHOR:
        fields["utc_s"] += fields.pop("utc_day") * 86_400
    return name, fields


def _tally(body: bytes, classes: "list[str]") -> "dict[str, Any]":
    """What is added to an hour. The keys of `motion` are like `left_count_bus` and `kmh_45`."""
    motion = {}
    for at in range(4, len(body) - 3, 4):
        key, count = struct.unpack_from("<HH", body, at)
        index, direction = key >> 3, DIRECTIONS[(key & 3) % 3]
        name = "kmh_%d" % (index * SPEED_BIN_KMH) if key & _SPEED else count_name(index, classes)
        motion[direction + "_" + name if direction else name] = count
    return {"earlier": parsing.numbers_of(body)[0] if len(body) >= 4 else None, "motion": motion}


def identity_in(body: bytes) -> "list[Any]":
    """The board's ID, the node's name, the model's hash, its classes, the run, and ABOUT."""
    try:
        given = json.loads(body)
        board, name, model, classes, run, about = (given + NOBODY[max(len(given), 4) :])[:6]
        if about:
            about = {key: type(blank)(dict(about).get(key, blank)) for key, blank in ABOUT.items()}
        return [str(board), str(name), str(model), list(map(str, classes)), str(run), about]
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RuntimeError):
        return NOBODY


def _extent(entry: "dict[str, Any]") -> "tuple[int, int]":
    """Of two copies of an hour or a quarter, the greater is the later."""
    others = entry["background"] + entry["unsure"] + entry["counted"]
    return entry["length_s"], others + sum(entry["counts"].values())


class Entries:
    """Gathers one node's stored records, and gives each once."""

    def __init__(self, most_days: int = 4000) -> None:
        """A block of quarters that spans more than `most_days` is taken for damaged."""
        self._most_days = most_days
        self._found: dict[Any, tuple[Entry, bool]] = {}

    def add(self, who: "list[Any]", boot: int, kind: int, body: bytes, tally: bytes = b"") -> None:
        """`who` is from `identity_in`. Quarters that cannot be unpacked raise ValueError."""
        board, name, model, classes, run, about = who
        common = {"id": board, "name": name, "model": model, "run": run, "boot": boot}
        if kind == frames.QUARTERS:
            for fields, ends_hour in quarters_of(body, classes, self._most_days):
                self._add_total({"kind": "quarter"} | common | fields, ends_hour)
            if about:
                self._found[boot, "node"] = {"kind": "node", "uptime_s": 0} | common | about, False
        elif decoded := _decode(kind, body, classes):
            entry = {"kind": decoded[0]} | common | decoded[1]
            if kind == frames.HOUR:
                self._add_total(entry | _tally(tally, classes), True)
            else:
                self._found[boot, kind, body] = entry, False

    def _add_total(self, entry: "Entry", ends_hour: bool) -> None:
        key = (entry["boot"], entry["kind"], entry["uptime_s"])
        if key not in self._found or _extent(entry) > _extent(self._found[key][0]):
            self._found[key] = entry, ends_hour

    def listed(self, with_hours: bool) -> "list[Entry]":
        """Oldest first. `with_hours` adds the sums of the quarters."""
        found = self._found.values()
        quarters = [each for each in found if each[0]["kind"] == "quarter"]
        hours = hours_of(sorted(quarters, key=lambda each: _moment(each[0]))) if with_hours else []
        return sorted([entry for entry, _ in found] + hours, key=_moment)


def _moment(entry: "Entry") -> "tuple[int, int, int]":
    return entry["boot"], entry["uptime_s"], entry.get("ms", 0)


def read_log(
    files: "dict[str, bytes]", warn: "Callable[[str], None] | None" = None
) -> "list[Entry]":
    """Every record in one node's data folder, given as {file name: contents}, oldest first.

    Each has `kind`, `id`, `name`, `model`, `run`, `boot` and `uptime_s`, and its kind's fields.
    Damaged bytes are skipped, and `warn` is told. A newer format raises WaysideError.
    """
    identities = {}
    stored: list[list[Any]] = []
    damaged_bytes = {file: len(data) for file, data in files.items() if file.endswith(".bin")}
    for file in sorted(damaged_bytes):
        for boot, identity, records, size in parsing.frames(files[file], file):
            damaged_bytes[file] -= size
            before = 0
            for kind, body in records:
                if kind == frames.IDENTITY:
                    identities[identity] = identity_in(body)
                elif kind == frames.TALLY and before == frames.HOUR:
                    stored[-1][-1] = body
                else:
                    stored.append([file, identity, boot, kind, body, b""])
                before = kind

    entries = Entries()
    for file, identity, boot, kind, body, tally in stored:
        try:
            entries.add(identities.get(identity, NOBODY), boot, kind, body, tally)
        except ValueError:
            damaged_bytes[file] += len(body)
    for file, count in sorted(damaged_bytes.items()):
        if count and warn:
            warn(f"{file}: {count} damaged bytes were skipped; the rest is sound.")
    return entries.listed(True)
