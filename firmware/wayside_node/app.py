"""The appliance: from reset to the loop, and the three ways in which that ends."""

import gc

from wayside_node.boards import health
from wayside_node.compat import const, ticks_since
from wayside_node.faults import CRASH_FILE, STOP_FILE, describe
from wayside_node.heap import release_boot_modules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.boards.portable import PortableBoard
    from wayside_node.node import Node

_FIRST_REST_MS = const(250)
_CALM_S = const(600)
# This many errors, with no calm between them, and a fresh heap is worth a restart.
_ERRORS_TO_RESTART = const(8)


def main(settings_path: str = "settings.json", model_path: str = "model.bin") -> None:
    """Run the node until Ctrl-C."""
    from wayside_node import boot

    board, settings, problem = boot.open_board(settings_path)
    node = None
    try:
        if boot.asked_for_repl(board):
            return
        board.wait(board.maintenance_ms)  # for a tool to break in
        board.start_watchdog()
        boot.check_health(board, settings, problem)  # this and the next may stay in safe mode
        node = boot.load(board, settings, model_path)
        if not node.woke:  # a wake from the latch goes on with the last run
            boot.begin_run(board, node)
        del boot
        release_boot_modules()
        _run(board, node)
    except KeyboardInterrupt:
        _hand_over(board, node)
    except health.Unplugged:
        _leave_usb(board, node)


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
