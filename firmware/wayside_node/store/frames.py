"""The one container for all that the node stores: checksummed frames of typed records.

docs/log-format.md gives the bytes. Later versions keep the frame's header and checksum.
"""

import struct
from binascii import crc32

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

VERSION = const(1)
MAGIC = b"WL"
HEADER = "<2sBHII"  # magic, version, payload bytes, boot, identity
HEADER_BYTES = const(13)
FRAME_OVERHEAD_BYTES = const(17)
RECORD_HEADER_BYTES = const(3)
HOUR_NUMBERS = const(7)  # before its counts
STATE_FILE = "state.bin"

VEHICLE = const(1)
HEARTBEAT = const(2)
BOOT = const(3)
ERROR = const(4)
HOUR = const(5)  # only released firmware wrote hours and their tallies
ANCHOR = const(6)
IDENTITY = const(7)
GAUGE = const(8)
PACING = const(9)
TALLY = const(10)  # follows its hour
RUN = const(11)
WAKE = const(12)  # the latch's note in version 0.1.0, which no later one follows
# Each of these is the saved state of one part, as GAUGE and PACING are.
LATCH = const(20)
SELF_TESTS = const(21)
SOURCE = const(22)
CONVOY = const(23)
NEXT_BEAT = const(24)
SCHEDULE = const(25)
REFERENCE = const(30)
QUARTERS = const(13)
UPLINK = const(14)  # the cursors of the two parts that report home
RELAY = const(15)


def record(kind: int, numbers: "Sequence[int]", text: str = "") -> bytes:
    return wrapped(kind, struct.pack("<%di" % len(numbers), *numbers) + text.encode())


def wrapped(kind: int, body: bytes) -> bytes:
    return struct.pack("<BH", kind, len(body)) + body


def frame(boot: int, identity: int, payload: "bytes | bytearray") -> bytes:
    data = struct.pack(HEADER, MAGIC, VERSION, len(payload), boot, identity) + payload
    return data + struct.pack("<I", crc32(data))
