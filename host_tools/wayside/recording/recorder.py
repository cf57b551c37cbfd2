"""Turning a stream of blocks and a user's key presses into labelled clips."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from wayside.audio.clips import SKIP, faults
from wayside.errors import WaysideError
from wayside.recording.capture import Block
from wayside.recording.collection import UNDONE, Collection, check_class, check_rolls
from wayside.recording.stream_file import as_pcm
from wayside.tables.table import fold
from wayside_node.audio.framing import BLOCK_MS, RATE_HZ
from wayside_sim.sound.counts import MID_RAIL

CLASS_KEYS = "123456789"
UNDO_KEY, QUIT_KEY = "u", "q"
SECOND_MICROPHONE = "second microphone"


@dataclass(frozen=True)
class _Mark:
    label: str
    first: int
    last: int


def check_request(classes: Sequence[str], around_s: tuple[float, float]) -> None:
    if not 0 < len(classes) == len(set(map(fold, classes))) <= len(CLASS_KEYS):
        raise WaysideError(
            f"--classes: name from 1 to {len(CLASS_KEYS)} different classes, as in "
            "car,bus,background."
        )
    for name in classes:
        check_class(name, "--classes")
    check_rolls(around_s)


class Recorder:
    """A class's key saves the sound from `around_s` before it to after it, once that has come.

    `sensors` names the blocks' columns, and `note` is told what becomes of each key.
    """

    def __init__(
        self,
        folder: str | Path,
        classes: Sequence[str],
        sensors: Sequence[str],
        outing: str = "",
        around_s: tuple[float, float] = (2.5, 2.5),
        note: Callable[[str], None] = print,
    ) -> None:
        check_request(classes, around_s)
        self.keys = dict(zip(CLASS_KEYS, classes, strict=False))
        self.saved: list[str] = []
        self._collection, self._sensors, self._note = Collection(folder), sensors, note
        self._began = datetime.now().strftime("%Y%m%d-%H%M%S")
        # Features come from the first microphone alone, so training passes over the second.
        channels = " ".join(SKIP if name == SECOND_MICROPHONE else name for name in sensors)
        self._columns = {"outing": outing or self._began, "channels": channels}
        self._before, self._after = (math.ceil(1000 * s / BLOCK_MS) for s in around_s)
        self._recent: deque[Block] = deque(maxlen=self._before + self._after + 1)
        self._marks: list[_Mark] = []
        self._quitting = False

    def run(self, blocks: Iterable[Block], keys: Callable[[], str]) -> list[str]:
        """Record until the quit key, and return the clips' names. `keys()` must not wait."""
        for block in blocks:
            self._recent.append(block)
            for key in keys():
                self._press(key.lower(), block[0])
            while self._marks and self._marks[0].last <= block[0]:
                self._save(self._marks.pop(0))
            if self._quitting and not self._marks:
                break
        return self.saved

    def _press(self, key: str, now: int) -> None:
        if key in self.keys and not self._quitting:
            self._marks.append(_Mark(self.keys[key], now - self._before + 1, now + self._after))
        elif key == UNDO_KEY and self._marks:
            self._note(f"undone: the {self._marks.pop().label} that was still being recorded")
        elif key == UNDO_KEY and self.saved:
            self._collection.withdraw(self.saved[-1])
            self._note(f"undone: {self.saved.pop()} is now under {UNDONE}")
        elif key == QUIT_KEY:
            self._quitting = True

    def _save(self, mark: _Mark) -> None:
        first = max(0, mark.first)
        parts = [samples for number, samples in self._recent if first <= number <= mark.last]
        if len(parts) != mark.last - first + 1:
            self._note(
                f"not saved: samples of that {mark.label} were lost on their way. Close other "
                "programs, or try another USB port."
            )
            return
        counts = np.vstack(parts)
        name = self._collection.name_for(mark.label, f"{self._began}_{mark.last * BLOCK_MS:08}")
        if name in self.saved:  # the key repeated
            return
        self._collection.add(name, as_pcm(counts), RATE_HZ, "PCM_16", self._columns)
        self.saved.append(name)
        peaks = " and ".join(f"{peak:.0%}" for peak in np.ptp(counts, axis=0) / (2 * MID_RAIL))
        self._note(
            "; ".join(
                [f"saved {name}, using {peaks} of the range", *faults(counts, self._sensors)]
            )
        )
