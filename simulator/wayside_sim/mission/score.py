"""Matching what a node reports with what really passed."""

from array import array
from collections.abc import Sequence
from typing import Any

from wayside_sim.mission.outcome import OTHER_RESULTS, Motion
from wayside_sim.world.traffic import NO_VEHICLE, Passage

FALSE = -1
_AGAIN = -2


class Score:
    """Every vehicle starts as missed, and stays so unless the node reports it."""

    def __init__(self, classes: Sequence[str], labels: Sequence[int]) -> None:
        self.confusion = [[0] * (len(classes) + len(OTHER_RESULTS)) for _ in classes]
        self.reported = [0] * len(classes)
        self.false_detections = self.counted_twice = self.spodes = 0
        self.results: list[dict[str, Any]] = []
        """The node's callback appends here; `tally` empties it."""
        self.passed_s = array("d")
        self._labels = labels
        self._class_columns = {name: column for column, name in enumerate(classes)}
        self._other_columns = {name: at for at, name in enumerate(OTHER_RESULTS, len(classes))}
        self._truths: dict[int, int] = {}
        self._last: Passage | None = None

    def label_of(self, passage: Passage) -> int:
        return FALSE if passage.example == NO_VEHICLE else self._labels[passage.example]

    def passed(self, passage: Passage) -> None:
        if passage.example != NO_VEHICLE:
            self.confusion[self._labels[passage.example]][-1] += 1
            self.passed_s.append(self._moment_us(passage) / 1e6)

    def _moment_us(self, passage: Passage) -> int:
        return passage.start_us

    def detected(self, number: int, passage: Passage) -> None:
        """The node's detection of this number was of this passage."""
        truth = self.label_of(passage)
        self._truths[number] = _AGAIN if passage is self._last and truth != FALSE else truth
        self._last = passage

    def tally(self) -> None:
        for result in self.results:
            self.enter(self._truths.pop(result["number"]), result)
        self.results.clear()

    def enter(self, truth: int, result: dict[str, Any]) -> None:
        """One result, which was of a vehicle of that class, or of none."""
        self.spodes += result["spodes"]
        column = self._other_columns.get(result["result"])
        if column is None:
            column = self._class_columns[result["label"]]
            self.reported[column] += 1
        if truth >= 0:
            self.confusion[truth][-1] -= 1
            self.confusion[truth][column] += 1
        elif result["result"] != "background":
            self.false_detections += truth == FALSE
            self.counted_twice += truth == _AGAIN

    def forget(self) -> None:
        """The node was reset, and the vehicles in its buffer are lost."""
        self._truths.clear()

    def finish(self) -> None:
        """The mission is over."""

    def motion(self) -> Motion:
        return Motion()
