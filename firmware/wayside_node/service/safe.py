"""Safe mode: the node cannot run, so it saves its battery and says why."""

from wayside_node import VERSION
from wayside_node.compat import const, ticks_since
from wayside_node.console.port import Port

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.board import Board
    from wayside_node.settings import Settings

_TELL_MS = const(5000)
_BLINK_MS = const(150)


def blink(board: "Board", times: int) -> None:
    for half in range(2 * times):
        board.led(not half % 2)
        board.sleep(_BLINK_MS, False)


def safe_mode(board: "Board", settings: "Settings", why: str, duration_s: int = 0) -> None:
    """Returns after `duration_s`, or never if that is 0."""
    port = Port(board)
    why = why[:400]
    board.rails_off()
    uptime_s = 0
    while not duration_s or uptime_s < duration_s:
        told_at = board.ticks_ms()
        port.send("error", (("code", "safe_mode"), ("uptime_s", uptime_s), ("text", why)))
        if uptime_s < settings.led_s:
            blink(board, 3)
        left_ms = _TELL_MS
        while left_ms > 0:
            words = port.command()
            if words == ["status"]:
                who = [("name", settings.name), ("id", board.unique_id), ("board", board.kind)]
                state = [("firmware", VERSION), ("uptime_s", uptime_s), ("safe_mode", why)]
                port.reply("status", who + state)
            elif words:
                port.refuse("In safe mode the only command is status. " + why)
            else:
                board.sleep(min(left_ms, board.sleep_slice_ms), False)
            board.feed()
            left_ms = _TELL_MS - ticks_since(board.ticks_ms(), told_at)
        uptime_s += _TELL_MS // 1000
