"""Traffic for an emulated Pico: convoys for its microphones, and its trigger pulled for each."""

import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from wayside.audio import load_clips
from wayside.device import update
from wayside.errors import WaysideError
from wayside.modelfile import Classifier
from wayside.planning.examples import made_up_voices
from wayside.planning.playing import await_time
from wayside_node.audio.framing import RATE_HZ
from wayside_node.audio.front_end import FrontEnd
from wayside_node.settings import NO_PIN, Settings, parse_settings
from wayside_sim.mission.roadside import site_of
from wayside_sim.runtimes import Pico
from wayside_sim.scoring import LEFT, RIGHT
from wayside_sim.sound.counts import to_counts, to_i2s, to_swing
from wayside_sim.sound.passing import USUAL_KMH
from wayside_sim.sound.road import SPEED_SPREAD, Mover, render, shaking
from wayside_sim.sound.voices import voice_of
from wayside_sim.world.headways import following_s

SYNTHETIC = "synthetic"
_LARGEST_CONVOY = 3
_LEAD_MS = 2000  # of quiet before a convoy; the next one is laid out this long ahead
_START_MS = 7000  # for a node that is already flashed to boot, and learn the noise floor
_APPROACH_S = 5.0
_EARSHOT_M = 70.0
_TRIGGER_LEAD_S = 2.5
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


class Road:
    """Convoys drawn from a folder of recordings, or from `SYNTHETIC` sound, without end."""

    def __init__(self, source: str | Path, seed: int = 0) -> None:
        if str(source) != SYNTHETIC and not Path(source).is_dir():
            raise WaysideError(
                f"{source}: is not a folder. Play a folder of clips, or `{SYNTHETIC}`."
            )
        self._source = source
        self._random = np.random.default_rng(seed)
        self._model_crc: int | None = None
        self._clips, self._labels = ([], []) if str(source) == SYNTHETIC else load_clips(source)

    def _suit(self, classifier: Classifier | None) -> None:
        if classifier and classifier.model.crc != self._model_crc:
            self._model_crc = classifier.model.crc
            if str(self._source) != SYNTHETIC:
                self._clips, self._labels = load_clips(self._source, classifier)

    def convoy(self, pico: Pico, at_ms: float) -> tuple[list[tuple[float, str]], float]:
        """Schedule one, from 0 if it is the first. Returns when each class sounds, and its end."""
        settings, classifier = _installed(pico)
        self._suit(classifier)
        movers = self._movers(classifier, _APPROACH_S + (_LEAD_MS if at_ms else _START_MS) / 1000)
        end_s = movers[-1].time_s + _APPROACH_S + settings.gap_ms / 1000
        options, site = settings.audio, replace(site_of(settings.audio), earshot_m=_EARSHOT_M)
        heard = render(end_s, movers, site=site).counts
        first, second = heard.T
        lanes = {options.microphone_pin: first, options.second_microphone_pin: second}
        if classifier and any(each.sensor for each in FrontEnd(classifier.model).channels):
            lanes[options.geophone_pin] = to_counts(shaking(len(first), movers, site))
        at_ms = max(at_ms, pico.status().time_ms)
        if options.i2s:
            pico.play_i2s(to_i2s(heard), at_ms)
        for pin in lanes.keys() & _ADC_PINS:
            pico.play(_ADC_PINS.index(pin), lanes[pin], RATE_HZ, at_ms)
        if settings.trigger_pin != NO_PIN:
            for time_s, loud in (
                (movers[0].time_s - _TRIGGER_LEAD_S, settings.trigger_high),
                (movers[-1].time_s + _TRIGGER_LEAD_S, not settings.trigger_high),
            ):
                pico.set_pin(settings.trigger_pin, loud, at_ms + 1000 * time_s)
        said = "{0.voice.label}"
        if options.second_microphone_pin != NO_PIN:
            said += ", going {0.direction} at {0.speed_kmh:.0f} km/h"
        passing = [(at_ms + 1000 * mover.time_s, said.format(mover)) for mover in movers]
        return passing, at_ms + 1000 * end_s

    def _movers(self, classifier: Classifier | None, time_s: float) -> list[Mover]:
        rng, movers = random.Random(int(self._random.integers(1 << 31))), []
        for _ in range(rng.randint(1, _LARGEST_CONVOY)):
            if str(self._source) == SYNTHETIC:
                voice = rng.choice(made_up_voices(classifier, 8, rng.randrange(1 << 31, 1 << 32)))
            else:
                pick = rng.randrange(len(self._clips))
                voice = voice_of(to_swing(self._clips[pick]), self._labels[pick])
            speed_kmh = USUAL_KMH * voice.pace * rng.lognormvariate(0, SPEED_SPREAD)
            movers.append(Mover(time_s, rng.choice((RIGHT, LEFT)), speed_kmh, voice))
            time_s += min(following_s(rng), 2 * _TRIGGER_LEAD_S)
        return movers

    def drive(self, pico: Pico) -> Iterator[str]:
        """Play to a Pico that is serving its port. Yields each class as it begins to sound."""
        at_ms = 0.0
        while True:
            passing, at_ms = self.convoy(pico, at_ms)
            for start_ms, label in passing:
                await_time(pico, start_ms)
                yield label
            await_time(pico, at_ms - _LEAD_MS)
