"""What an ensemble's model file will weigh."""

import struct
from collections.abc import Sequence

from wayside.dataset import Attribute, Ints
from wayside_node.model import entry_bytes, layout

GOLDEN_VECTORS = 3
_OWN_SECTIONS = 10  # what `quantize` writes


def size_bytes(
    attributes: Sequence[Attribute],
    classes: Sequence[str],
    bins: Sequence[int] | Ints,
    parent_rows: Sequence[int] | Ints,
    entry_bits: int = 16,
) -> int:
    """The size of what `quantize` writes, counting a calibration section.

    `bins` has an item an attribute. `parent_rows` has one a SPODE: its superparent's bins, or
    for a nominal one its values that were seen in training.
    """
    levels = [level for attribute in attributes for level in attribute.levels or ()]
    names = [*classes, *(attribute.name for attribute in attributes), *levels]
    edges = sum(int(n) - 1 for a, n in zip(attributes, bins, strict=True) if a.levels is None)
    row_entries = layout.FIRST_BIN_ENTRY + int(sum(bins))
    return (
        layout.HEADER_BYTES
        + _OWN_SECTIONS * layout.LISTING_BYTES
        + struct.calcsize(layout.HEAD)
        + sum(2 + len(name.encode(errors="backslashreplace")) for name in names)
        + len(attributes) * layout.ATTRIBUTE_BYTES
        + 4 * edges
        + 4 * len(parent_rows)
        + 2
        + (1 + int(sum(parent_rows))) * row_entries * entry_bytes(len(classes), entry_bits)
        + GOLDEN_VECTORS * 4 * (len(attributes) + 2 * len(classes))
    )
