"""Checking a model file and taking its shape from it, which a node does only while it boots."""

import struct
from array import array
from binascii import crc32

from wayside_node.compat import MICROPYTHON
from wayside_node.model import layout
from wayside_node.model.container import AGAIN, ModelError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.model import Model
    from wayside_node.model.container import Container


def read_sections(file: "Container") -> None:
    """List the sections, and check each against its CRC."""
    directory = _read_directory(file)
    offset = layout.HEADER_BYTES + len(directory)
    for at in range(0, len(directory), layout.LISTING_BYTES):
        tag, flags, size, crc = struct.unpack_from(layout.LISTING, directory, at)
        if tag in file.sections or offset + size > file.file_bytes:
            raise file.damaged("its directory")
        if _crc_of_next(file, size) != crc:
            raise file.damaged("section " + repr(tag)[2:-1])
        if flags & layout.REQUIRED and tag not in layout.KNOWN:
            raise _newer(file, "it needs section " + repr(tag)[2:-1])
        file.sections[tag] = (offset, size, flags)
        offset += size
    if offset != file.file_bytes:
        raise file.damaged("its directory")


def _read_directory(file: "Container") -> bytes:
    found_bytes = file.stream.seek(0, 2)
    file.stream.seek(0)
    header = file.stream.read(layout.HEADER_BYTES)
    if header[:4] != layout.MAGIC[: len(header)]:
        raise ModelError(f"{file.name}: not a Wayside model. Make one with `wayside train`.")
    if len(header) < layout.HEADER_BYTES:
        raise ModelError(f"{file.name}: cut off after {found_bytes} bytes. {AGAIN}")
    _, version, count, file.file_bytes, file.crc = struct.unpack(layout.HEADER, header)
    if version > layout.VERSION:
        raise _newer(file, f"format {version}, where this reads up to {layout.VERSION}")
    if found_bytes < file.file_bytes:
        raise ModelError(
            f"{file.name}: cut off after {found_bytes} of {file.file_bytes} bytes. {AGAIN}"
        )
    if count > layout.MAX_SECTIONS or found_bytes > file.file_bytes:
        raise file.damaged("its length")
    directory = file.stream.read(count * layout.LISTING_BYTES)
    whole = len(directory) == count * layout.LISTING_BYTES
    if not whole or crc32(directory, crc32(header[:-4])) != file.crc:
        raise file.damaged("its directory")
    return directory


def _crc_of_next(file: "Container", size: int) -> int:
    crc = 0
    piece = memoryview(bytearray(min(size, 1024 if MICROPYTHON else 1 << 20)))
    while size:
        if size < len(piece):
            piece = piece[:size]
        file.stream.readinto(piece)
        crc = crc32(piece, crc)
        size -= len(piece)
    return crc


def _newer(file: "Container", why: str) -> ModelError:
    return ModelError(
        f"{file.name}: made by a newer Wayside ({why}). Upgrade Wayside and flash again."
    )


def read_shape(model: "Model") -> None:
    """Everything but the tables themselves."""
    spodes = _read_head(model)
    _read_attributes(model)
    model.parents = struct.unpack(f"<{spodes}H", model.needed(b"PRNT", 2 * spodes))
    if spodes and max(model.parents) >= model.attribute_count:
        raise model.damaged("section PRNT")
    model.classes = model.names(b"CLAS", model.class_count)
    model.sharpness_q8 = None
    if b"CALB" in model.sections:
        data = model.needed(b"CALB", 2 * spodes + 2)
        model.sharpness_q8 = struct.unpack(f"<{spodes + 1}H", data)
        if max(model.sharpness_q8) > 4095:
            raise model.damaged("section CALB")
    model.row_bytes = model.row_entries * model.entry_bytes
    model.table_bytes = model.row_bytes * (1 + sum(model.seen[p] for p in model.parents))
    if model.sections.get(b"TABL", (0, 0, 0))[1] != model.table_bytes:
        raise model.damaged("section TABL")


def _read_head(model: "Model") -> int:
    head = struct.unpack(layout.HEAD, model.needed(b"HEAD", 12))
    model.attribute_count, model.class_count, spodes = head[:3]
    model.entry_bits, model.entry_unit, model.lane_terms = head[3:]
    # The fast kernels check no bounds, and these limits keep every sum below 2^30.
    if not (
        1 <= model.attribute_count <= layout.MAX_ATTRIBUTES
        and 2 <= model.class_count <= layout.MAX_CLASSES
        and spodes <= layout.MAX_SPODES
        and 1 <= model.entry_unit <= {8: 4096, 16: 16}.get(model.entry_bits, 0)
        and model.lane_terms
        and model.lane_terms % 4 == 0
    ):
        raise model.damaged("section HEAD")
    model.entry_bytes = layout.entry_bytes(model.class_count, model.entry_bits)
    return spodes


def _read_attributes(model: "Model") -> None:
    data = model.needed(b"ATTR", model.attribute_count * layout.ATTRIBUTE_BYTES)
    model.nominal = bytearray()
    model.scales = array("b")  # a reading is the value times 10 to this power
    model.bins = array("H")
    model.seen = array("H")  # the first so many bins may be a superparent's value
    model.first_entry = array("H")
    model.first_edge = array("H")
    model.row_entries = layout.FIRST_BIN_ENTRY
    edges = 0
    for at in range(0, len(data), layout.ATTRIBUTE_BYTES):
        nominal, scale, bins, seen = struct.unpack_from(layout.ATTRIBUTE, data, at)
        too_many = model.row_entries + bins > layout.FIRST_BIN_ENTRY + layout.MAX_BINS
        if too_many or seen > bins or not (bins or nominal):
            raise model.damaged("section ATTR")
        model.nominal.append(nominal)
        model.scales.append(scale)
        model.bins.append(bins)
        model.seen.append(seen)
        model.first_entry.append(model.row_entries)
        model.first_edge.append(edges)
        model.row_entries += bins
        edges += 0 if nominal else bins - 1
    model.all_edges = array("i", struct.unpack(f"<{edges}i", model.needed(b"EDGE", 4 * edges)))
    if edges and (
        min(model.all_edges) < -layout.MAX_READING or max(model.all_edges) > layout.MAX_READING
    ):
        raise model.damaged("section EDGE")
