"""The log's only decoder. The host imports it; a board never needs to."""

import json
import struct

from wayside_node.energy.effort import STAGE_NAMES
from wayside_node.report.hour import FIXED_NUMBERS, OTHER_COUNTS
from wayside_node.store import frames, parsing
from wayside_node.vehicle import FIELDS, LOG_BYTES, in_words, named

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
_NOBODY: "list[Any]" = ["", "", "", []]


def _decode(kind: int, body: bytes, classes: "list[str]") -> "tuple[str, dict[str, Any]] | None":
    if kind == frames.VEHICLE:
        if len(body) < LOG_BYTES:
            return None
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
        counts = numbers[FIXED_NUMBERS + OTHER_COUNTS :]
        fields["counts"] = {named(classes, at, "class"): n for at, n in enumerate(counts)}
    elif kind == frames.ANCHOR:
        fields["utc_s"] += fields.pop("utc_day") * 86_400
    return name, fields


def _identity(body: bytes) -> "list[Any]":
    try:
        board, name, model, classes = json.loads(body)[:4]
        return [str(board), str(name), str(model), [str(label) for label in classes]]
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

    Each has `kind`, `id`, `name`, `model`, `boot` and `uptime_s`, and the fields of its kind.
    Damaged bytes are skipped, and `warn` is told. A newer format raises WaysideError.
    """
    identities = {}
    stored = []
    for file, data in sorted(files.items()):
        if not file.endswith(".bin"):
            continue
        damaged_bytes = len(data)
        for boot, identity, records, size in parsing.frames(data, file):
            damaged_bytes -= size
            for kind, body in records:
                if kind == frames.IDENTITY:
                    identities[identity] = _identity(body)
                else:
                    stored.append((boot, identity, kind, body))
        if damaged_bytes and warn:
            warn(f"{file}: {damaged_bytes} damaged bytes were skipped; the rest is sound.")

    entries: dict[Any, dict[str, Any]] = {}
    for boot, identity, kind, body in stored:
        board, name, model, classes = identities.get(identity, _NOBODY)
        decoded = _decode(kind, body, classes)
        if not decoded:
            continue
        entry = {"kind": decoded[0], "id": board, "name": name, "model": model, "boot": boot}
        entry.update(decoded[1])
        key = (boot, kind, entry["uptime_s"] if kind == frames.HOUR else body)
        if key not in entries or (kind == frames.HOUR and _extent(entry) > _extent(entries[key])):
            entries[key] = entry
    return sorted(entries.values(), key=lambda e: (e["boot"], e["uptime_s"], e.get("ms", 0)))
