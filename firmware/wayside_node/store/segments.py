"""A capped run of numbered files: new frames go on the last, and the first is deleted."""

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.store.storage import Storage

# One file in this many goes at a rotation, so the rest of the cap is always kept.
FILES = const(8)


class Segments:
    def __init__(self, storage: "Storage", prefix: str, cap_kb: int) -> None:
        self._storage = storage
        self._prefix = prefix
        self._file_bytes = cap_kb * 1024 // FILES
        self._numbers: list[int] = []
        self._last_bytes = -1

    def _name(self, number: int) -> str:
        return "%s%06d.bin" % (self._prefix, number)

    def _survey(self) -> None:
        if self._last_bytes >= 0:
            return
        start = len(self._prefix)
        self._numbers = sorted(
            int(name[start:-4])
            for name in self._storage.names()
            if name[start:-4].isdigit() and name == self._name(int(name[start:-4]))
        )
        self._last_bytes = (
            self._storage.size(self._name(self._numbers[-1])) if self._numbers else 0
        )

    def append(self, data: bytes) -> None:
        self._survey()
        numbers = self._numbers
        if not numbers or (self._last_bytes and self._last_bytes + len(data) > self._file_bytes):
            numbers.append(numbers[-1] + 1 if numbers else 1)
            self._last_bytes = 0
        size = self._last_bytes + len(data)
        # If anything fails from here on, the disk and not our memory says how things stand.
        self._last_bytes = -1
        while len(numbers) > FILES:
            self._storage.remove(self._name(numbers.pop(0)))
        self._storage.append(self._name(numbers[-1]), data)
        self._last_bytes = size

    def drop_oldest(self) -> bool:
        """Make room on a full disk, but never by deleting the newest records."""
        self._survey()
        if len(self._numbers) < 2:
            return False
        self._storage.remove(self._name(self._numbers.pop(0)))
        return True

    def last_boot(self) -> int:
        """The highest boot number in the newest files, or 0."""
        from wayside_node.store.parsing import highest_boot

        self._survey()
        highest = 0
        for number in self._numbers[-2:]:
            with self._storage.open(self._name(number)) as file:
                highest = max(highest, highest_boot(file))
        return highest
