"""The only decoder of the model file. docs/model-format.md gives the file byte by byte."""

import struct
from array import array
from binascii import crc32

from wayside_node.compat import const
from wayside_node.errors import WaysideError
from wayside_node.model import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_READING = const(0x1FFFFFFF)
MISSING = const(0x3FFFFFFF)
RESIDENT_BYTES = const(139_264)  # 136 KB: larger tables stay in flash on any board

_KNOWN = b"HEAD CLAS NAME LEVL ATTR EDGE PRNT TABL GOLD CALB INFO FRNT COST READ STOP CURV ROAD"


def entry_bytes(classes: int, entry_bits: int) -> int:
    """16-bit entries are padded to whole words, which hold two classes each."""
    return classes if entry_bits == 8 else (classes + 1) // 2 * 4


class ModelError(WaysideError):
    """The model file cannot be used."""


class Container:
    """Checks the whole of `stream`, and keeps it to read sections on demand."""

    def __init__(self, stream: "Any", name: str) -> None:
        self.stream = stream
        self.name = name
        self.sections: "dict[bytes, tuple[int, int, int]]" = {}  # offset, bytes, flags
        directory = self._read_directory()
        offset = layout.HEADER_BYTES + len(directory)
        piece = memoryview(bytearray(min(self.file_bytes, 1024)))
        for at in range(0, len(directory), layout.LISTING_BYTES):
            tag, flags, size, crc = struct.unpack_from(layout.LISTING, directory, at)
            if tag in self.sections or offset + size > self.file_bytes:
                raise self.damaged("its directory")
            found = 0
            for left in range(size, 0, -len(piece)):
                self.stream.readinto(piece[:left])
                found = crc32(piece[:left], found)
            if found != crc:
                raise self.damaged(tag)
            if flags & layout.REQUIRED and tag not in _KNOWN.split():
                raise self._newer("it needs section " + repr(tag)[2:-1])
            self.sections[tag] = (offset, size, flags)
            offset += size
        if offset != self.file_bytes:
            raise self.damaged("its directory")

    def _read_directory(self) -> bytes:
        found_bytes = self.at(0).seek(0, 2)
        header = self.at(0).read(layout.HEADER_BYTES)
        if header[:4] != layout.MAGIC[: len(header)]:
            raise ModelError(f"{self.name}: not a Wayside model. Make one with `wayside train`.")
        if len(header) < layout.HEADER_BYTES:
            raise self._broken(f"cut off after {found_bytes} bytes")
        version, count, self.file_bytes, self.crc = struct.unpack_from("<HHII", header, 4)
        if version > layout.VERSION:
            raise self._newer(f"format {version}, where this reads up to {layout.VERSION}")
        if found_bytes < self.file_bytes:
            raise self._broken(f"cut off after {found_bytes} of {self.file_bytes} bytes")
        if count > layout.MAX_SECTIONS or found_bytes > self.file_bytes:
            raise self.damaged("its length")
        directory = self.stream.read(count * layout.LISTING_BYTES)
        whole = len(directory) == count * layout.LISTING_BYTES
        if not whole or crc32(directory, crc32(header[:-4])) != self.crc:
            raise self.damaged("its directory")
        return directory

    def _newer(self, why: str) -> ModelError:
        return ModelError(
            f"{self.name}: made by a newer Wayside ({why}). Upgrade Wayside and flash again."
        )

    def _broken(self, how: str) -> ModelError:
        return ModelError(f"{self.name}: {how}. Copy the file again, or train the model again.")

    def damaged(self, place: "str | bytes") -> ModelError:
        """`place` is in words, or is a section's tag."""
        words = place if isinstance(place, str) else "section " + repr(place)[2:-1]
        return self._broken("damaged in " + words)

    def at(self, offset: int) -> "Any":
        """The stream, there. While that is None, `name` is the file to open."""
        try:
            self.stream = self.stream or open(self.name, "rb")
        except OSError:
            raise ModelError(f"{self.name}: cannot be opened. Name a file from `wayside train`.")
        self.stream.seek(offset)
        return self.stream

    def close(self) -> None:
        """Spare the open file's buffer until it is next needed."""
        self.stream.close()
        self.stream = None

    def section(self, tag: bytes) -> "bytes | None":
        """A section's bytes, or None if the file has no such section."""
        if tag not in self.sections:
            return None
        offset, size, _ = self.sections[tag]
        return self.at(offset).read(size)

    def needed(self, tag: bytes, size: int = -1) -> bytes:
        """A section that must be there, and be of `size` bytes if that is given."""
        data = self.section(tag)
        if data is None or 0 <= size != len(data):
            raise self.damaged(tag)
        return data

    def names(self, tag: bytes, count: int) -> "list[str]":
        """A section that holds `count` texts, each after its length."""
        data = self.needed(tag)
        names = []
        at = 0
        try:
            while at + 2 <= len(data):
                size = data[at] | data[at + 1] << 8
                at += 2 + size
                names.append(str(data[at - size : at], "utf-8"))
        except UnicodeError:
            at = -1
        if at != len(data) or len(names) != count:
            raise self.damaged(tag)
        return names


class Model(Container):
    """A checked model. `stream` must stay open: names and large tables are read on demand.

    Tables hold costs, which are negative log2 probabilities in `entry_unit` 4096ths of a bit.
    Tables over `resident_bytes` are `paged`: naive Bayes stays in RAM, beside room for one row.
    """

    attribute_count: int
    class_count: int
    classes: "list[str]"
    parents: "tuple[int, ...]"
    sharpness_q8: "tuple[int, ...] | None"
    entry_bits: int
    entry_unit: int
    entry_bytes: int
    lane_terms: int
    row_entries: int
    row_bytes: int
    table_bytes: int
    all_edges: "array[int]"
    # By attribute:
    nominal: bytearray
    scales: "array[int]"
    bins: "array[int]"
    seen: "array[int]"
    first_entry: "array[int]"
    first_edge: "array[int]"

    def __init__(
        self, stream: "Any", name: str = "model", resident_bytes: int = RESIDENT_BYTES
    ) -> None:
        super().__init__(stream, name)
        spodes = self._read_head()
        self._read_attributes()
        self.parents = self._numbers(b"PRNT", "H", spodes, 0, self.attribute_count - 1)
        self.classes = self.names(b"CLAS", self.class_count)
        self.sharpness_q8 = None
        if b"CALB" in self.sections:
            self.sharpness_q8 = self._numbers(b"CALB", "H", spodes + 1, 0, 4095)
        self.row_bytes = self.row_entries * self.entry_bytes
        self.table_bytes = self.row_bytes
        for parent in self.parents:
            self.table_bytes += self.row_bytes * self.seen[parent]
        if self.sections.get(b"TABL", (0, 0))[1] != self.table_bytes:
            raise self.damaged(b"TABL")
        self._read_tables(resident_bytes)

    def _numbers(self, tag: bytes, kind: str, count: int, low: int, high: int) -> "Any":
        shape = f"<{count}{kind}"
        numbers = struct.unpack(shape, self.needed(tag, struct.calcsize(shape)))
        if count and (min(numbers) < low or max(numbers) > high):
            raise self.damaged(tag)
        return numbers

    def _read_head(self) -> int:
        attributes, classes, spodes, bits, unit, lanes = self._numbers(b"HEAD", "H", 6, 0, 65535)
        # The fast kernels check no bounds, and these limits keep every sum below 2^30.
        if not (
            1 <= attributes <= layout.MAX_ATTRIBUTES
            and 2 <= classes <= layout.MAX_CLASSES
            and spodes <= layout.MAX_SPODES
            and 1 <= unit <= {8: 4096, 16: 16}.get(bits, 0)
            and lanes
            and lanes % 4 == 0
        ):
            raise self.damaged(b"HEAD")
        self.attribute_count, self.class_count = attributes, classes
        self.entry_bits, self.entry_unit, self.lane_terms = bits, unit, lanes
        self.entry_bytes = entry_bytes(classes, bits)
        return spodes

    def _read_attributes(self) -> None:
        data = self.needed(b"ATTR", self.attribute_count * layout.ATTRIBUTE_BYTES)
        self.nominal = bytearray()
        self.scales = array("b")  # a reading is the value times 10 to this power
        self.bins = array("H")
        self.seen = array("H")  # the first so many bins may be a superparent's value
        self.first_entry = array("H")
        self.first_edge = array("H")
        entries = layout.FIRST_BIN_ENTRY
        edges = 0
        for at in range(0, len(data), layout.ATTRIBUTE_BYTES):
            nominal, scale, bins, seen = struct.unpack_from(layout.ATTRIBUTE, data, at)
            if (
                entries + bins > layout.FIRST_BIN_ENTRY + layout.MAX_BINS
                or seen > bins
                or not bins + nominal
            ):
                raise self.damaged(b"ATTR")
            self.nominal.append(nominal)
            self.scales.append(scale)
            self.bins.append(bins)
            self.seen.append(seen)
            self.first_entry.append(entries)
            self.first_edge.append(edges)
            entries += bins
            edges += 0 if nominal else bins - 1
        self.row_entries = entries
        self.all_edges = array("i", self._numbers(b"EDGE", "i", edges, -MAX_READING, MAX_READING))

    def _read_tables(self, resident_bytes: int) -> None:
        self._tables_at, size, _ = self.sections[b"TABL"]
        paged_bytes = min(size, 2 * self.row_bytes)
        try:
            self.tables = bytearray(size if size <= resident_bytes else paged_bytes)
        except MemoryError:
            try:
                self.tables = bytearray(paged_bytes)
            except MemoryError:
                raise ModelError(
                    f"{self.name}: needs {paged_bytes} bytes of RAM in one piece, which this "
                    "board lacks. Train again with a smaller --max-bytes."
                )
        self.paged = len(self.tables) < size
        self.at(self._tables_at).readinto(self.tables)
        self._page = memoryview(self.tables)[self.row_bytes :]

    def page_out(self) -> None:
        """Give up the RAM of the SPODEs' rows. Every pool must then `follow_tables`."""
        self._read_tables(0)

    def page_in(self, offset: int) -> None:
        """Read the row that starts `offset` bytes into the tables to just after naive Bayes."""
        self.stream.seek(self._tables_at + offset)
        self.stream.readinto(self._page)

    def attribute_names(self) -> "list[str]":
        return self.names(b"NAME", self.attribute_count)

    def levels(self) -> "list[list[str] | None]":
        """Each nominal attribute's values. A value's reading is its index here."""
        counts = [bins if nominal else 0 for nominal, bins in zip(self.nominal, self.bins)]
        names = self.names(b"LEVL", sum(counts))
        levels: "list[list[str] | None]" = []
        at = 0
        for nominal, count in zip(self.nominal, counts):
            levels.append(names[at : at + count] if nominal else None)
            at += count
        return levels

    def edges(self, attribute: int) -> "array[int]":
        """The highest reading of each of a numeric attribute's bins but the last."""
        first = self.first_edge[attribute]
        return self.all_edges[first : first + self.bins[attribute] - 1]

    def bin_of(self, attribute: int, reading: int) -> int:
        """The bin that a reading falls in, or -1 if it is missing or no known value."""
        bins = self.bins[attribute]
        if self.nominal[attribute]:
            return reading if 0 <= reading < bins else -1
        if reading >= MISSING:
            return -1
        first = self.first_edge[attribute]
        found = 0
        while found < bins - 1 and reading > self.all_edges[first + found]:
            found += 1
        return found

    def nb_cost(self, entry: int, label: int) -> int:
        """One cell of naive Bayes. `entry` is PRIOR_ENTRY, or `first_entry[attribute] + bin`."""
        at = entry * self.entry_bytes
        if self.entry_bits == 8:
            return self.tables[at + label]
        at += 2 * label
        return self.tables[at] | self.tables[at + 1] << 8

    def golden_vectors(self) -> "list[tuple[array[int], tuple[int, ...], tuple[int, ...]]]":
        """Readings, with the costs that naive Bayes and the whole ensemble must give them."""
        data = self.needed(b"GOLD")
        split = self.attribute_count
        words = split + 2 * self.class_count
        if not data or len(data) % (4 * words):
            raise self.damaged(b"GOLD")
        vectors = []
        for at in range(0, len(data), 4 * words):
            values = struct.unpack_from(f"<{words}i", data, at)
            nb, whole = values[split : -self.class_count], values[-self.class_count :]
            vectors.append((array("i", values[:split]), nb, whole))
        return vectors
