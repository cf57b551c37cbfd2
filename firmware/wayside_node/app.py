"""The appliance, from reset to the loop. Read `main`, and then each step in its order."""

import gc
import sys

from wayside_node.boards import health
from wayside_node.boards.names import kind_of
from wayside_node.compat import const, ticks_since
from wayside_node.errors import WaysideError
from wayside_node.faults import CRASH_FILE, STOP_FILE, describe
from wayside_node.heap import GARBAGE_BYTES, release_boot_modules
from wayside_node.settings import Settings, parse_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from wayside_node.boards.portable import PortableBoard
    from wayside_node.node import Node

_TOOL_MS = const(40_000)
_BLINK_MS = const(150)
_FIRST_REST_MS = const(250)
_CALM_S = const(600)
# This many errors, with no calm between them, and a fresh heap is worth a restart.
_ERRORS_TO_RESTART = const(8)


def main(settings_path: str = "settings.json", model_path: str = "model.bin") -> None:
    """Run the node until Ctrl-C."""
    gc.threshold(GARBAGE_BYTES)  # type: ignore[attr-defined]
    board, settings, problem = _open_board(settings_path)
    node = None
    try:
        if _asked_for_repl(board):
            return
        board.wait(board.maintenance_ms)
        board.start_watchdog()
        _check_health(board, settings, problem)
        node = _load(board, settings, model_path)
        release_boot_modules()
        if not node.woke:
            _begin_run(board, node)
        _run(board, node)
    except KeyboardInterrupt:
        _hand_over(board, node)
    except health.Unplugged:
        _leave_usb(board, node)


# Starting


def _open_board(path: str) -> "tuple[PortableBoard, Settings, str]":
    """The board, its settings, and what is wrong with them. Safe mode needs a board even then."""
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
    from wayside_node.boards import rp2

    return (rp2.PicoW if kind == "pico_w" else rp2.Pico2 if kind == "pico2" else rp2.Pico)(
        settings
    )


def _asked_for_repl(board: "PortableBoard") -> bool:
    """Whether the last run had to reset the board to be rid of its watchdog."""
    stopped_by = _take(board, STOP_FILE)
    if stopped_by:
        board.health.note(health.STOPPED)
    if stopped_by == "tool":
        from wayside_node.boards.alarm import restart_after

        restart_after(_TOOL_MS)  # in case it has gone
    return bool(stopped_by)


def _check_health(board: "PortableBoard", settings: Settings, problem: str) -> None:
    if board.health.barred(health.RUNNING) or board.health.barred(health.CRASHED):
        last = board.health.hang() or _take(board, CRASH_FILE)
        _safe_mode(board, settings, "The node keeps failing: " + last, True)
    if problem:
        _safe_mode(board, settings, problem, False)


def _load(board: "PortableBoard", settings: Settings, model_path: str) -> "Node":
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


def _begin_run(board: "PortableBoard", node: "Node") -> None:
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


# Running, and the three ways in which it ends


def _run(board: "PortableBoard", node: "Node") -> None:
    errors = 0
    failed_s = 0
    while True:
        try:
            node.step()
            if board.health.strikes and node.meter.uptime_s > health.FORGIVE_S:
                board.health.forgive()
        except Exception as error:
            board.rails_off()
            gc.collect()
            text = describe(error)
            errors = errors + 1 if node.meter.uptime_s - failed_s < _CALM_S else 1
            failed_s = node.meter.uptime_s
            if errors >= _ERRORS_TO_RESTART:
                _crash(board, node, text)
            try:
                node.recover(text, _FIRST_REST_MS << errors)
            except Exception:
                _crash(board, node, text)


def _crash(board: "PortableBoard", node: "Node", text: str) -> None:
    try:
        if node.journal.writable:
            board.storage.replace(CRASH_FILE, text.encode())
        node.stop()
    except Exception:
        pass  # it is failing already, and the restart matters more
    board.health.note(health.CRASHED)
    board.restart()


def _leave_usb(board: "PortableBoard", node: "Node | None") -> None:
    """Save everything and reset, with the time carried across."""
    board.carry_time(0, 0)
    try:
        if node:
            node.stop()
            meter = node.meter
            if node.started_utc_s:
                since_ms = meter.ms + ticks_since(board.ticks_ms(), meter.now)
                board.carry_time(node.started_utc_s + meter.uptime_s, since_ms)
    finally:
        board.health.note(health.UNPLUGGED)
        board.restart()


def _hand_over(board: "PortableBoard", node: "Node | None") -> None:
    """Ctrl-C: leave the board to the REPL, with the log saved and no watchdog to reset it."""
    stopped = board.stop_watchdog()
    board.rails_off()
    try:
        if node:
            node.stop()
    finally:
        board.led(False)
        board.health.note(health.STOPPED)
        if hasattr(board, "latch"):
            board.latch.release(False)  # so that once unplugged it waits for the next trigger
        if not stopped:
            # A person sends only the Ctrl-C. What a tool sends after it is lost in the reset.
            board.storage.replace(STOP_FILE, b"tool" if board.read_byte() >= 0 else b"1")
            board.restart()
