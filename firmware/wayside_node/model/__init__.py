"""The only decoder of the model file."""

import struct
from array import array

from wayside_node.compat import const
from wayside_node.model import layout
from wayside_node.model.container import Container, ModelError
from wayside_node.model.layout import MAX_READING, MISSING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["MAX_READING", "MISSING", "Model", "ModelError"]

RESIDENT_BYTES = const(139_264)  # 136 KB: larger tables stay in flash on any board


class Model(Container):
    """A checked model. `stream` must stay open: names and large tables are read on demand.

    Tables hold costs, which are negative log2 probabilities in `entry_unit` 4096ths of a bit.
    Tables over `resident_bytes` are `paged`: naive Bayes stays in RAM, beside room for one row.
    """

    def __init__(
        self, stream: "Any", name: str = "model", resident_bytes: int = RESIDENT_BYTES
    ) -> None:
        super().__init__(stream, name)
        spodes = self._read_head()
        self._read_attributes()
        self.parents = struct.unpack(f"<{spodes}H", self.needed(b"PRNT", 2 * spodes))
        if spodes and max(self.parents) >= self.attribute_count:
            raise self.damaged("section PRNT")
        self._read_tables(resident_bytes)
        self.classes = self.names(b"CLAS", self.class_count)
        self.sharpness_q8 = None
        if b"CALB" in self.sections:
            data = self.needed(b"CALB", 2 * spodes + 2)
            self.sharpness_q8 = struct.unpack(f"<{spodes + 1}H", data)
            if max(self.sharpness_q8) > 4095:
                raise self.damaged("section CALB")

    def _read_head(self) -> int:
        head = struct.unpack(layout.HEAD, self.needed(b"HEAD", 12))
        self.attribute_count, self.class_count, spodes = head[:3]
        self.entry_bits, self.entry_unit, self.lane_terms = head[3:]
        # The fast kernels check no bounds, and these limits keep every sum below 2^30.
        if not (
            1 <= self.attribute_count <= layout.MAX_ATTRIBUTES
            and 2 <= self.class_count <= layout.MAX_CLASSES
            and spodes <= layout.MAX_SPODES
            and 1 <= self.entry_unit <= {8: 4096, 16: 16}.get(self.entry_bits, 0)
            and self.lane_terms
            and self.lane_terms % 4 == 0
        ):
            raise self.damaged("section HEAD")
        self.entry_bytes = layout.entry_bytes(self.class_count, self.entry_bits)
        return spodes

    def _read_attributes(self) -> None:
        data = self.needed(b"ATTR", self.attribute_count * layout.ATTRIBUTE_BYTES)
        self.nominal = bytearray()
        self.scales = array("b")  # a reading is the value times 10 to this power
        self.bins = array("H")
        self.seen = array("H")  # the first so many bins may be a superparent's value
        self.first_entry = array("H")
        self._first_edge = array("H")
        self.row_entries = layout.FIRST_BIN_ENTRY
        edges = 0
        for at in range(0, len(data), layout.ATTRIBUTE_BYTES):
            nominal, scale, bins, seen = struct.unpack_from(layout.ATTRIBUTE, data, at)
            too_many = self.row_entries + bins > layout.FIRST_BIN_ENTRY + layout.MAX_BINS
            if too_many or seen > bins or not (bins or nominal):
                raise self.damaged("section ATTR")
            self.nominal.append(nominal)
            self.scales.append(scale)
            self.bins.append(bins)
            self.seen.append(seen)
            self.first_entry.append(self.row_entries)
            self._first_edge.append(edges)
            self.row_entries += bins
            edges += 0 if nominal else bins - 1
        self._edges = array("i", struct.unpack(f"<{edges}i", self.needed(b"EDGE", 4 * edges)))
        if edges and (min(self._edges) < -MAX_READING or max(self._edges) > MAX_READING):
            raise self.damaged("section EDGE")

    def _read_tables(self, resident_bytes: int) -> None:
        self.row_bytes = self.row_entries * self.entry_bytes
        self.table_bytes = self.row_bytes * (1 + sum(self.seen[p] for p in self.parents))
        self._tables_at, size, _ = self.sections.get(b"TABL", (0, 0, 0))
        if size != self.table_bytes:
            raise self.damaged("section TABL")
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
        self.stream.seek(self._tables_at)
        self.stream.readinto(self.tables)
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
        first = self._first_edge[attribute]
        return self._edges[first : first + self.bins[attribute] - 1]

    def bin_of(self, attribute: int, reading: int) -> int:
        """The bin that a reading falls in, or -1 if it is missing or no known value."""
        bins = self.bins[attribute]
        if self.nominal[attribute]:
            return reading if 0 <= reading < bins else -1
        if reading >= MISSING:
            return -1
        first = self._first_edge[attribute]
        found = 0
        while found < bins - 1 and reading > self._edges[first + found]:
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
            raise self.damaged("section GOLD")
        vectors = []
        for at in range(0, len(data), 4 * words):
            values = struct.unpack_from(f"<{words}i", data, at)
            nb, whole = values[split : -self.class_count], values[-self.class_count :]
            vectors.append((array("i", values[:split]), nb, whole))
        return vectors
