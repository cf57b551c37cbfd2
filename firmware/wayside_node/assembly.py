"""Which parts a node has. A part's code is loaded only if the settings or the model name it."""

from wayside_node.chores import Heartbeat
from wayside_node.energy.effort import Pacing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.audio.reference import Reference
    from wayside_node.node import Node
    from wayside_node.part import Part
    from wayside_node.power.schedule import Schedule
    from wayside_node.sensing.source import Source
    from wayside_node.uplink.part import Uplink


def by_hand(node: "Node") -> bool:
    """Whether someone has just fitted a battery, or pulled the cable."""
    if node.woke:
        return bool(node.latch and node.latch.unexplained)
    return node.board.reset_cause() in ("power", "reset", "unplugged")


def pacing_for(node: "Node") -> Pacing:
    if not node.settings.governor:
        return Pacing(node.settings)
    if b"FRNT" in node.model.sections:
        from wayside_node.energy.time_governor import TimeGovernor

        return TimeGovernor(node.settings)
    from wayside_node.energy.effort_governor import EffortGovernor

    return EffortGovernor(node.settings)


def source_for(
    node: "Node", stand_in: "Callable[..., Source] | None", choose: "Callable[..., Any]"
) -> "Source":
    needs = (node.board, node.model, node.meter.ledger, node.settings, node.journal.warn)
    if stand_in:
        return stand_in(*needs)
    if b"FRNT" in node.model.sections:
        from wayside_node.audio.pass_source import PassSource

        return PassSource(*needs, choose=choose)
    from wayside_node.sensing.table import TableSource

    return TableSource(*needs)


def reference_for(node: "Node") -> "Reference | None":
    if b"ROAD" not in node.model.sections:
        return None
    from wayside_node.audio import reference

    return reference.Reference(node.model, node.journal.warn)


def schedule_for(node: "Node") -> "Schedule | None":
    if not (node.settings.governor and node.source.parts_vehicles):
        return None
    from wayside_node.power import schedule

    first_s = node.settings.led_s * by_hand(node)  # whoever started it may be watching the LED
    boot_s = node.board.latch.on_ms() // 1000 + 1 if node.latch else 0
    needs = (node.settings, node.meter, node.journal, node.pacing, node.watch)
    return schedule.Schedule(*needs, first_s, boot_s)


def uplink_for(node: "Node") -> "Uplink | None":
    if not node.settings.uplink:
        return None
    from wayside_node.uplink import part

    return part.Uplink(node)


def other_parts(node: "Node") -> "list[Part]":
    """Those that the node only runs and saves. If several are due, they run in this order."""
    parts: list[Part] = []
    if node.board.on_quarter:
        from wayside_node.uplink.relay import Relay

        parts.append(Relay(node.board, node.meter, node.journal, node.board.on_quarter))
    return parts + [Heartbeat(node.meter, node.settings.heartbeat_s, node.heartbeat)]
