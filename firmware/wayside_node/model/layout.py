"""The constants of the model file. docs/model-format.md gives it byte by byte."""

from wayside_node.compat import const

MAGIC = b"WAYS"
VERSION = const(1)
HEADER = "<4sHHII"  # magic, version, sections, file bytes, CRC of the header and directory
HEADER_BYTES = const(16)
LISTING = "<4sIII"  # tag, flags, bytes, CRC
LISTING_BYTES = const(16)
REQUIRED = const(1)
KNOWN = (
    b"HEAD", b"CLAS", b"NAME", b"LEVL", b"ATTR", b"EDGE", b"PRNT", b"TABL", b"GOLD", b"CALB",
    b"INFO", b"FRNT", b"COST", b"READ", b"STOP", b"CURV",
)  # fmt: skip

HEAD = "<6H"  # attributes, classes, SPODEs, entry bits, entry unit, lane terms
ATTRIBUTE = "<BbHH"  # nominal, decimal scale, bins, bins seen in training
ATTRIBUTE_BYTES = const(6)

# Every row starts with the entry that missing values share, then the prior, then the bins.
PRIOR_ENTRY = const(1)
FIRST_BIN_ENTRY = const(2)

MAX_SECTIONS = const(64)
MAX_ATTRIBUTES = const(1000)
MAX_CLASSES = const(255)
MAX_SPODES = const(255)
MAX_BINS = const(16_000)  # over all attributes
MAX_FILE_BYTES = const(500_000_000)

MAX_READING = const(0x1FFFFFFF)
MISSING = const(0x3FFFFFFF)


def entry_bytes(classes: int, entry_bits: int) -> int:
    """16-bit entries are padded to whole words, which hold two classes each."""
    return classes if entry_bits == 8 else (classes + 1) // 2 * 4
