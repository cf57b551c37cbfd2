"""Which kernels have passed their self-tests, so that a wake need not run those again."""

from wayside_node.engine import kernels
from wayside_node.part import Part
from wayside_node.store import frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FAMILIES = ("engine", "audio", "audio.sweep")


class SelfTests(Part):
    kind = frames.SELF_TESTS

    def __init__(self) -> None:
        self._passed = [-1] * len(_FAMILIES)  # places in FASTEST_FIRST

    def save(self) -> "list[int]":
        return self._passed

    def resume(self, saved: "list[int]", woke: bool) -> None:
        if woke:
            self._passed = saved

    def choose(self, family: str, subject: "Any" = None) -> "Any":
        """As `kernels.choose`."""
        at = _FAMILIES.index(family)
        if self._passed[at] >= 0:
            return kernels.load(family, kernels.FASTEST_FIRST[self._passed[at]])
        chosen = kernels.choose(family, subject)
        self._passed[at] = kernels.FASTEST_FIRST.index(chosen.NAME)
        return chosen
