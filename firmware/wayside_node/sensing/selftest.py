"""The known answer that the stop rules' kernels must give."""

from array import array

from wayside_node.compat import const
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DIGEST = const(952533)


def passes(_: None, kernels: "Any") -> bool:
    """Read four attributes of two bins and three classes, from 8-bit and from 16-bit tables."""
    tables = bytearray(n * n * 3 % 251 >> (n >> 4) for n in range(64))
    first, bins, unread = array("H", (0, 2, 4, 6)), array("H", (2, 2, 2, 2)), bytearray(4)
    digest = 0
    for entry_bytes, cell_bytes in ((3, 1), (8, 2)):
        state = array("i", [3, 4, entry_bytes, cell_bytes] + [1] * 7)
        kernels.clear(state, unread)
        for attribute in range(4):
            unread[attribute] = 0
            lead = kernels.add(state, tables, first[attribute] + attribute % 2)
            for word in [lead, kernels.certain(state, tables, first, bins, unread)] + list(state):
                digest = (digest * 31 + word) % 16_777_213
    return digest == _DIGEST


def failure(_: None) -> WaysideError:
    return WaysideError("No kernel of the stop rules passes its self-test. Flash the node again.")
