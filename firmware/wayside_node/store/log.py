"""Writing the flash log and the saved state: in batches, capped, and never fatally."""

from wayside_node.compat import const
from wayside_node.store import frames
from wayside_node.store.frames import STATE_FILE, VEHICLE, frame, record
from wayside_node.store.segments import FILES, Segments
from wayside_node.vehicle import LOG_BYTES, SHORT_LOG_BYTES, Vehicle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.settings import Settings
    from wayside_node.store.storage import Storage

BATCH_BYTES = const(2048)
VEHICLE_BYTES = frames.RECORD_HEADER_BYTES + LOG_BYTES
_HEADER_BYTES = const(3)  # a record's kind, and its length in two bytes
_ENOSPC = const(28)
_BLOCK_BYTES = const(4000)  # a smaller file takes a whole block of the flash as well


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
        self._details = Segments(storage, "log-", settings.log_kb * 1024 // FILES, FILES)
        totals_bytes = max(settings.totals_kb * 1024 // FILES, _BLOCK_BYTES)
        self.totals = Segments(storage, "sum-", totals_bytes, 0)
        self._who, self._about = identity, settings.about.__dict__
        self._identity_text = ""
        self.identity = 0
        self._batch = bytearray(BATCH_BYTES + LOG_BYTES - SHORT_LOG_BYTES)
        self._batched = 0
        self.batch_bytes = 0
        self.lost = 0
        # Drawn by chance for an empty disk, so that it differs after a wipe, as boots do not.
        self.run = 0
        self.boot = 1
        self.earlier = 0  # the run's vehicles before this boot
        # This boot's last anchor. It heads each file of totals, so that any of them can be dated.
        self.anchor = b""
        self._boot_claimed = False
        self._unfinished = b""

    def load(self, state: "tuple[int, int, list[tuple[int, bytes]]]") -> None:
        """Take the next boot number, after that of `parsing.saved_state`."""
        from wayside_node.store import parsing

        logs = (self._details, self.totals)
        storage = self._storage
        self.boot, self._unfinished, saved = parsing.next_boot(state, storage, logs, self._warn)
        self.run, self.earlier = saved[frames.RUN][:2]
        self.identity, self._identity_text = parsing.identity_of(self._who, self.run, self._about)

    def resume(self) -> None:
        """After `load`: go on with the last boot, whose quarters are still open."""
        self.boot -= 1
        self._boot_claimed = True
        self._unfinished, self._identity_text = b"", ""

    def add_vehicle(self, vehicle: Vehicle) -> None:
        """Packed, since there are so many. Other records are 32-bit numbers or text."""
        batch, at = self._batch, self.batch_bytes + _HEADER_BYTES
        length = LOG_BYTES if vehicle.direction or vehicle.speed_kmh else SHORT_LOG_BYTES
        if at + length > BATCH_BYTES:
            self.lost += 1
            return
        batch[at - 3], batch[at - 2], batch[at - 1] = VEHICLE, length, 0
        vehicle.pack(batch, at)
        self.batch_bytes = at + length
        self._batched += 1

    def add(self, data: "bytes | bytearray") -> None:
        end = self.batch_bytes + len(data)
        if end > BATCH_BYTES:
            self.lost += 1
            return
        self._batch[self.batch_bytes : end] = data
        self.batch_bytes = end
        self._batched += 1

    def flush(self, state: bytes, totals: bytes) -> bool:
        """Write any `totals`, which are records to keep, then the state, and then the batch.

        The result says whether `totals` reached the disk. A batch that did not is lost.
        """
        kept = False
        try:
            if not self._boot_claimed:
                self._claim_boot(state)
            # Totals go first: cut off here, the old state repeats quarters and loses none.
            if totals:
                if self.totals.starts_file(len(totals) + frames.FRAME_OVERHEAD_BYTES):
                    totals = self.anchor + totals
                self._keep(self.totals.append, self._frame(totals))
            kept = True
            self._keep(self._save, state)
            if self.batch_bytes:
                batch = self._frame(self._batch[: self.batch_bytes])
                self._keep(self._details.append, batch, False)
            failure = None
        except OSError as error:
            self.lost += self._batched
            failure = "The disk is full" if error.args[0] == _ENOSPC else f"{error!r}"
        self.batch_bytes = self._batched = 0
        if failure:
            self._warn("disk", failure + ": the log is losing records. Classifying goes on.")
        return kept

    def _frame(self, payload: "bytes | bytearray") -> bytes:
        return frame(self.boot, self.identity, payload)

    def _save(self, state: bytes) -> None:
        self._storage.replace(STATE_FILE, self._frame(state))

    def _claim_boot(self, state: bytes) -> None:
        """Before any record carries this boot's number, make sure that the next boot's differs."""
        name = "id-%08x.bin" % self.identity
        if name not in self._storage.names() or not self._storage.size(name):
            data = self._frame(record(frames.IDENTITY, (), self._identity_text))
            self._keep(lambda data: self._storage.replace(name, data), data)
        if self._unfinished:
            self._keep(self.totals.append, self._unfinished)
            self._unfinished = b""
        self._keep(self._save, state)
        self._boot_claimed = True
        self._identity_text = ""

    def _keep(self, write: "Callable[[bytes], None]", data: bytes, totals: bool = True) -> None:
        """On a full disk, old vehicles make room for anything. For the totals and the state all
        vehicles do, and only then the oldest totals.
        """
        while True:
            try:
                return write(data)
            except OSError as error:
                if error.args[0] != _ENOSPC or not (
                    self._details.drop_oldest(0 if totals else 1)
                    or (totals and self.totals.drop_oldest(1))
                ):
                    raise


def __getattr__(name: str) -> "Any":
    """The released names of `sizing`'s functions, at no cost to a node's heap."""
    if name not in ("days_of_detail", "totals_kb"):
        raise AttributeError(name)
    from wayside_node.store import sizing

    return getattr(sizing, name)
