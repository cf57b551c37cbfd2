"""A scripted board for testing the node. It runs on MicroPython too."""

import io

from wayside_node.board import Board
from wayside_node.model import MISSING


class MemoryStorage:
    """`room` caps the bytes of all files, and `broken` makes every write fail."""

    def __init__(self):
        self.files = {}
        self.room = 1 << 29
        self.broken = False
        self.writes = 0

    def names(self):
        return list(self.files)

    def size(self, name):
        return len(self.files[name])

    def open(self, name):
        if name not in self.files:
            raise OSError(2)
        return io.BytesIO(self.files[name])

    def append(self, name, data):
        self.replace(name, self.files.get(name, b"") + data)

    def replace(self, name, data):
        self.writes += 1
        if self.broken:
            raise OSError(5)
        others = sum(len(content) for other, content in self.files.items() if other != name)
        if others + len(data) > self.room:
            raise OSError(28)
        self.files[name] = bytes(data)

    def remove(self, name):
        del self.files[name]


class BenchBoard(Board):
    """`traffic` yields (start ms, loud ms, readings) in order. The clock starts near its wrap."""

    kind = "bench"
    unique_id = "be9c"

    def __init__(self, traffic=(), storage=None):
        self.storage = storage or MemoryStorage()
        self.ms = self.us = 0
        self.awake_us = 0
        self.voltage_mv = 3000
        self.usb = False
        self.console = False
        self.unread = False
        self.output = []
        self.typed = b""
        self.longest_sleep_ms = 0
        self.longest_unfed_ms = 0
        self.nap_ms = 0  # if set, no sleep lasts longer
        self.rails = set()
        self.lit = False
        self.blinks = 0
        self._fed_ms = self._asked_ms = 0
        self._traffic = iter(traffic)
        self._current = (0, -1, None)
        self._take_next()

    def _take_next(self):
        try:
            self._next = next(self._traffic)
        except StopIteration:
            self._next = None

    def _advance(self, duration_ms, duration_us=0):
        self.ms += duration_ms + (self.us + duration_us) // 1000
        self.us = (self.us + duration_us) % 1000
        while self._next and self._next[0] <= self.ms:
            self._current = self._next
            self._take_next()

    def ticks_ms(self):
        return (self.ms - 5000) & 0x3FFFFFFF

    def ticks_us(self):
        return (self.ms * 1000 + self.us - 5000) & 0x3FFFFFFF

    def sleep(self, duration_ms, wake):
        assert duration_ms > 0
        self.feed()
        self.longest_sleep_ms = max(self.longest_sleep_ms, duration_ms)
        if wake and self._loud():
            return
        if wake and self._next:
            duration_ms = min(duration_ms, self._next[0] - self.ms)
        self._advance(min(duration_ms, self.nap_ms or duration_ms))
        self.feed()

    def wait(self, duration_ms):
        self.worked(0, duration_ms * 1000)
        self._fed_ms = self.ms

    def worked(self, use, duration_us):
        self.awake_us += duration_us
        self._advance(0, duration_us)

    def feed(self):
        self.longest_unfed_ms = max(self.longest_unfed_ms, self.ms - self._fed_ms)
        self._fed_ms = self.ms

    def _loud(self):
        return self._current[0] + self._current[1] > self._asked_ms

    def triggered(self):
        loud = self._loud()
        self._asked_ms = self.ms
        return loud

    def power(self, sensor, on):
        (self.rails.add if on else self.rails.discard)(sensor)

    def rails_off(self):
        self.rails.clear()

    def read(self, sensor, attribute):
        readings = self._current[2]
        return MISSING if readings is None else readings[attribute]

    def supply_mv(self):
        return self.voltage_mv

    def on_usb(self):
        return self.usb

    def listened_to(self):
        return self.console

    def write(self, data, asked):
        if not self.unread:
            self.output.append(data)
        return not self.unread

    def read_byte(self):
        if not self.typed:
            return -1
        byte, self.typed = self.typed[0], self.typed[1:]
        return byte

    def led(self, on):
        self.blinks += on and not self.lit
        self.lit = on
