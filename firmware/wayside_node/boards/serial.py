"""The console's bytes, over whatever MicroPython's standard streams are on this board."""

import select
import sys

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A host that is reading empties the USB buffer within a frame or two.
_PATIENCE_MS = const(4)


def _poller(stream: "Any", event: int) -> "Any":
    poller = select.poll()
    poller.register(stream, event)
    return poller


def _ready(poller: "Any", timeout_ms: int) -> bool:
    for _ in poller.ipoll(timeout_ms):
        return True
    return False


class Serial:
    def __init__(self) -> None:
        self._input: Any = sys.stdin.buffer
        self._output: Any = sys.stdout.buffer
        self._readable = _poller(sys.stdin, select.POLLIN)
        self._writable = _poller(sys.stdout, select.POLLOUT)
        self._byte = bytearray(1)
        self._stalled = False

    def wait_for_input(self, timeout_ms: int) -> bool:
        return _ready(self._readable, timeout_ms)

    def read_byte(self) -> int:
        if _ready(self._readable, 0) and self._input.readinto(self._byte):
            return self._byte[0]
        return -1

    def write(self, data: bytes, asked: bool) -> bool:
        if self._stalled:
            if not _ready(self._writable, _PATIENCE_MS if asked else 0):
                return False
            self._stalled = False
            self._output.write(b"\n")  # ends the half line
        if asked and _ready(self._writable, _PATIENCE_MS):
            self._stalled = self._output.write(data) != len(data)
            return not self._stalled
        # A poll promises room for one byte. A write of more than there is room for blocks for
        # half a second when the port is open but unread.
        for at in range(len(data)):
            if not _ready(self._writable, _PATIENCE_MS):
                self._stalled = True
                return False
            self._output.write(data, at, 1)
        return True
