"""The appliance: boot the node, keep it running, and let the tools in."""

import gc
import io
import sys

from wayside_node.boards import health
from wayside_node.compat import const, ticks_since
from wayside_node.errors import WaysideError
from wayside_node.service.safe import blink, safe_mode
from wayside_node.settings import Settings, parse_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.boards.portable import PortableBoard
    from wayside_node.node import Node

_CRASH_FILE = "crash.txt"
_STOP_FILE = "stop.txt"
# Left free by booting, whose own code then makes more room, for commands, lines and frames.
_WORKING_BYTES = const(4000)
_FIRST_REST_MS = const(250)
_CALM_S = const(600)
# This many errors, with no calm between them, and a fresh heap is worth a restart.
_ERRORS_TO_RESTART = const(8)


def main(settings_path: str = "settings.json", model_path: str = "model.bin") -> None:
    """Run the node until Ctrl-C."""
    problem = ""
    try:
        settings = _read_settings(settings_path)
    except WaysideError as error:
        problem = str(error)
        settings = Settings({"board": "pico" if sys.platform == "rp2" else "portable"})
    board = _open_board(settings)
    if board.kind != settings.board and not problem:
        problem = f'settings: board is "{settings.board}", but this is a "{board.kind}". '
        problem += "Correct node.toml and flash again."
    if _take(board, _STOP_FILE):
        board.health.note(health.STOPPED)
        return
    node = None
    try:
        board.wait(board.maintenance_ms)
        board.start_watchdog()
        if board.health.barred(health.RUNNING) or board.health.barred(health.CRASHED):
            last = board.health.hang() or _take(board, _CRASH_FILE)
            _safe_mode(board, settings, "The node keeps failing: " + last, True)
        if problem:
            _safe_mode(board, settings, problem, False)
        node = _boot(board, settings, model_path)
        _run(board, node)
    except KeyboardInterrupt:
        _hand_over(board, node)


def _read_settings(path: str) -> Settings:
    try:
        with open(path, "rb") as file:
            return parse_settings(file.read(), path)
    except (OSError, MemoryError):
        raise WaysideError(f"{path} is missing or unreadable. Flash the node again.")


def _open_board(settings: Settings) -> "PortableBoard":
    from wayside_node.boards.portable import PortableBoard

    if settings.board == "portable" or sys.platform != "rp2":
        return PortableBoard(settings)
    from wayside_node.boards.rp2 import adapter

    return adapter()(settings)


def _load(board: "PortableBoard", settings: Settings, path: str) -> "Node":
    from wayside_node.model import RESIDENT_BYTES, Model
    from wayside_node.node import Node

    def attempt(resident_bytes: int) -> "Node":
        board.feed()
        gc.collect()
        model = Model(stream, path, resident_bytes)
        room = bytearray(_WORKING_BYTES)  # held only to be sure that it will be there
        board.feed()
        node = Node(board, settings, model)
        del room
        return node

    try:
        stream = open(path, "rb")
    except OSError:
        raise WaysideError(f"{path} is missing. Flash the node again.")
    # Collecting often while loading keeps the free heap in one piece.
    gc.threshold(4096)  # type: ignore[attr-defined]
    try:
        try:
            return attempt(RESIDENT_BYTES)
        except MemoryError:
            board.detach()
        return attempt(0)  # the tables stay in flash, and are read a row at a time
    finally:
        gc.threshold(-1)  # type: ignore[attr-defined]


def _boot(board: "PortableBoard", settings: Settings, path: str) -> "Node":
    started = board.ticks_ms()
    retry = False
    try:
        node = _load(board, settings, path)
    except WaysideError as error:
        problem = str(error)
    except MemoryError:
        problem = "Out of RAM. Train with a smaller --max-bytes, or lower the buffer's capacity."
    except Exception as error:
        problem = "Booting failed: " + _describe(error)
        retry = True
    else:
        node.meter.add_awake(board.maintenance_ms + ticks_since(node.meter.now, started))
        settings.sensing, settings.inputs = None, {}  # each has been read by its part
        _tell_last_failure(board, node)
        node.journal.flush()  # now, before any source is running
        if board.reset_cause() in ("power", "reset") and settings.led_s:
            # The self-test's verdict: one blink, or two if only the plain kernels passed.
            blink(board, 2 if node.kernels.NAME == "plain" else 1)
        return node
    gc.collect()
    raise _safe_mode(board, settings, problem, retry)


def _tell_last_failure(board: "PortableBoard", node: "Node") -> None:
    if board.health.hang():
        node.journal.warn("watchdog", "The last run " + board.health.hang() + ".")
    crash = _take(board, _CRASH_FILE) if node.journal.writable else ""
    if crash:
        node.journal.warn("crash", crash)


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
            text = _describe(error)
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
            board.storage.replace(_CRASH_FILE, text.encode())
        node.stop()
    except Exception:
        pass  # it is failing already, and the restart matters more
    board.health.note(health.CRASHED)
    board.restart()


def _describe(error: BaseException) -> str:
    """The exception, and the innermost places of its traceback."""
    stream = io.StringIO()
    sys.print_exception(error, stream)  # type: ignore[attr-defined]
    # Such a line is:   File "wayside_node/node.py", line 12, in step
    lines = [line.split() for line in stream.getvalue().split("\n") if line.startswith("  File")]
    places = [words[1].strip('",') + ":" + words[3].strip(",") for words in lines[-2:]]
    return f"{type(error).__name__}: {str(error)[:100]} (in {' > '.join(places)})"


def _take(board: "PortableBoard", name: str) -> str:
    """A note that the last run left, which is then deleted."""
    try:
        with board.storage.open(name) as file:
            text = file.read().decode()
        board.storage.remove(name)
        return text
    except (OSError, UnicodeError):
        return ""


def _safe_mode(board: "PortableBoard", settings: Settings, why: str, retry: bool) -> "Any":
    """Never returns. What may be a passing fault is tried again after an hour."""
    safe_mode(board, settings, why, health.FORGIVE_S if retry else 0)
    board.health.note(health.STOPPED)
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
        if not stopped:
            board.storage.replace(_STOP_FILE, b"1")
            board.restart()
