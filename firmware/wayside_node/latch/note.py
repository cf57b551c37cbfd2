"""What a node that switches off leaves for its next boot, in the saved state."""

from wayside_node.compat import const
from wayside_node.store import frames

_VERSION = const(1)
_NUMBERS = (
    "uptime_s",
    "due_s",  # the uptime of the alarm
    "zero_day", "zero_second",  # what the clock read when the uptime was 0
    "phase_s",  # the uptime at the end of an hour, less whole hours
    "deaf",  # whether it ignores its trigger while it is off
    "stuck", "stage", "detections", "convoys", "heartbeat_due_s",
    "idle_ms",  # how long it had waited for a trigger
    "passed",  # whether every kernel that was tried passed its self-test
)  # fmt: skip
_LISTS = ("patience", "waste", "pacing", "source")


class Note:
    """Stored as its version, the numbers in their order, and then each list after its length."""

    uptime_s = due_s = zero_day = zero_second = phase_s = deaf = stuck = stage = 0
    detections = convoys = heartbeat_due_s = idle_ms = passed = 0
    patience: "list[int]"
    waste: "list[int]"
    pacing: "list[int]"
    source: "list[int]"

    def record(self, uptime_s: int) -> bytes:
        self.uptime_s = uptime_s
        numbers = [_VERSION] + [getattr(self, name) for name in _NUMBERS]
        for name in _LISTS:
            part = getattr(self, name)
            numbers += [len(part)] + part
        return frames.record(frames.WAKE, numbers)


def read_note(records: "list[tuple[int, bytes]]") -> "Note | None":
    """From the records of the saved state."""
    from wayside_node.store.parsing import numbers_of  # here, so that it can be unloaded

    note = Note()
    numbers = numbers_of(dict(records).get(frames.WAKE, b""))
    at = 1 + len(_NUMBERS)
    if len(numbers) < at + len(_LISTS) or numbers[0] != _VERSION:
        return None
    for name, number in zip(_NUMBERS, numbers[1:]):
        setattr(note, name, number)
    for name in _LISTS:
        end = at + 1 + numbers[at]
        setattr(note, name, numbers[at + 1 : end])
        at = end
    return note
