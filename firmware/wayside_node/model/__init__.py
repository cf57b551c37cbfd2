"""The only decoder of the model file."""

import struct
from array import array

from wayside_node.compat import const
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
        from wayside_node.model.reading import read_shape

        super().__init__(stream, name)
        read_shape(self)
        self._read_tables(resident_bytes)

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
            raise self.damaged("section GOLD")
        vectors = []
        for at in range(0, len(data), 4 * words):
            values = struct.unpack_from(f"<{words}i", data, at)
            nb, whole = values[split : -self.class_count], values[-self.class_count :]
            vectors.append((array("i", values[:split]), nb, whole))
        return vectors
