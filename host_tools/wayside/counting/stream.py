"""A survey's files as unbroken stretches of sound at the node's rate, a few minutes at a time."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import soxr

from wayside.audio.card import Source
from wayside.audio.decoding import Piece, Samples, open_sound
from wayside.counting.timeline import Timeline
from wayside.errors import WaysideError
from wayside_node.audio.framing import BLOCK, RATE_HZ
from wayside_sim.sound.counts import MID_RAIL

CHUNK = 2048 * BLOCK
_LEAD = 128 * BLOCK  # heard again before a chunk, for the detector to settle
_TAIL = 40 * BLOCK  # and after it, for its last vehicles to become known
_JOINED_S = 0.99  # starts are written in whole seconds
_DRIFT_S = 2  # an overlap that a recorder's two clocks explain
_FULL_SCALE = 0.99
_OVERSHOOT = 1.5  # of a lossy decoder. A file of floats that goes higher is not clipped
_CLIPPED_SHARE = 0.03  # of a second's samples


class Chunk(NamedTuple):
    """It answers for the vehicles from `own[0]` to before `own[1]`, in samples of `lanes`."""

    start_s: float
    lanes: Samples
    """Lanes by samples, in counts about zero."""
    own: tuple[int, int]


class Stream:
    """The files' `columns`, of which a file may lack the last if `least` allows it.

    The fields say what `chunks` has read so far. Where the files were cut changes no chunk.
    """

    def __init__(self, timeline: Timeline, columns: Sequence[int], least: int) -> None:
        self._timeline, self._columns, self._least = timeline, list(columns), least
        self.placed: list[tuple[float, float, Source]] = []
        """From when each file was used, and where its own start falls."""
        self.heard: list[tuple[float, float]] = []
        self.clipped_s = array("l")
        """The seconds that clip."""
        self.problems: list[str] = []
        self._end_s = 0.0

    def chunks(self) -> Iterator[Chunk]:
        for _, run in groupby(self._pieces(), lambda numbered: numbered[0]):
            yield from _chunks(piece for _, piece in run)

    def _pieces(self) -> Iterator[tuple[int, Piece]]:
        """In the survey's time, each with the number of its unbroken stretch."""
        stretch, form = 0, None
        for source, start_s in self._timeline.files:
            if start_s is None or (self.placed and abs(start_s - self._end_s) < _JOINED_S):
                start_s = self._end_s
            try:
                for piece in self._file(source, start_s):
                    own = piece.rate_hz, piece.samples.shape[1]
                    stretch += own != form or abs(piece.start_s - self._end_s) > 0.01
                    form, self._end_s = own, piece.end_s
                    yield stretch, piece
            except WaysideError as error:
                if len(self._timeline.files) == 1:
                    raise
                self.problems.append(f"{error} The rest of its time was not heard.")

    def _file(self, source: Source, start_s: float) -> Iterator[Piece]:
        if (taken_s := self._end_s - start_s) > _DRIFT_S:
            self.problems.append(
                f"{source.path}: begins {taken_s:,.0f} s before {self.placed[-1][2].name} ends, "
                "and that time is counted once. If they are different roads, count them apart. If "
                "they are parts of one recording and bear the same time, give --start."
            )
        used = sounding = False
        with open_sound(source.path) as sound:
            for piece in sound.pieces():
                skipped = max(0, round((taken_s - piece.start_s) * piece.rate_hz))
                if skipped >= len(piece.samples):
                    continue
                samples = self._lanes(piece.samples[skipped:], source)
                piece = Piece(start_s + piece.start_s + skipped / piece.rate_hz, piece[1], samples)
                if not used:
                    self.placed.append((piece.start_s, start_s, source))
                    used, first_s = True, piece.start_s
                if sounding or samples.any():
                    self._hear(piece.start_s if sounding else first_s, piece)
                    sounding = True
                yield piece
        if sound.damaged:
            self.problems.append(
                f"{source.path}: is cut off or damaged. What is left of it is counted, and the "
                "rest of its time was not heard."
            )
        elif not sounding and (used or taken_s <= 0):
            self.problems.append(
                f"{source.path}: holds no sound, so its time was not heard. Check the recorder, "
                "and --channels."
            )

    def _lanes(self, samples: Samples, source: Source) -> Samples:
        channels = samples.shape[1]
        if max(self._columns[: self._least]) >= channels:
            raise WaysideError(f"{source.path}: has fewer channels than the other files.")
        columns = [column for column in self._columns if column < channels]
        return samples if columns == list(range(channels)) else samples.take(columns, axis=1)

    def _hear(self, from_s: float, piece: Piece) -> None:
        """Clipping is judged here, before resampling and gain have hidden it."""
        if self.heard and from_s - self.heard[-1][1] < 0.01:
            from_s = self.heard.pop()[0]
        self.heard.append((from_s, piece.end_s))
        if _FULL_SCALE <= max(piece.samples.max(), -piece.samples.min()) < _OVERSHOOT:
            for first in range(0, len(piece.samples), piece.rate_hz):
                second = piece.samples[first : first + piece.rate_hz]
                if np.count_nonzero(np.abs(second) >= _FULL_SCALE) > _CLIPPED_SHARE * second.size:
                    self.clipped_s.append(round(piece.start_s + first / piece.rate_hz))


def _chunks(pieces: Iterator[Piece]) -> Iterator[Chunk]:
    """Of one unbroken stretch."""
    first = next(pieces)
    start_s, lead, filled = first.start_s, 0, 0
    lanes = np.empty((first.samples.shape[1], _LEAD + CHUNK + _TAIL), np.float32)
    for samples in _resampled(first, pieces):
        while len(samples):
            some, samples = np.split(samples, [lead + CHUNK + _TAIL - filled])
            np.multiply(some.T, MID_RAIL, out=lanes[:, filled : filled + len(some)])
            filled += len(some)
            if len(samples):
                full, lanes = lanes[:, :filled], np.empty_like(lanes)
                lanes[:, : _LEAD + _TAIL] = full[:, -_LEAD - _TAIL :]
                yield Chunk(start_s, full, (lead, lead + CHUNK))
                start_s += (lead + CHUNK - _LEAD) / RATE_HZ
                lead, filled = _LEAD, _LEAD + _TAIL
    if whole := filled // BLOCK * BLOCK:
        yield Chunk(start_s, lanes[:, :whole].copy(), (lead, whole + 1))


def _resampled(first: Piece, others: Iterator[Piece]) -> Iterator[Samples]:
    if first.rate_hz == RATE_HZ:
        yield first.samples
        yield from (piece.samples for piece in others)
        return
    resampler = soxr.ResampleStream(first.rate_hz, RATE_HZ, first.samples.shape[1])
    yield resampler.resample_chunk(first.samples)
    yield from (resampler.resample_chunk(piece.samples) for piece in others)
    yield resampler.resample_chunk(first.samples[:0], last=True)
