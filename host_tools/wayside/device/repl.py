"""Running scripts on a board, through MicroPython's raw REPL."""

import threading
import time
from collections.abc import Generator
from contextlib import suppress

from wayside.device import lease
from wayside.device.link import Link
from wayside.device.ports import INSTALL_MICROPYTHON, NoBoard
from wayside.errors import WaysideError
from wayside_sim.runtimes import ScriptError

_RAW_PROMPT = b"raw REPL; CTRL-B to exit\r\n>"
_END = b"\x04"
_INTERRUPTS = 4  # a Ctrl-C that lands in a timer's or a pin's handler ends only that
_ENTRY_S = 20  # beyond a watchdog's timeout, which is what frees a board hung in native code
# A node stops its own watchdog, but another program's would reset the board in mid-copy.
# These are the addresses that clear bits of WATCHDOG_CTRL, whose bit 30 enables it.
_STOP_WATCHDOG = b"""import umachine, uos
for chip, at in ("RP2040", 0x4005B000), ("RP2350", 0x400DB000):
 if chip in uos.uname().machine: umachine.mem32[at] = 1 << 30
"""
# Files of these names, left by another project, would be imported in their place.
_BUILT_INS = b"""import sys
for _ in "array binascii hashlib io json machine os select struct time".split():
 try: sys.modules[_] = __import__("u" + _)
 except ImportError: pass
"""


def _text(data: bytes) -> str:
    return data.decode(errors="replace").rstrip("\r\n")


class Repl(Link):
    """Stops whatever the board runs, a node included, and leaves it with an empty heap.

    It stays stopped until `restart`, or resets itself within a minute of losing the host.
    """

    def __init__(self, port: str | None = None) -> None:
        super().__init__(port)
        self._turn = threading.Lock()  # held from a script's first byte to the next prompt
        self._sending = threading.Lock()
        self._running = False
        self._closed = threading.Event()
        self._trouble = (
            "MicroPython does not answer. Close other programs that use the port, then unplug the "
            f"board and plug it in again. {INSTALL_MICROPYTHON}"
        )
        deadline_s = time.monotonic() + _ENTRY_S
        while not self._enter():
            if time.monotonic() > deadline_s:
                super().close()
                raise WaysideError(f"{self.port}: {self._trouble}")
        self._keeper = threading.Thread(target=self._keep_lease, daemon=True)
        self._keeper.start()

    def _done(self, data: bytes) -> bool:
        """Send what ends in a script, and wait for that to end, well or not."""
        self.write(data + _END)
        return bool(self.read_until(_END + b">", timeout_s=5))

    def _enter(self) -> bool:
        try:
            if not (self._done(b"\r\x03\r\x01" + lease.ALARM) and self._done(_STOP_WATCHDOG)):
                return False
            self.write(_END + lease.ALARM + _END)  # a soft reset stops every timer
            if not self.read_until(b"soft reboot", timeout_s=_ENTRY_S):
                return False
            if not self.read_until(_RAW_PROMPT, timeout_s=_ENTRY_S):
                self._trouble = "the board's boot.py does not end. Mend it, or delete it."
                self._done(b"\x03\r\x01" + lease.ALARM)
                return False
            return bool(self.read_until(_END + b">", timeout_s=5)) and self._done(
                _BUILT_INS + lease.LEASE
            )
        except NoBoard:  # a board whose watchdog cannot be stopped resets into its prompt
            super().close()
            super().__init__(self.port, _ENTRY_S)
            return False

    def _keep_lease(self) -> None:
        with suppress(NoBoard):  # the next script finds that out for itself
            while not self._closed.wait(lease.RENEW_EVERY_S):
                if self._turn.acquire(blocking=False):
                    try:
                        self.write(lease.RENEWAL + _END)
                        self.read_until(_END + b">", timeout_s=_ENTRY_S)
                    finally:
                        self._turn.release()
                with self._sending:
                    if self._running:
                        self.write(b"\n")

    def _end_lease(self) -> None:
        self._closed.set()
        self._keeper.join()

    def close(self) -> None:
        self._end_lease()
        super().close()

    def _next(self, *endings: bytes, timeout_s: float) -> bytes:
        data = self.read_until(*endings, timeout_s=timeout_s)
        if data is None:
            raise ScriptError(self.port, f"the board was silent for {timeout_s:g} s", "")
        return data

    def stream(self, script: str, timeout_s: float = 60) -> Generator[str]:
        """Run `script`, and yield each line that it prints. Closing the iterator interrupts it.

        Raises `ScriptError` if the script raises, or prints no line for `timeout_s`.
        """
        with self._turn:
            try:
                self.write(lease.leased(script) + _END)
                self._next(b"OK", timeout_s=timeout_s)
                self._running = True
                yield from self._output(timeout_s)
            finally:
                with self._sending:
                    self._running = False

    def _output(self, timeout_s: float) -> Generator[str]:
        try:
            while not (data := self._next(b"\n", _END, timeout_s=timeout_s)).endswith(_END):
                yield _text(data)
        except (GeneratorExit, KeyboardInterrupt):
            with suppress(NoBoard):
                for _ in range(_INTERRUPTS):
                    self.write(b"\x03")
                    if self.read_until(_END + b">", timeout_s=5):
                        break
            raise
        traceback = self._next(_END + b">", timeout_s=timeout_s)[:-2]
        if data != _END:
            yield _text(data[:-1])
        if traceback:
            raise ScriptError(self.port, _text(traceback).replace("\r", ""), "")

    def run(self, script: str, timeout_s: float = 60) -> str:
        """What `script` prints. Its globals stay for the next script."""
        return "\n".join(self.stream(script, timeout_s))

    def restart(self) -> None:
        """Reset the board, which starts its main.py, and close the port."""
        self._end_lease()
        with suppress(NoBoard):
            self.write(b"import machine\nmachine.reset()\n" + _END)
            self.read_until(_END + b">", timeout_s=3)  # on USB, the port goes away first
        self.close()
