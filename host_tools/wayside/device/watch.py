"""Following a node's console through resets and unplugging."""

import time
from collections.abc import Generator, Iterator, Sequence

from wayside.device.console import Console, Line, NoNode
from wayside.device.ports import NoBoard
from wayside.errors import WaysideError

_TICK_S = 0.25
_UNANSWERED_S = 5
_NUDGE_S = 20  # a board that cannot sense USB stays awake for a minute after each byte


def _link(state: str, text: str) -> Line:
    return Line("link", {"state": state, "text": text})


def _follow(
    node: Console, commands: list[str], status_every_s: float | None, end_s: float
) -> Iterator[Line]:
    """One connection. Commands wait for the node's first answer, and are sent only once."""
    ask_at_s = 0.0
    nudge_at_s = time.monotonic() + _NUDGE_S
    at_prompt = False
    while time.monotonic() < end_s:
        if time.monotonic() >= nudge_at_s and not at_prompt:
            node.send("")
            nudge_at_s = time.monotonic() + _NUDGE_S
        if time.monotonic() >= ask_at_s:
            node.send("status")
            ask_at_s = time.monotonic() + _UNANSWERED_S
        try:
            line = node.read(_TICK_S)
        except NoNode as absent:
            if not at_prompt:
                yield _link("stopped", str(absent))
            at_prompt, ask_at_s = True, float("inf")  # typing at the prompt would only be noise
            continue
        if not line:
            continue
        if at_prompt:
            at_prompt, ask_at_s = False, 0
        if line.kind == "status":
            ask_at_s = time.monotonic() + (status_every_s or float("inf"))
            while commands:
                node.send(commands.pop(0))
        yield line


def watch(
    port: str | None = None,
    seconds: float | None = None,
    commands: Sequence[str] = (),
    status_every_s: float | None = None,
) -> Generator[Line]:
    """A node's lines, for `seconds` or for ever, with a `status` on each connection.

    Lines of the kind "link" are ours: their `state` is "connected", "lost" or "stopped".
    """
    end_s = time.monotonic() + (float("inf") if seconds is None else seconds)
    unsent = list(commands)
    node: Console | None = Console(port)
    while node or time.monotonic() < end_s:
        if not node:
            time.sleep(_TICK_S)
            try:
                node = Console(port)
            except WaysideError:  # a port that has just appeared may be busy, or not yet ours
                continue
        with node:
            yield _link("connected", node.port)
            try:
                yield from _follow(node, unsent, status_every_s, end_s)
            except NoBoard:
                yield _link("lost", "The board was reset or unplugged. Waiting for it.")
        node = None
