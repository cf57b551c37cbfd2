"""Writing the flash log and the saved state: in batches, capped, and never fatally."""

import json
import struct
from binascii import crc32

from wayside_node.compat import const
from wayside_node.errors import WaysideError
from wayside_node.store import frames
from wayside_node.store.frames import VEHICLE, frame, record
from wayside_node.store.segments import Segments
from wayside_node.vehicle import FIELDS, LOG_BYTES, Vehicle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.settings import Settings
    from wayside_node.store.storage import Storage

BATCH_BYTES = const(2048)
STATE_FILE = "state.bin"
VEHICLE_BYTES = frames.RECORD_HEADER_BYTES + LOG_BYTES
_ENOSPC = const(28)
_MAX_IDENTITY = const(16_000)
_MAX_STATE_BYTES = const(4096)


class Log:
    """Records wait in RAM until `flush`. A disk that fails costs records and nothing else."""

    def __init__(
        self,
        storage: "Storage",
        settings: "Settings",
        identity: "list[Any]",
        warn: "Callable[[str, str], None]",
    ) -> None:
        """`identity` is the board's ID, the node's name, the model's hash and its classes."""
        self._storage = storage
        self._warn = warn
        self._details = Segments(storage, "log-", settings.log_kb)
        self._totals = Segments(storage, "sum-", settings.totals_kb)
        self._identity_text = json.dumps(identity)
        if len(self._identity_text) > _MAX_IDENTITY:  # the classes then go by their numbers
            self._identity_text = json.dumps(identity[:3] + [[]])
        self._identity = crc32(self._identity_text.encode()) & 0x3FFFFFFF
        self._batch = bytearray(BATCH_BYTES)
        self._vehicle = bytearray(struct.pack("<BH", VEHICLE, LOG_BYTES) + bytes(LOG_BYTES))
        self._batched = 0
        self.batch_bytes = 0
        self.lost = 0
        self.boot = 1
        self._boot_claimed = False
        self._last_hour = b""

    def load(self) -> "tuple[list[int], list[int]]":
        """Take the next boot number, and give what the gauge and the pacing saved."""
        from wayside_node.store import parsing

        saved: dict[int, list[int]] = {}
        try:
            with self._storage.open(STATE_FILE) as file:
                data = file.read(_MAX_STATE_BYTES)
            for boot, identity, records, _ in parsing.frames(data, STATE_FILE):
                self.boot = boot + 1
                for kind, body in records:
                    saved[kind] = parsing.numbers_of(body)
                if frames.HOUR in saved:
                    self._last_hour = frame(
                        boot, identity, record(frames.HOUR, saved[frames.HOUR])
                    )
        except (OSError, WaysideError):
            pass
        if not saved:
            self._recover_boot()
        return saved.get(frames.GAUGE, []), saved.get(frames.PACING, [])

    def _recover_boot(self) -> None:
        """Without the saved state, go on from the log: a boot number must not be used twice."""
        try:
            self.boot = self._details.last_boot() + 1
        except OSError:
            return
        if self.boot > 1:
            self._warn("state", "The saved state is unreadable; the energy count starts again.")

    def add_vehicle(self, vehicle: Vehicle) -> None:
        """Packed, since there are so many. Other records are 32-bit numbers or text."""
        data, start, pack_into = self._vehicle, frames.RECORD_HEADER_BYTES, struct.pack_into
        for name, at, packing in FIELDS:
            pack_into(packing, data, start + at, getattr(vehicle, name))
        self.add(data)

    def add(self, data: "bytes | bytearray") -> None:
        end = self.batch_bytes + len(data)
        if end > BATCH_BYTES:
            self.lost += 1
            return
        self._batch[self.batch_bytes : end] = data
        self.batch_bytes = end
        self._batched += 1

    def flush(self, gauge: "list[int]", pacing: "list[int]", hour: bytes, totals: bytes) -> bool:
        """Write the batch, the state with its open `hour`, and any `totals`: records to keep.

        The result says whether `totals` reached the disk. A batch that did not is lost.
        """
        state = record(frames.GAUGE, gauge) + record(frames.PACING, pacing) + hour
        kept = False
        try:
            if not self._boot_claimed:
                self._claim_boot(state)
            # Totals go first: cut off here, the old state repeats an hour and loses none.
            if totals:
                self._write(self._totals.append, self._frame(totals))
            kept = True
            self._write(self._save, state)
            if self.batch_bytes:
                self._write(self._details.append, self._frame(self._batch[: self.batch_bytes]))
            failure = None
        except OSError as error:
            self.lost += self._batched
            failure = "The disk is full" if error.args[0] == _ENOSPC else f"{error!r}"
        self.batch_bytes = self._batched = 0
        if failure:
            self._warn("disk", failure + ": the log is losing records. Classifying goes on.")
        return kept

    def _frame(self, payload: "bytes | bytearray") -> bytes:
        return frame(self.boot, self._identity, payload)

    def _save(self, state: bytes) -> None:
        self._storage.replace(STATE_FILE, self._frame(state))

    def _claim_boot(self, state: bytes) -> None:
        """Before any record carries this boot's number, make sure that the next boot's differs."""
        name = "id-%08x.bin" % self._identity
        if name not in self._storage.names() or not self._storage.size(name):
            data = self._frame(record(frames.IDENTITY, (), self._identity_text))
            self._write(lambda data: self._storage.replace(name, data), data)
        if self._last_hour:
            self._write(self._totals.append, self._last_hour)
            self._last_hour = b""
        self._write(self._save, state)
        self._boot_claimed = True
        self._identity_text = ""

    def _write(self, write: "Callable[[bytes], None]", data: bytes) -> None:
        while True:
            try:
                return write(data)
            except OSError as error:
                if error.args[0] != _ENOSPC or not self._details.drop_oldest():
                    raise


def __getattr__(name: str) -> "Any":
    """The released names of `sizing`'s functions, at no cost to a node's heap."""
    if name not in ("days_of_detail", "totals_kb"):
        raise AttributeError(name)
    from wayside_node.store import sizing

    return getattr(sizing, name)
