"""Bytes to and from a board's serial port, with deadlines."""

import time
from contextlib import suppress
from typing import Self

from wayside.device.ports import NoBoard, find_port, has_flow_control, open_port

_MAX_PENDING_BYTES = 1 << 20
_PIECE_BYTES = 256  # a board behind a UART has no flow control, and this much buffer
_PAUSE_S = 0.01


class BoardLost(NoBoard):
    """The board was there, and was then unplugged or reset."""


class Link:
    """An open port, given or found. With `wait_s`, it waits that long for a board to appear.

    Every method raises `BoardLost` once the board is unplugged or resets.
    """

    def __init__(self, port: str | None = None, wait_s: float = 0) -> None:
        deadline_s = time.monotonic() + wait_s
        while True:
            try:
                self.port = find_port(port)
                self._serial = open_port(self.port)
                break
            except NoBoard:
                if time.monotonic() >= deadline_s:
                    raise
                time.sleep(0.2)
        self._pending = b""
        self._pause_s = 0 if has_flow_control(self.port) else _PAUSE_S

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with suppress(OSError):  # Windows would clear DTR first, which resets an ESP32
            self._serial.rts = False
            self._serial.dtr = False
        with suppress(OSError):
            self._serial.close()

    def _lost(self) -> BoardLost:
        return BoardLost(f"{self.port}: the board went away. Check the cable, and try again.")

    def write(self, data: bytes) -> None:
        try:
            for start in range(0, len(data), _PIECE_BYTES):
                time.sleep(self._pause_s if start else 0)
                self._serial.write(data[start : start + _PIECE_BYTES])
        except OSError:
            raise self._lost() from None

    def read_until(self, *endings: bytes, timeout_s: float) -> bytes | None:
        """Everything up to and including the first of `endings`, or None if none comes in time."""
        deadline_s = time.monotonic() + timeout_s
        pause_s = 0.001
        while True:
            ends = [at + len(end) for end in endings if (at := self._pending.find(end)) >= 0]
            if ends:
                data, self._pending = self._pending[: min(ends)], self._pending[min(ends) :]
                return data
            if time.monotonic() > deadline_s:
                return None
            try:
                arrived = self._serial.read(4096)
            except OSError:
                raise self._lost() from None
            self._pending = (self._pending + arrived)[-_MAX_PENDING_BYTES:]
            if not arrived:
                time.sleep(pause_s)
                pause_s = min(pause_s * 1.5, 0.02)
