"""A board with its node stopped: the calls of firmware/installer.py, and copies of files."""

import binascii
import json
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
_PIECE_BYTES = 8192
_ASK_EVERY_S = 4
_BUSY_S = 10  # after this, what runs is taken to be no node
_BOOT_S = 120  # checking a megabyte of model takes a while, and longer on a busy emulator


class StoppedBoard:
    """The port serves one program at a time, so the REPL is closed while mpremote copies."""

    def __init__(self, port: str, note: Callable[[str], None]) -> None:
        self.port = port
        self._note = note
        self.was_stopped = False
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
        script = f"import json\nprint(json.dumps({function}(*{arguments!a})))"
        return json.loads(repl.run(script, _BOOT_S).splitlines()[-1])

    def put(self, files: Mapping[str, bytes], folder: str) -> None:
        self.close()
        transfer.put_files(self.port, files, folder, self._note)

    def get(self, folder: str, progress: Callable[[int, int], None]) -> dict[str, bytes]:
        """The files of `folder`. mpremote would keep the node stopped ten times as long."""
        sizes: dict[str, int] = self.call("sizes", folder)
        files = dict.fromkeys(sizes, b"")
        for name, size in sizes.items():
            for start in range(0, size, _PIECE_BYTES):
                piece = self.call("read", f"{folder}/{name}", start, _PIECE_BYTES)
                files[name] += binascii.a2b_base64(piece)
                progress(sum(map(len, files.values())), sum(sizes.values()))
        return files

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
                node.set_time()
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
