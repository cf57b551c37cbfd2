"""How long a log of a given size lasts. The host asks; a node never does."""

import math

from wayside_node.settings import Settings
from wayside_node.store import frames
from wayside_node.store.log import BATCH_BYTES, VEHICLE_BYTES
from wayside_node.store.segments import FILES

_HEARTBEAT_BYTES = 43
_DAY_S = 86_400


def _kept_bytes(cap_kb: int, frame_bytes: int) -> int:
    """What is left just after a rotation, if each file ends up to a frame short."""
    return (FILES - 1) * max(cap_kb * 1024 // FILES - frame_bytes, frame_bytes)


def days_of_detail(settings: "Settings", vehicles_a_day: int) -> int:
    """How many whole days of single vehicles the log holds, at least."""
    records = vehicles_a_day * VEHICLE_BYTES + _DAY_S // settings.heartbeat_s * _HEARTBEAT_BYTES
    flushes = _DAY_S // settings.flush_s + 24 + records // (BATCH_BYTES // 2)
    day_bytes = records + flushes * frames.FRAME_OVERHEAD_BYTES
    return _kept_bytes(settings.log_kb, day_bytes // flushes) // day_bytes


def totals_kb(days: int, class_count: int, heard_a_day: float = 0, speeds: bool = True) -> int:
    """The room for every quarter of a mission, with an anchor a day.

    It is fitted to what `python -m benchmarks.log_size` measures. If the totals need more, they
    take it from the single vehicles.
    """
    heard = heard_a_day / 96
    quarter_bytes = 4 + min(heard, 1) * class_count / 4 + (3.4 if speeds else 1) * math.sqrt(heard)
    return max(8, math.ceil(days * (96 * quarter_bytes + 32) / 1024))
