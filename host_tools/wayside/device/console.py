"""Talking to a running node through its console."""

import time
from typing import Any, NamedTuple

from wayside.device.link import Link
from wayside.errors import WaysideError
from wayside_node.console.protocol import decode

_PATIENCE_S = 30  # a node answers between vehicles, and listens to one for seconds
_PROMPT = b">>> "


class Line(NamedTuple):
    kind: str
    fields: dict[str, Any]


class NoNode(WaysideError):
    """There is a board, but no node answers on it."""


class Silence(NoNode):
    """Nothing answered in time, not even MicroPython's prompt."""


class Console(Link):
    """`with Console(port) as node: node.ask("status", "status")`. The node keeps running."""

    def read(self, timeout_s: float) -> Line | None:
        """The next sound line, skipping noise and half lines; None if none comes in time.

        Raises `NoNode` if MicroPython's prompt comes instead.
        """
        deadline_s = time.monotonic() + timeout_s
        while True:
            text = self.read_until(b"\n", _PROMPT, timeout_s=deadline_s - time.monotonic())
            if text is None:
                return None
            if text == _PROMPT:
                raise NoNode(
                    f"{self.port}: MicroPython is at its prompt, with no node running. "
                    "Reset the board, or install a node with: wayside flash NODE.toml"
                )
            if not text.endswith(b"\n"):  # the prompt's characters, inside some user's text
                text += self.read_until(b"\n", timeout_s=1) or b""
            decoded = decode(text)
            if decoded:
                return Line(*decoded)

    def send(self, command: str) -> None:
        if not command.isprintable():
            raise WaysideError(f"A console command is one line of text, not {command!r}.")
        self.write(command.encode() + b"\r\n")

    def expect(self, kind: str, timeout_s: float = _PATIENCE_S) -> dict[str, Any]:
        """The fields of the next line of `kind`. A refused command raises with the reason."""
        deadline_s = time.monotonic() + timeout_s
        while line := self.read(deadline_s - time.monotonic()):
            if line.kind == kind:
                return line.fields
            if line.kind == "error" and line.fields.get("code") == "command":
                raise WaysideError(f"{self.port}: the node refused: {line.fields.get('text')}")
        raise Silence(
            f"{self.port}: no node answered. Close other programs that use the port and reset "
            "the board, or install a node with: wayside flash NODE.toml"
        )

    def ask(
        self, command: str, kind: str = "ok", timeout_s: float = _PATIENCE_S
    ) -> dict[str, Any]:
        self.send(command)
        return self.expect(kind, timeout_s)

    def set_time(self, exact: bool = False) -> None:
        """Have the node log this computer's UTC beside its uptime, and flush its log.

        `exact` waits for the next second to begin, for a node that sets a clock by it.
        """
        if exact:
            time.sleep(-time.time() % 1)
        self.ask(f"time {round(time.time())}")
