"""Fetching a node's flash log."""

from collections.abc import Callable

from wayside.device.console import NoNode
from wayside.device.maintenance import DATA_FOLDER, await_node, stopped
from wayside.device.ports import find_port
from wayside.errors import WaysideError, warn
from wayside.logs.dating import Record, with_utc
from wayside_node.store.reader import read_log


def fetch_log(
    port: str | None = None, progress: Callable[[int, int], None] = lambda done, total: None
) -> list[Record]:
    """Every record on the node, with its UTC. The node stops for the copy, and then restarts."""
    port = find_port(port)
    with stopped(port) as board:
        files = board.get(DATA_FOLDER, progress)
    if not files:
        raise NoNode(f"{port}: has no log. Install a node with: wayside flash NODE.toml")
    try:
        await_node(port)
    except WaysideError as error:
        warn(f"The log was fetched, but the node did not start again. {error}")
    return with_utc(read_log(files, warn))
