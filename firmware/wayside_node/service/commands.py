"""What can be typed at the console. Imported when the first line arrives."""

from wayside_node.compat import const
from wayside_node.energy.effort import UNLIMITED
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.node import Node

_ROOM_BYTES = const(16_000)  # for the code that answers rows, and for its lines
_NOT_SAVED = "Nothing could be saved: the disk is failing or the supply is low."


def _number(word: str) -> int:
    if not word.isdigit() or len(word) > 10:
        raise WaysideError(f"{word[:40]} is not a whole number of at most ten digits.")
    return int(word)


class Commands:
    """Every command is answered: by its own kind of line, by `ok`, or by an `error`."""

    def __init__(self, node: "Node") -> None:
        self._node = node
        self._port = node.journal.port
        self._feeder: Any = None
        self._known: dict[str, tuple[Any, str]] = {
            "allowance": (self._allowance, "allowance uj|steps NUMBER|unlimited"),
            "battery": (self._battery, "battery new"),
            "bench": (self._bench, "bench"),
            "flush": (self._flush, "flush"),
            "help": (self._help, "help"),
            "scheduler": (self._scheduler, "scheduler NAME"),
            "status": (self._status, "status"),
            "time": (self._time, "time UNIX_SECONDS"),
        }

    def _misused(self, name: str) -> WaysideError:
        return WaysideError("Usage: " + self._known[name][1])

    def run(self, words: "list[str]") -> None:
        name = words[0]
        try:
            if name in self._known:
                method, usage = self._known[name]
                if len(words) != len(usage.split()):
                    raise self._misused(name)
                fields = method(*words[1:])
                if fields is not None:
                    self._port.reply("ok", [("command", name)] + fields)
            elif name == "rows":
                self._rows(words[1:])
            else:
                raise WaysideError(f"There is no command {name[:40]}. Try help.")
        except WaysideError as error:
            self._port.refuse(str(error)[:300])
        except MemoryError:
            self._feeder = None
            self._port.refuse("The board has too little RAM for that.")

    def _make_room(self) -> None:
        """A second pool needs RAM, so a model that leaves none goes to flash until a reset."""
        node = self._node
        self._feeder = None
        try:
            bytearray(4 * len(node.pool.work) + _ROOM_BYTES)
        except MemoryError:
            if not node.model.paged:
                node.convoy.close()
                node.model.page_out()
                node.pool.follow_tables()

    def _rows(self, words: "list[str]") -> None:
        if words[:1] == ["begin"]:
            self._make_room()
        if not self._feeder:
            from wayside_node.service.rows import Feeder

            self._feeder = Feeder(self._node.model, self._node.kernels)
        self._feeder.command(words, self._port.reply)
        self._port.reply("ok", (("command", "rows"),))

    def _help(self) -> "list[Any]":
        return [
            (
                "commands",
                sorted([usage for _, usage in self._known.values()] + ["rows begin|add|run ..."]),
            )
        ]

    def _status(self) -> None:
        node = self._node
        node.read_supply()
        node.meter.post()
        effort = node.pacing.full_effort
        more = [
            ("cause", node.board.reset_cause()),
            ("kernels", node.kernels.NAME),
            ("classes", node.model.classes),
            ("paged", node.model.paged),
            ("scheduler", node.pool.scheduler),
            ("allowance_uj", None if effort.allowance_uj == UNLIMITED else effort.allowance_uj),
            ("steps", None if effort.steps == UNLIMITED else effort.steps),
            ("last_error", node.journal.last_error),
        ]
        self._port.reply("status", node.journal.teller().identity() + more + node.vitals())

    def _scheduler(self, name: str) -> "list[Any]":
        self._node.pool.schedule_by(name[:40])
        return [("scheduler", name)]

    def _allowance(self, unit: str, word: str) -> "list[Any]":
        if unit not in ("uj", "steps"):
            raise self._misused("allowance")
        amount = UNLIMITED if word == "unlimited" else min(_number(word), UNLIMITED)
        key = "allowance_uj" if unit == "uj" else "steps"
        self._node.pacing.allow(key, amount)
        self._node.plan()
        return [(key, None if amount == UNLIMITED else amount)]

    def _battery(self, word: str) -> "list[Any]":
        if word != "new":
            raise self._misused("battery")
        node = self._node
        node.meter.post()
        node.gauge.renew()
        node.pacing.renew()
        node.read_supply()
        node.plan()
        return self._flush()

    def _bench(self) -> "list[Any]":
        try:
            self._send_bench()
        except MemoryError:  # only then, since steps from flash are not the usual ones
            self._make_room()
            self._send_bench()
        return []

    def _send_bench(self) -> None:
        from wayside_node.service.board_bench import bench_fields

        self._port.reply("bench", bench_fields(self._node))

    def _flush(self) -> "list[Any]":
        if not self._node.flush():
            raise WaysideError(_NOT_SAVED)
        return []

    def _time(self, word: str) -> "list[Any]":
        node = self._node
        utc_s = _number(word)
        uptime_s = node.meter.uptime_s
        if not node.set_time(utc_s):
            raise WaysideError(_NOT_SAVED)
        return [("boot", node.journal.log.boot), ("uptime_s", uptime_s), ("utc_s", utc_s)]
