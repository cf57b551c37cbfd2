"""The log's only decoder. The host imports it; a board never needs to."""

import json
import struct

from wayside_node.energy.effort import STAGE_NAMES
from wayside_node.report.hour import OTHER_COUNTS, SPEED, SPEED_BIN_KMH
from wayside_node.store import frames, parsing
from wayside_node.vehicle import DIRECTIONS, LOG_BYTES, RESULTS, SHORT_LOG_BYTES
from wayside_node.vehicle_fields import FIELDS, in_words, named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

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
_NOBODY: "list[Any]" = ["", "", "", [], ""]


def _decode(kind: int, body: bytes, classes: "list[str]") -> "tuple[str, dict[str, Any]] | None":
    if kind == frames.VEHICLE:
        if len(body) < SHORT_LOG_BYTES:
            return None
        body += bytes(LOG_BYTES - SHORT_LOG_BYTES)
        values = {name: struct.unpack_from(packing, body, at)[0] for name, at, packing in FIELDS}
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
        if key & SPEED:
            name = "kmh_%d" % (index * SPEED_BIN_KMH)
        elif index < OTHER_COUNTS:
            name = RESULTS[index + 1]
        else:
            name = "count_" + named(classes, index - OTHER_COUNTS, "class")
        motion[direction + "_" + name if direction else name] = count
    return {"earlier": parsing.numbers_of(body)[0] if len(body) >= 4 else None, "motion": motion}


def _identity(body: bytes) -> "list[Any]":
    try:
        board, name, model, classes, run = (json.loads(body) + [""])[:5]
        return [str(board), str(name), str(model), [str(label) for label in classes], str(run)]
    except (ValueError, TypeError, KeyError, RuntimeError):
        return _NOBODY


def _extent(entry: "dict[str, Any]") -> "tuple[int, int]":
    """Of two copies of an hour, the greater is the later."""
    others = entry["background"] + entry["unsure"] + entry["counted"]
    return entry["length_s"], others + sum(entry["counts"].values())


def read_log(
    files: "dict[str, bytes]", warn: "Callable[[str], None] | None" = None
) -> "list[dict[str, Any]]":
    """Every record in one node's data folder, given as {file name: contents}, oldest first.

    Each has `kind`, `id`, `name`, `model`, `run`, `boot` and `uptime_s`, and its kind's fields.
    Damaged bytes are skipped, and `warn` is told. A newer format raises WaysideError.
    """
    identities = {}
    stored: list[list[Any]] = []
    for file, data in sorted(files.items()):
        if not file.endswith(".bin"):
            continue
        damaged_bytes = len(data)
        for boot, identity, records, size in parsing.frames(data, file):
            damaged_bytes -= size
            before = 0
            for kind, body in records:
                if kind == frames.IDENTITY:
                    identities[identity] = _identity(body)
                elif kind == frames.TALLY and before == frames.HOUR:
                    stored[-1][-1] = body
                else:
                    stored.append([boot, identity, kind, body, b""])
                before = kind
        if damaged_bytes and warn:
            warn(f"{file}: {damaged_bytes} damaged bytes were skipped; the rest is sound.")

    entries: dict[Any, dict[str, Any]] = {}
    for boot, identity, kind, body, tally in stored:
        board, name, model, classes, run = identities.get(identity, _NOBODY)
        decoded = _decode(kind, body, classes)
        if not decoded:
            continue
        entry = {"kind": decoded[0], "id": board, "name": name, "model": model, "run": run}
        entry["boot"] = boot
        entry.update(decoded[1])
        if tally:
            entry.update(_tally(tally, classes))
        key = (boot, kind, entry["uptime_s"] if kind == frames.HOUR else body)
        if key not in entries or (kind == frames.HOUR and _extent(entry) > _extent(entries[key])):
            entries[key] = entry
    return sorted(entries.values(), key=lambda e: (e["boot"], e["uptime_s"], e.get("ms", 0)))
