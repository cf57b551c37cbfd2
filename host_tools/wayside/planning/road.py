"""Traffic for an emulated Pico: clips on its ADC, and its trigger pulled while each one sounds."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from wayside.audio import load_clips
from wayside.device import update
from wayside.errors import WaysideError
from wayside.modelfile import Classifier
from wayside_node.audio.layout import RATE_HZ
from wayside_node.settings import NO_PIN, Settings, parse_settings
from wayside_sim.runtimes import Pico
from wayside_sim.sound import Counts, synthetic_background, synthetic_clips
from wayside_sim.sound.counts import to_counts, to_swing

SYNTHETIC = "synthetic"
_SYNTHETIC_CLIPS = 24
_LARGEST_CONVOY = 3
_BETWEEN_VEHICLES_MS = 3000
_LEAD_MS = 2000  # of quiet before a convoy; the next one is laid out this long ahead
_START_MS = 7000  # for a node that is already flashed to boot, and learn the noise floor
_ADC_PINS = (26, 27, 28)


def _installed(pico: Pico) -> tuple[Settings, Classifier | None]:
    """The wiring to play into, and the model if it listens, since that states the gain."""
    try:
        files = pico.files()
        _, settings, model = (
            files[f"{update.FOLDER}/{name}"] for name in update.parts_named_by(files["main.py"])
        )
        classifier = Classifier(model)
        return parse_settings(settings), classifier if classifier.model.section(b"FRNT") else None
    except (KeyError, ValueError):  # nothing is flashed, or not wholly
        return Settings(), None


def _sound(clips: Sequence[Counts], starts_ms: Sequence[int], length_ms: int) -> Counts:
    background = synthetic_background()
    swing = to_swing(background[np.arange(length_ms * RATE_HZ // 1000) % len(background)])
    for clip, start_ms in zip(clips, starts_ms, strict=True):
        swing[start_ms * RATE_HZ // 1000 :][: len(clip)] += to_swing(clip)
    return to_counts(swing)


class Road:
    """Convoys drawn from a folder of recordings, or from `SYNTHETIC` sound, without end."""

    def __init__(self, source: str | Path, seed: int = 0) -> None:
        if str(source) != SYNTHETIC and not Path(source).is_dir():
            raise WaysideError(
                f"{source}: is not a folder. Play a folder of recordings, or `{SYNTHETIC}`."
            )
        self._source = source
        self._random = np.random.default_rng(seed)
        self._model_crc: int | None = None
        self._clips, self._labels = (
            synthetic_clips(_SYNTHETIC_CLIPS, seed + 1)
            if str(source) == SYNTHETIC
            else load_clips(source)
        )

    def _suit(self, classifier: Classifier | None) -> None:
        if classifier and classifier.model.crc != self._model_crc:
            self._model_crc = classifier.model.crc
            if str(self._source) != SYNTHETIC:
                self._clips, self._labels = load_clips(self._source, classifier)

    def convoy(self, pico: Pico, at_ms: float) -> tuple[list[tuple[float, str]], float]:
        """Schedule one, from 0 if it is the first. Returns when each class sounds, and its end."""
        settings, classifier = _installed(pico)
        self._suit(classifier)
        count = self._random.integers(_LARGEST_CONVOY) + 1
        picks = self._random.integers(len(self._clips), size=count)
        clips = [self._clips[pick] for pick in picks]
        starts_ms, end_ms = [], _LEAD_MS if at_ms else _START_MS
        for clip in clips:
            starts_ms.append(end_ms)
            end_ms += len(clip) * 1000 // RATE_HZ + _BETWEEN_VEHICLES_MS
        end_ms += settings.gap_ms
        at_ms = max(at_ms, pico.status().time_ms)
        pins = settings.audio.pins
        for pin, lane in zip(pins, _sound(clips, starts_ms, end_ms).T, strict=True):
            if pin in _ADC_PINS:
                pico.play(_ADC_PINS.index(pin), lane, RATE_HZ, at_ms)
        if settings.trigger_pin != NO_PIN:
            pin, loud = settings.trigger_pin, settings.trigger_high
            for clip, start_ms in zip(clips, starts_ms, strict=True):
                pico.set_pin(pin, loud, at_ms + start_ms)
                pico.set_pin(pin, not loud, at_ms + start_ms + len(clip) * 1000 / RATE_HZ)
        passing = zip(starts_ms, picks, strict=True)
        return [(at_ms + ms, self._labels[pick]) for ms, pick in passing], at_ms + end_ms

    def drive(self, pico: Pico) -> Iterator[str]:
        """Play to a Pico that is serving its port. Yields each class as it begins to sound."""
        at_ms = 0.0
        while True:
            passing, at_ms = self.convoy(pico, at_ms)
            for start_ms, label in passing:
                _await(pico, start_ms)
                yield label
            _await(pico, at_ms - _LEAD_MS)


def _await(pico: Pico, time_ms: float) -> None:
    while pico.status().time_ms < time_ms:
        time.sleep(0.05)
