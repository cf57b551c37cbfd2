"""The engine's plain kernels, with their answers remembered. Traffic repeats its examples."""

from array import array
from functools import lru_cache

from wayside_node.engine import plain
from wayside_node.engine import workspace as ws

_MOST_WORDS = 2_000_000  # remembered in all, so that memory stays level


class CachedKernels:
    """For one model. What a kernel does to a lone vehicle depends on its record alone."""

    NAME = plain.NAME
    SLOWDOWN = 1  # simulated time follows the assembly's prices
    answer = staticmethod(plain.answer)

    def __init__(self) -> None:
        self._admitted: dict[bytes, array[int]] = {}
        self._ran: dict[tuple[bytes, ...], tuple[array[int], int, int]] = {}

    def _make_room(self, record_words: int) -> None:
        if (len(self._admitted) + len(self._ran)) * (2 * record_words + 100) > _MOST_WORDS:
            self._admitted.clear()
            self._ran.clear()

    def admit(self, work: "array[int]", tables: bytearray, readings: "array[int]") -> int:
        size = work[ws.RECORD_WORDS]
        start = work[ws.RECORDS] + work[ws.COUNT] * size
        key = readings.tobytes()
        record = self._admitted.get(key)
        if record is None:
            self._make_room(size)
            plain.admit(work, tables, readings)
            record = self._admitted[key] = work[start : start + size]
        else:
            work[start : start + size] = record
            work[ws.COUNT] += 1
        return record[ws.NB_LABEL]

    def run(self, work: "array[int]", tables: bytearray, steps: int) -> int:
        count, queued = work[ws.COUNT], work[ws.QUEUED]
        leaves = work[ws.TREE] + 2 * work[ws.CAPACITY]
        if queued == count - 1 and not steps:
            slot = queued
        elif (
            queued == count
            and work[leaves : leaves + 2 * count : 2].count(ws.SPENT) == count - 1
            and not work[ws.STOP]
        ):
            slot = work[work[ws.TREE] + 3]
        else:
            return plain.run(work, tables, steps)

        size = work[ws.RECORD_WORDS]
        start = work[ws.RECORDS] + slot * size
        steps = min(steps, work[ws.SPODES])
        asked = bytes((count - queued, steps))
        key = work[start : start + size].tobytes(), work[ws.RULE : ws.SETTLED + 1].tobytes(), asked
        known = self._ran.get(key) if work[ws.RULE] != ws.EXTERNAL else None
        if known is None:
            self._make_room(size)
            taken = plain.run(work, tables, steps)
            self._ran[key] = work[start : start + size], work[leaves + 2 * slot], taken
            return taken
        work[start : start + size], rank, taken = known
        work[ws.QUEUED] = count
        ws.place(work, slot, rank)
        traced = min(taken, ws.TRACE_WORDS)
        work[ws.TRACE : ws.TRACE + traced] = array("i", (slot,)) * traced
        return taken


@lru_cache(maxsize=2)
def cached_kernels(model: bytes) -> CachedKernels:
    """The runs of a sweep share what they have worked out."""
    return CachedKernels()
