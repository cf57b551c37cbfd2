"""How long a log of a given size lasts. The host asks; a node never does."""

from wayside_node.report.hour import OTHER_COUNTS
from wayside_node.settings import Settings
from wayside_node.store import frames
from wayside_node.store.log import BATCH_BYTES, VEHICLE_BYTES
from wayside_node.store.segments import FILES

_HEARTBEAT_BYTES = 39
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


def totals_kb(days: int, class_count: int) -> int:
    """The room for every hour of a mission, with a reset or an anchor a day.

    Directions and speeds take more, which the totals then have from the single vehicles.
    """
    numbers = frames.HOUR_NUMBERS + OTHER_COUNTS + class_count + 1
    hour_bytes = frames.FRAME_OVERHEAD_BYTES + 2 * frames.RECORD_HEADER_BYTES + 4 * numbers
    file_bytes = days * 26 * hour_bytes // (FILES - 1) + hour_bytes
    return max(8, file_bytes * FILES // 1024 + 1)
