"""A board with its node stopped: the calls of firmware/installer.py, and copies of files."""

import binascii
import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from wayside.device import transfer
from wayside.device.console import Console, NoNode, Silence
from wayside.device.link import BoardLost, Link
from wayside.device.ports import NoBoard
from wayside.device.repl import Repl
from wayside.errors import WaysideError, warn
from wayside.shipped import shipped

DATA_FOLDER = "wayside_data"
_SHOWINGS = 10  # of an answer that other output has broken into
_CHECKSUM = re.compile(r"\d{6}")
_ASK_EVERY_S = 4
_ROOMY_BYTES = 40_000
_BUSY_S = 10  # after this, what runs is taken to be no node
_BOOT_S = 120  # checking a megabyte of model takes a while, and longer on a busy emulator


class StoppedBoard:
    """The node is stopped when the board is first used."""

    def __init__(self, port: str, note: Callable[[str], None]) -> None:
        self.port = port
        self._note = note
        self.was_stopped = False
        self.chatter = ""  # something that the board printed unasked
        self._has_installer = False
        self._repl: Repl | None = None

    @property
    def repl(self) -> Repl:
        if not self._repl:
            self._repl = Repl(self.port)
            self.was_stopped = True
            self._has_installer = False
        return self._repl

    def call(self, function: str, *arguments: object) -> Any:
        """The result of a function of firmware/installer.py."""
        repl = self.repl
        if not self._has_installer:
            repl.run((shipped("firmware") / "installer.py").read_text(encoding="utf-8"))
            self._has_installer = True
        script = f"_reply = json.dumps({function}(*{arguments!a}))\n"
        for _ in range(_SHOWINGS):
            replies, broken = [], False
            for line in filter(None, repl.stream(script + "show(_reply)", _BOOT_S)):
                check, _, text = line.partition(" ")
                if check == str(binascii.crc32(text.encode())) and text:
                    replies.append(text)
                elif _CHECKSUM.match(line):
                    broken = True  # so this line and the rest are partly the answer's own
                elif not broken:
                    self.chatter = self.chatter or line[:40]
            if replies:
                return json.loads(replies[-1])
            script = ""
        what = repr(self.chatter) if self.chatter else "something"
        raise WaysideError(
            f"{self.port}: the board keeps printing {what} over its answers. Delete "
            "what does that from its boot.py."
        )

    def put(self, files: Mapping[str, bytes], folder: str) -> None:
        transfer.put(self.call, files, folder, self._note)

    def get(self, folder: str, progress: Callable[[int, int], None]) -> dict[str, bytes]:
        return transfer.get(self.call, folder, progress)

    def close(self) -> None:
        if self._repl:
            self._repl.close()
        self._repl = None

    def restart(self) -> None:
        self.repl.restart()
        self._repl = None


def _status(node: Console, deadline_s: float) -> dict[str, Any]:
    while True:
        node.write(b"\x02\r\n")  # a raw REPL echoes nothing; this ends it, at a prompt
        try:
            return node.ask("status", "status", _ASK_EVERY_S)
        except Silence:  # what is typed while a board starts may be lost
            if time.monotonic() >= deadline_s:
                raise


def _anchor(port: str, deadline_s: float) -> dict[str, Any]:
    with Console(port) as node:
        status = _status(node, deadline_s)
        try:
            if "safe_mode" not in status:
                node.set_time(exact="rtc" in status)
                if "rtc" in status:
                    status = node.ask("status", "status")
        except NoBoard:
            raise
        except WaysideError as error:
            warn(f"This run's records may have uncertain times. {error}")
        return status


def await_node(port: str) -> dict[str, Any]:
    """Wait for the node on `port` to start, give it the time, and return its status."""
    deadline_s = time.monotonic() + _BOOT_S
    while True:
        try:
            return _anchor(port, deadline_s)
        except NoNode:
            raise
        except WaysideError:  # the port goes, comes back, and is briefly busy or not yet ours
            if time.monotonic() >= deadline_s:
                raise
            time.sleep(0.2)


def is_crowded(status: Mapping[str, Any]) -> bool:
    """Whether a bench or fed rows would take the RAM that this node needs to write its log."""
    return bool(0 < status.get("free_heap", 0) < _ROOMY_BYTES)


def last_words(port: str) -> str:
    """What a board at its prompt prints when it is started again, such as a traceback."""
    with suppress(WaysideError), Link(port) as board:
        board.write(b"\r\x02\x04")
        if board.read_until(b"soft reboot", timeout_s=_BUSY_S):
            text = board.read_until(b"\nMicroPython v", timeout_s=3 * _BUSY_S) or b""
            return "\n".join(text.decode(errors="replace").strip().splitlines()[-13:-1])
    return ""


@contextmanager
def stopped(port: str, note: Callable[[str], None] = lambda _: None) -> Iterator[StoppedBoard]:
    """Stop the node, and restart it afterwards whatever happens. Then call `await_node`.

    The time is given first, since that is the last chance to date this run's records.
    """
    was_running = False
    try:
        with suppress(NoNode):
            was_running = bool(_anchor(port, time.monotonic() + _BUSY_S))
    except BoardLost:  # it was hung, and its watchdog has reset it
        Link(port, wait_s=_BUSY_S).close()
    board = StoppedBoard(port, note)
    try:
        yield board
    except BaseException:
        with suppress(WaysideError):
            if board.was_stopped:
                board.close()  # it may be in the middle of a script
                board.restart()
                if was_running:
                    await_node(port)
        raise
    else:
        board.restart()
    finally:
        board.close()
