"""Running scripts on a board, through MicroPython's raw REPL."""

import time
from collections.abc import Generator
from contextlib import suppress

from wayside.device.link import Link
from wayside.device.ports import INSTALL_MICROPYTHON, NoBoard
from wayside.errors import WaysideError
from wayside_sim.runtimes import ScriptError

_RAW_PROMPT = b"raw REPL; CTRL-B to exit\r\n>"
_END = b"\x04"
_ENTRY_S = 20  # beyond a watchdog's timeout, which is what frees a board hung in native code
# A node stops its own watchdog, but another program's would reset the board in mid-copy.
# These are the addresses that clear bits of WATCHDOG_CTRL, whose bit 30 enables it.
_STOP_WATCHDOG = b"""import machine, os
for chip, at in ("RP2040", 0x4005B000), ("RP2350", 0x400DB000):
 if chip in os.uname().machine: machine.mem32[at] = 1 << 30
"""


def _text(data: bytes) -> str:
    return data.decode(errors="replace").rstrip("\r\n")


class Repl(Link):
    """Stops whatever the board runs, a node included, and leaves it with an empty heap.

    It stays stopped until `restart`.
    """

    def __init__(self, port: str | None = None) -> None:
        super().__init__(port)
        deadline_s = time.monotonic() + _ENTRY_S
        while not self._enter():
            if time.monotonic() > deadline_s:
                self.close()
                raise WaysideError(
                    f"{self.port}: MicroPython does not answer. Close other programs that use the "
                    f"port, then unplug the board and plug it in again. {INSTALL_MICROPYTHON}"
                )

    def _enter(self) -> bool:
        try:
            self.write(b"\r\x03")
            self.read_until(b">>> ", timeout_s=0.2)
            self.write(b"\r\x01")
            if not self.read_until(_RAW_PROMPT, timeout_s=5):
                return False
            self.write(_STOP_WATCHDOG + _END + _END)
            return bool(
                self.read_until(b"soft reboot", timeout_s=_ENTRY_S)
                and self.read_until(_RAW_PROMPT, timeout_s=_ENTRY_S)
            )
        except NoBoard:  # a board whose watchdog cannot be stopped resets into its prompt
            self.close()
            super().__init__(self.port, _ENTRY_S)
            return False

    def _next(self, *endings: bytes, timeout_s: float) -> bytes:
        data = self.read_until(*endings, timeout_s=timeout_s)
        if data is None:
            raise ScriptError(self.port, f"the board was silent for {timeout_s:g} s", "")
        return data

    def stream(self, script: str, timeout_s: float = 60) -> Generator[str]:
        """Run `script`, and yield each line that it prints. Closing the iterator interrupts it.

        Raises `ScriptError` if the script raises, or prints no line for `timeout_s`.
        """
        self.write(script.encode() + b"\n" + _END)
        self._next(b"OK", timeout_s=timeout_s)
        try:
            while not (data := self._next(b"\n", _END, timeout_s=timeout_s)).endswith(_END):
                yield _text(data)
        except (GeneratorExit, KeyboardInterrupt):
            with suppress(NoBoard):
                self.write(b"\x03")
                self.read_until(_END + b">", timeout_s=5)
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
        with suppress(NoBoard):
            self.write(b"import machine\nmachine.reset()\n" + _END)
            self.read_until(_END + b">", timeout_s=3)  # on USB, the port goes away first
        self.close()
