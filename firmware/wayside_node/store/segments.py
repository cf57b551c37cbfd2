"""A run of numbered files: new frames go on the last, and the first is deleted."""

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.store.storage import Storage

# One file in this many goes at a rotation, so the rest of the cap is always kept.
FILES = const(8)


class Segments:
    def __init__(self, storage: "Storage", prefix: str, file_bytes: int, most_files: int) -> None:
        """With `most_files` 0, a file goes only by `drop_oldest`."""
        self._storage = storage
        self._prefix = prefix
        self._file_bytes = file_bytes
        self._most_files = most_files
        self._last = 0
        self._last_bytes = -1  # unknown

    def _name(self, number: int) -> str:
        return "%s%06d.bin" % (self._prefix, number)

    def names(self) -> "list[str]":
        """Oldest first."""
        start = len(self._prefix)
        return sorted(
            name
            for name in self._storage.names()
            if name[start:-4].isdigit() and name == self._name(int(name[start:-4]))
        )

    def starts_file(self, size: int) -> bool:
        """Whether so many bytes would be the first of their file."""
        if self._last_bytes < 0:
            names = self.names()
            self._last = int(names[-1][len(self._prefix) : -4]) if names else max(self._last, 1)
            self._last_bytes = self._storage.size(names[-1]) if names else 0
        return not self._last_bytes or self._last_bytes + size > self._file_bytes

    def append(self, data: bytes) -> None:
        rotating = self.starts_file(len(data)) and self._last_bytes
        size = len(data) + (0 if rotating else self._last_bytes)
        # If anything fails from here on, the disk and not our memory says how things stand.
        self._last_bytes = -1
        if rotating:
            self._last += 1
            while self._most_files and self.drop_oldest(self._most_files - 1):
                pass
        self._storage.append(self._name(self._last), data)
        self._last_bytes = size

    def drop_oldest(self, least_files: int) -> bool:
        """Delete a file, unless only `least_files` are left."""
        names = self.names()
        if len(names) <= least_files:
            return False
        self._last_bytes = -1
        self._storage.remove(names[0])
        return True
