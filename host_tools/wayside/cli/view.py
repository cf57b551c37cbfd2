"""What `monitor` shows: a line of text for each event, or a live picture of the node."""

from collections import Counter, deque
from typing import Any

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from wayside.device.console import Line
from wayside.text import printable

_BAR_CELLS = 20
_VEHICLES_SHOWN = 8
_CLASSES_SHOWN = 12
_SHOWN_BY_PREFIX = ("scheduler", "stage", "kernels", "level", "floor")


def _number(fields: dict[str, Any], name: str) -> int:
    value = fields.get(name)
    return value if isinstance(value, int) and abs(value) < 1 << 62 else 0


def _clock(fields: dict[str, Any]) -> str:
    minutes, seconds = divmod(_number(fields, "uptime_s"), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    return f"{f'{days}d ' if days else ''}{hours:02}:{minutes:02}:{seconds:02}"


def _energy(microjoules: int) -> str:
    for unit, size in (("kJ", 10**9), ("J", 10**6), ("mJ", 10**3)):
        if microjoules >= size:
            return f"{microjoules / size:.1f} {unit}"
    return f"{microjoules} uJ"


def _answer(vehicle: dict[str, Any]) -> str:
    """Its class, or else why it is not counted as one."""
    result = vehicle.get("result")
    return str(vehicle.get("label") if result == "vehicle" else f"({result})")


def _motion(vehicle: dict[str, Any]) -> str:
    """Its direction and speed, as far as they are known."""
    speed_kmh = _number(vehicle, "speed_kmh")
    return f"{vehicle.get('direction') or ''} {f'{speed_kmh} km/h' if speed_kmh else ''}".strip()


def _supply(fields: dict[str, Any]) -> str:
    supply_mv = _number(fields, "supply_mv")
    source = f"battery {supply_mv / 1000:.2f} V" if supply_mv else "battery voltage unknown"
    spent = _energy(_number(fields, "spent_mj") * 1000)
    return f"{'on USB' if fields.get('usb') else source}, {spent} of the battery spent"


def _who(fields: dict[str, Any]) -> str:
    names = ("id", "board", "firmware", "model", "boot", "cause")
    facts = ", ".join(f"{name} {fields[name]}" for name in names if name in fields)
    return f"{fields.get('name', '?')} ({facts})"


def _settings(fields: dict[str, Any]) -> str:
    names = [name for name in fields if name.startswith(_SHOWN_BY_PREFIX)]
    return ", ".join(f"{name} {fields[name]}" for name in names)


def _convoy(fields: dict[str, Any]) -> str:
    count = _number(fields, "vehicles")
    return (
        f"convoy {fields.get('number')}: {count} vehicle{'s' * (count != 1)}, "
        f"{fields.get('steps')} steps, {_energy(_number(fields, 'spent_uj'))}"
    )


def _sentence(line: Line) -> str:
    fields = line.fields
    match line.kind:
        case "vehicle":
            guess = f" {fields.get('label')}" * (fields.get("result") != "vehicle")
            motion = _motion(fields)
            return (
                f"vehicle {fields.get('number')}: {_answer(fields)}{guess.rstrip()} "
                f"{fields.get('confidence')}%, {fields.get('spodes')} SPODEs, "
                f"convoy {fields.get('convoy')}{motion and ', '}{motion}"
            )
        case "convoy":
            return _convoy(fields)
        case "boot":
            return f"boot {_who(fields)}"
        case "status" if "safe_mode" in fields:
            return f"status {_who(fields)}: SAFE MODE: {fields['safe_mode']}"
        case "status":
            return f"status {_who(fields)}: {_supply(fields)}, {_settings(fields)}"
        case "heartbeat":
            return f"heartbeat {_supply(fields)}, {_settings(fields)}"
        case "error":
            return f"error {fields.get('code')}: {fields.get('text')}"
        case "link":
            return f"{fields.get('state')}: {fields.get('text')}"
    return " ".join([line.kind, *(f"{name}={value}" for name, value in fields.items())])


def describe(line: Line) -> str:
    """One line of plain text, led by the node's uptime where the event has one."""
    clock = _clock(line.fields) if "uptime_s" in line.fields else " " * 8
    return printable(f"{clock} {_sentence(line)}")


def _text(value: object, style: str = "") -> Text:
    return Text(printable(str(value)), style, no_wrap=True, overflow="ellipsis")


def _bar(share: float, style: str) -> Text:
    return Text("#" * round(_BAR_CELLS * min(max(share, 0), 1)), style)


class Dashboard:
    """Takes a node's lines; Rich draws it."""

    def __init__(self) -> None:
        self._link = ""
        self._status: dict[str, Any] = {}
        self._convoy: dict[str, Any] = {}
        self._vehicles: deque[dict[str, Any]] = deque(maxlen=_VEHICLES_SHOWN)
        self._counts: Counter[str] = Counter()
        self._notices: deque[str] = deque(maxlen=2)

    def take(self, line: Line) -> None:
        if line.kind == "link":
            self._link = _sentence(line)
        elif line.kind in ("boot", "status"):
            self._status = dict(line.fields)
        elif line.kind == "heartbeat":
            self._status |= line.fields
        elif line.kind == "vehicle":
            self._vehicles.append(line.fields)
            self._counts[_answer(line.fields)] += 1
        elif line.kind == "convoy":
            self._convoy = line.fields
        elif line.fields.get("code") != "safe_mode":  # the status has that
            self._notices.append(describe(line))

    def _heading(self) -> list[Text]:
        status = self._status
        lines = [_text(self._link, "" if self._link.startswith("connected") else "bold red")]
        if status:
            lines.append(_text(_who(status), "bold"))
        if "safe_mode" in status:
            lines.append(Text(printable(f"SAFE MODE: {status['safe_mode']}"), "bold red"))
        elif "supply_mv" in status:
            lines += [_text(f"up {_clock(status)}, {_supply(status)}"), _text(_settings(status))]
        return lines

    def _traffic(self) -> RenderableType:
        columns = ("Uptime", "Convoy", "Vehicle", "Class", "SPODEs", "Confidence", "")
        table = Table(*columns, box=None, pad_edge=False)
        for vehicle in self._vehicles:
            answer = f"{_answer(vehicle)} {_motion(vehicle)}".rstrip()
            cells = (vehicle.get("convoy"), vehicle.get("number"), answer)
            percent = _number(vehicle, "confidence")
            shown = (_clock(vehicle), *cells, vehicle.get("spodes"), f"{percent}%")
            table.add_row(*map(_text, shown), _bar(percent / 100, "green"))
        counts = self._counts.most_common(_CLASSES_SHOWN)
        seen = ", ".join(f"{name} {count}" for name, count in counts) or "nothing yet"
        last = f"; last {_convoy(self._convoy)}" if self._convoy else ""
        waiting = _number(self._status, "buffered")
        return Group(table, _text(f"Seen: {seen}"), _text(f"{waiting} in the open convoy{last}"))

    def _uses(self) -> RenderableType:
        by_use = self._status.get("energy_mj")
        by_use = by_use if isinstance(by_use, dict) else {}
        spent_mj = {use: _number(by_use, use) for use in by_use if _number(by_use, use) > 0}
        table = Table.grid(padding=(0, 2))
        for use, amount_mj in spent_mj.items():
            share = amount_mj / sum(spent_mj.values())
            table.add_row(_text(use), _energy(amount_mj * 1000), _bar(share, "yellow"))
        return table

    def __rich__(self) -> RenderableType:
        return Group(
            *self._heading(),
            Panel(self._traffic(), title="Vehicles", title_align="left"),
            Panel(self._uses(), title="Energy by use, since boot", title_align="left"),
            *(_text(notice, "red") for notice in self._notices),
        )
