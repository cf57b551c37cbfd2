"""The steps from reset to a running node, in the order in which `app.main` takes them."""

import gc
import sys

from wayside_node.boards import health
from wayside_node.boards.names import kind_of
from wayside_node.compat import const, ticks_since
from wayside_node.errors import WaysideError
from wayside_node.faults import CRASH_FILE, STOP_FILE, describe
from wayside_node.heap import GARBAGE_BYTES
from wayside_node.settings import Settings, parse_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from wayside_node.boards.portable import PortableBoard
    from wayside_node.node import Node

_TOOL_MS = const(40_000)
_BLINK_MS = const(150)


def open_board(path: str) -> "tuple[PortableBoard, Settings, str]":
    """The board, its settings, and what is wrong with them. Safe mode needs a board even then."""
    gc.threshold(GARBAGE_BYTES)  # type: ignore[attr-defined]
    problem = ""
    try:
        with open(path, "rb") as file:
            settings = parse_settings(file.read(), path)
    except WaysideError as error:
        settings, problem = Settings(), str(error)
    except (OSError, MemoryError):
        settings, problem = Settings(), f"{path} is missing or unreadable. Flash the node again."
    board = _adapter_for(settings)
    if board.kind != settings.board and not problem:
        problem = f'settings: board is "{settings.board}", but this is a "{board.kind}". '
        problem += "Correct node.toml and flash again."
    return board, settings, problem


def _adapter_for(settings: Settings) -> "PortableBoard":
    kind = kind_of(getattr(sys.implementation, "_machine", ""))
    if "portable" in (settings.board, kind):
        from wayside_node.boards.portable import PortableBoard

        return PortableBoard(settings)
    if kind.endswith("_w"):
        from wayside_node.boards import pico_w

        return (pico_w.PicoW if kind == "pico_w" else pico_w.Pico2W)(settings)
    from wayside_node.boards import rp2

    return (rp2.Pico2 if kind == "pico2" else rp2.Pico)(settings)


def asked_for_repl(board: "PortableBoard") -> bool:
    """Whether the last run had to reset the board to be rid of its watchdog."""
    stopped_by = _take(board, STOP_FILE)
    if stopped_by:
        board.health.note(health.STOPPED)
    if stopped_by == "tool":
        from wayside_node.boards.alarm import restart_after

        restart_after(_TOOL_MS)  # in case it has gone
    return bool(stopped_by)


def check_health(board: "PortableBoard", settings: Settings, problem: str) -> None:
    if board.health.barred(health.RUNNING) or board.health.barred(health.CRASHED):
        last = board.health.hang() or _take(board, CRASH_FILE)
        _safe_mode(board, settings, "The node keeps failing: " + last, True)
    if problem:
        _safe_mode(board, settings, problem, False)


def load(board: "PortableBoard", settings: Settings, model_path: str) -> "Node":
    started, retry = board.ticks_ms(), False
    try:
        from wayside_node.loading import load_node

        node = load_node(board, settings, model_path)
    except WaysideError as error:
        problem = str(error)
    except MemoryError:
        problem = "Out of RAM. Train with a smaller --max-bytes, or lower the buffer's capacity."
    except Exception as error:
        problem, retry = "Booting failed: " + describe(error), True
    else:
        gc.threshold(-1)  # type: ignore[attr-defined]
        # After a wake the ticks count from the power's coming on.
        before_ms = board.maintenance_ms + started * node.woke
        node.meter.add_awake(before_ms + ticks_since(node.meter.now, started))
        return node
    _safe_mode(board, settings, problem, retry)


def begin_run(board: "PortableBoard", node: "Node") -> None:
    """Log how the last run ended and what time it is, and show that the self-test passed."""
    if board.health.hang():
        node.journal.warn("watchdog", "The last run " + board.health.hang() + ".")
    if crash := _take(board, CRASH_FILE) if node.journal.writable else "":
        node.journal.warn("crash", crash)
    utc_s, since_ms = board.carried_time()
    if utc_s:
        # An anchor dates the start of the meter's current second.
        since_ms -= ticks_since(board.ticks_ms(), node.meter.now) + node.meter.ms
        node.anchor(utc_s + (since_ms + 500) // 1000)
    else:
        node.flush()  # now, before any source is running
    if board.reset_cause() in ("power", "reset") and node.settings.led_s:
        if node.kernels.NAME == "plain":  # two blinks, if only these passed
            for lit in (True, False):
                board.led(lit)
                board.wait(_BLINK_MS)
        node.led.light(board.ticks_ms())
        node.plan()  # which brings its clock up to date
    node.watch.begin()


def _safe_mode(board: "PortableBoard", settings: Settings, why: str, retry: bool) -> "NoReturn":
    """What may be a passing fault is tried again after an hour."""
    board.detach()
    gc.collect()
    from wayside_node.service.safe import safe_mode

    safe_mode(board, settings, why, health.FORGIVE_S if retry else 0)
    board.health.note(health.STOPPED)
    board.restart()
    raise SystemExit


def _take(board: "PortableBoard", name: str) -> str:
    """A note that the last run left, which is then deleted."""
    try:
        with board.storage.open(name) as file:
            text = file.read().decode()
        board.storage.remove(name)
        return text
    except (OSError, UnicodeError):
        return ""
