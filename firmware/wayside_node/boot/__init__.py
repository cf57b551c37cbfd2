"""From reset to a running node: `open_board`, then `start_node`. Then it is all unloaded."""

import gc
import sys

from wayside_node.boards import health
from wayside_node.boards.names import kind_of
from wayside_node.compat import MICROPYTHON, const, ticks_since, unload
from wayside_node.errors import WaysideError
from wayside_node.faults import CRASH_FILE, STOP_FILE, describe
from wayside_node.settings import Settings, parse_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from wayside_node.boards.portable import PortableBoard
    from wayside_node.node import Node

# A running node refers to none of these, or only to what it uses of them. Whatever needs one
# again, such as a command, imports it inside a function.
BOOT_ONLY = (
    "settings_check",
    "boards.names",
    "boards.hooks",
    "boards.early",
    "report.resuming",
    "store.parsing",
    "engine.kernels",
    "model.layout",
    "engine.workspace",
    "engine.prices",
    "engine.schedulers",
    "sensing.plan",
    "audio.thumb",
    "audio.spectrum_thumb",
    "audio.measures_thumb",
    "boot.loading",
    "boot.shedding",  # these two stay last
    "boot",
)
_BLINK_MS = const(150)
_TOOL_MS = const(40_000)
# Loading leaves garbage between what stays. Collecting this often keeps the free heap in one
# piece, and each collection takes about 15 ms.
GARBAGE_BYTES = const(32_768)


def open_board(settings_path: str) -> "tuple[PortableBoard, Settings, str]":
    """The board, its settings, and what is wrong with them. Safe mode needs a board even then."""
    gc.threshold(GARBAGE_BYTES)  # type: ignore[attr-defined]
    problem = ""
    try:
        settings = _read_settings(settings_path)
    except WaysideError as error:
        problem = str(error)
        settings = Settings()
    board = _adapter_for(settings)
    if board.kind != settings.board and not problem:
        problem = f'settings: board is "{settings.board}", but this is a "{board.kind}". '
        problem += "Correct node.toml and flash again."
    return board, settings, problem


def start_node(
    board: "PortableBoard", settings: Settings, problem: str, model_path: str
) -> "Node | None":
    """None if the last run asked for the REPL. A node that cannot run stays in safe mode."""
    if stopped_by := _take(board, STOP_FILE):
        board.health.note(health.STOPPED)
        if stopped_by == "tool":
            from wayside_node.boards.alarm import restart_after

            restart_after(_TOOL_MS)  # in case it has gone
        return None
    board.wait(board.maintenance_ms)
    board.start_watchdog()
    if board.health.barred(health.RUNNING) or board.health.barred(health.CRASHED):
        last = board.health.hang() or _take(board, CRASH_FILE)
        _safe_mode(board, settings, "The node keeps failing: " + last, True)
    if problem:
        _safe_mode(board, settings, problem, False)
    started = board.ticks_ms()
    node = _load(board, settings, model_path)
    node.meter.add_awake(board.maintenance_ms + ticks_since(node.meter.now, started))
    gc.threshold(-1)  # type: ignore[attr-defined]
    settings.sensing, settings.inputs = None, {}  # each has been read by its part
    if node.woke:
        node.meter.add_awake(started)  # the ticks count from the power's coming on
        return node
    _tell_last_failure(board, node)
    _flush_with_time(board, node)  # now, before any source is running
    if board.reset_cause() in ("power", "reset") and settings.led_s:
        _show_verdict(board, node)
    return node


def may_shed(node: "Node | None") -> bool:
    """Whether to delete the boot's functions from the modules that stay, too."""
    # Frozen code takes no heap, a user's code may call any of them, and a wake is short of time.
    kept_for = ("wayside_frozen", "wayside_user", "wayside_node.predict")
    wanted = any(name in sys.modules for name in kept_for)
    return MICROPYTHON and not wanted and node is not None and not node.woke


def unload_boot_code(shed_from: "Node | None" = None) -> None:
    for name in BOOT_ONLY[:-2]:  # first, to make room for `shedding`
        unload("wayside_node." + name)
    if shed_from:
        try:
            from wayside_node.boot import shedding

            shedding.shed(shed_from.model)
        except MemoryError:
            pass  # the node runs as well with what is left
    for name in BOOT_ONLY[-2:]:
        unload("wayside_node." + name)
    if MICROPYTHON:
        globals().clear()  # or a stale word on the stack may keep all of this module alive


def _read_settings(path: str) -> Settings:
    try:
        with open(path, "rb") as file:
            return parse_settings(file.read(), path)
    except (OSError, MemoryError):
        raise WaysideError(f"{path} is missing or unreadable. Flash the node again.")


def _adapter_for(settings: Settings) -> "PortableBoard":
    kind = kind_of(getattr(sys.implementation, "_machine", ""))
    if "portable" in (settings.board, kind):
        from wayside_node.boards.portable import PortableBoard

        return PortableBoard(settings)
    from wayside_node.boards import rp2

    return (rp2.PicoW if kind == "pico_w" else rp2.Pico2 if kind == "pico2" else rp2.Pico)(
        settings
    )


def _load(board: "PortableBoard", settings: Settings, model_path: str) -> "Node":
    retry = False
    try:
        from wayside_node.boot.loading import load_node

        return load_node(board, settings, model_path)
    except WaysideError as error:
        problem = str(error)
    except MemoryError:
        problem = "Out of RAM. Train with a smaller --max-bytes, or lower the buffer's capacity."
    except Exception as error:
        problem = "Booting failed: " + describe(error)
        retry = True
    _safe_mode(board, settings, problem, retry)


def _tell_last_failure(board: "PortableBoard", node: "Node") -> None:
    if board.health.hang():
        node.journal.warn("watchdog", "The last run " + board.health.hang() + ".")
    crash = _take(board, CRASH_FILE) if node.journal.writable else ""
    if crash:
        node.journal.warn("crash", crash)


def _flush_with_time(board: "PortableBoard", node: "Node") -> None:
    utc_s, since_ms = board.carried_time()
    if utc_s:
        # An anchor dates the start of the meter's current second.
        since_ms -= ticks_since(board.ticks_ms(), node.meter.now) + node.meter.ms
        node.anchor(utc_s + (since_ms + 500) // 1000)
    else:
        node.flush()


def _show_verdict(board: "PortableBoard", node: "Node") -> None:
    """One blink for the self-test, or two if only the plain kernels passed it."""
    if node.kernels.NAME == "plain":
        for lit in (True, False):
            board.led(lit)
            board.wait(_BLINK_MS)
        node.plan()  # which brings its clock up to date
    node.blink()


def _take(board: "PortableBoard", name: str) -> str:
    """A note that the last run left, which is then deleted."""
    try:
        with board.storage.open(name) as file:
            text = file.read().decode()
        board.storage.remove(name)
        return text
    except (OSError, UnicodeError):
        return ""


def _safe_mode(board: "PortableBoard", settings: Settings, why: str, retry: bool) -> "NoReturn":
    """What may be a passing fault is tried again after an hour."""
    board.detach()
    gc.collect()
    from wayside_node.service.safe import safe_mode

    safe_mode(board, settings, why, health.FORGIVE_S if retry else 0)
    board.health.note(health.STOPPED)
    board.restart()
    raise SystemExit
