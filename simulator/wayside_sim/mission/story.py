"""Watching the node's engine a step at a time, until a convoy worth showing has passed."""

from array import array
from collections.abc import Callable
from typing import Any

from wayside_node.engine import workspace as ws
from wayside_node.engine.pool import Pool
from wayside_sim.mission.outcome import Step, Story

_VEHICLES = range(3, 9)
_CONVOYS = 60
_MOST_STEPS = 400


class Storyteller:
    """Stands between a Pool and its kernels. It changes no answer and no cost."""

    def __init__(self, now: Callable[[], tuple[float, int]]) -> None:
        """`now` gives the day, and the true class of the vehicle being sensed."""
        self.best: Story | None = None
        self._now = now
        self._story = Story()
        self._convoys = 0

    def watch(self, pool: Pool) -> None:
        if self._convoys < _CONVOYS:
            self._pool, self._kernels = pool, pool.kernels
            pool.kernels = self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._kernels, name)

    def admit(self, work: "array[int]", tables: bytearray, readings: "array[int]") -> int:
        slot = work[ws.COUNT]
        if slot < len(self._story.truths):
            self.finish()
        label: int = self._kernels.admit(work, tables, readings)
        # After a full buffer has reported one early, slots no longer tell the whole convoy.
        if slot == len(self._story.truths):
            self._story.day, truth = self._now()
            self._story.truths.append(truth)
            self._note(slot)
        return label

    def run(self, work: "array[int]", tables: bytearray, steps: int) -> int:
        self._kernels.run(work, tables, 0)
        taken = 0
        while taken < steps and self._kernels.run(work, tables, 1):
            self._note(work[ws.TRACE])
            taken += 1
        return taken

    def _note(self, slot: int) -> None:
        if slot < len(self._story.truths) and len(self._story.steps) < _MOST_STEPS:
            shares = tuple(share / 16384 for share in self._pool.probabilities(slot))
            self._story.steps.append(Step(slot, self._pool.spodes(slot), shares))

    def finish(self) -> None:
        """The convoy is over: keep it if it shows more than the best so far."""
        if self._story.steps and (self.best is None or _worth(self._story) > _worth(self.best)):
            self.best = self._story
        self._story = Story()
        self._convoys += 1
        if self._convoys == _CONVOYS:
            self._pool.kernels = self._kernels


def _worth(story: Story) -> tuple[bool, int]:
    """A convoy that fits a chart, in which the SPODEs had the most to do."""
    return len(story.truths) in _VEHICLES, len(story.steps) - len(story.truths)
