"""Scoring a node that says when each vehicle passed: its reports are matched to them by time."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from wayside_sim.mission.outcome import Motion
from wayside_sim.mission.score import FALSE, Score
from wayside_sim.scoring import match
from wayside_sim.sound.road import Mover
from wayside_sim.world.traffic import NO_VEHICLE, Passage

_BATCH = 2000
_LATEST_US = 60_000_000  # a vehicle is detected within this long of its passing, or never
_STEPS = 1000  # errors of speed are kept to a thousandth, so that memory stays level


class MatchedScore(Score):
    """One to one and within a second, as `wayside_sim.scoring` matches.

    `stamp_us()` gives when the node's latest detection says that it passed, or None if it only
    counted a trigger.
    """

    def __init__(
        self,
        classes: Sequence[str],
        labels: Sequence[int],
        mover: Callable[[Passage], Mover],
        stamp_us: Callable[[], int | None],
    ) -> None:
        super().__init__(classes, labels)
        self._mover, self._stamp_us = mover, stamp_us
        self._passed: list[Passage] = []
        self._stamps_us: dict[int, int] = {}
        self._told: list[tuple[int, dict[str, Any]]] = []
        self._directions: Counter[bool] = Counter()
        self._errors: Counter[int] = Counter()

    def passed(self, passage: Passage) -> None:
        super().passed(passage)
        if passage.example != NO_VEHICLE:
            self._passed.append(passage)
            if not len(self._passed) % _BATCH:
                self._settle(min([passage.start_us, *self._stamps_us.values()]) - _LATEST_US)

    def _moment_us(self, passage: Passage) -> int:
        return passage.middle_us

    def detected(self, number: int, passage: Passage) -> None:
        stamp_us = self._stamp_us()
        self._stamps_us[number] = passage.middle_us if stamp_us is None else stamp_us

    def tally(self) -> None:
        self._told += [(self._stamps_us.pop(told["number"]), dict(told)) for told in self.results]
        self.results.clear()

    def forget(self) -> None:
        self._stamps_us.clear()

    def finish(self) -> None:
        self._settle(None)

    def _settle(self, before_us: int | None) -> None:
        """Score what is so old that nothing still to come could change its match."""
        passed, waiting = self._passed, []
        # A sound that was taken for background gets a vehicle only if no report wants it.
        for rejected in (False, True):
            told = [one for one in self._told if (one[1]["result"] == "background") == rejected]
            pairs = match([one.middle_us / 1e6 for one in passed], [us / 1e6 for us, _ in told])
            true_of, taken = {report: true for true, report in pairs}, set()
            for report, (stamp_us, result) in enumerate(told):
                if before_us is not None and stamp_us >= before_us:
                    waiting.append((stamp_us, result))
                elif report in true_of:
                    taken.add(true_of[report])
                    self._found(passed[true_of[report]], result)
                else:
                    self.enter(FALSE, result)
            passed = [one for true, one in enumerate(passed) if true not in taken]
        oldest_us = (before_us or 0) - _LATEST_US
        self._passed, self._told = [one for one in passed if one.middle_us > oldest_us], waiting

    def _found(self, passage: Passage, result: dict[str, Any]) -> None:
        self.enter(self.label_of(passage), result)
        if result["direction"]:
            mover = self._mover(passage)
            self._directions[result["direction"] == mover.direction] += 1
            if result["speed_kmh"]:
                self._errors[round(_STEPS * (result["speed_kmh"] / mover.speed_kmh - 1))] += 1

    def motion(self) -> Motion:
        sizes: Counter[int] = Counter()
        for error, count in self._errors.items():
            sizes[abs(error)] += count
        stated = self._directions.total()
        right = self._directions[True] / stated if stated else None
        return Motion(right, _median(sizes), _median(self._errors))


def _median(steps: Counter[int]) -> float | None:
    left = steps.total() / 2
    for step in sorted(steps):
        left -= steps[step]
        if left <= 0:
            return step / _STEPS
    return None
