"""What the node asks of each of its parts, and the one way in which their state is kept."""

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NEVER = const(0x3FFFFFFF)


class Part:
    """A part overrides what it needs. It may read another's fields, and never writes them."""

    # The kind of its record in the saved state, from `store.frames`, or 0 if it keeps nothing.
    # Numbers that change their meaning take a new kind.
    kind = 0
    # The uptime at which `run` is next wanted. No sleep outlasts it.
    due_s = NEVER
    # Whether `run` may wait for the end of a convoy, and for a latched node's next wake.
    patient = False
    # Whether `run` takes so long that the node must stop listening for it.
    deafens = False

    def save(self) -> "list[int]":
        """Numbers of up to 32 bits, which every flush writes."""
        return []

    def resume(self, saved: "list[int]", woke: bool) -> None:
        """Take back what `save` gave. It is called once, as the node boots, if there is a record.

        With `woke`, the latch had only switched the node off. Otherwise it was reset, and may have
        other settings, another model or another battery than the one that saved.
        """

    def run(self) -> None:
        """Do what is due, and move `due_s` on."""

    def status(self) -> "dict[str, Any]":
        """More fields for the heartbeat and status lines."""
        return {}
