"""The constants of the model file. docs/model-format.md gives it byte by byte."""

from wayside_node.compat import const

MAGIC = b"WAYS"
VERSION = const(1)
HEADER = "<4sHHII"  # magic, version, sections, file bytes, CRC of the header and directory
HEADER_BYTES = const(16)
LISTING = "<4sIII"  # tag, flags, bytes, CRC
LISTING_BYTES = const(16)
REQUIRED = const(1)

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
