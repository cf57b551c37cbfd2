"""A latched node on the emulated Pico, with its latch, its clock and a road."""

import json
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from tests.support.frozen import frozen_files
from wayside.device.heap import node_files
from wayside.logs.dating import with_utc
from wayside_node.audio.framing import RATE_HZ
from wayside_node.settings import NO_PIN, parse_settings
from wayside_node.store.reader import read_log
from wayside_sim.mission import Scenario
from wayside_sim.mission.roadside import site_of
from wayside_sim.mission.staging import road_of
from wayside_sim.runtimes import Latch, Pico, Rtc
from wayside_sim.sound import synthetic_background
from wayside_sim.sound.counts import to_counts, to_swing
from wayside_sim.sound.scene import SAMPLE_US, Scene

START_UTC_S = 1_800_000_000  # when the emulator's time is 0
_FIRST_ADC_PIN = 26


class Rig(Pico):
    """It starts on a new battery with its clock set. `image` has the firmware frozen in."""

    def __init__(
        self,
        model: bytes,
        settings: bytes,
        image: Path | None = None,
        files: dict[str, bytes] | None = None,
        utc_s: int | None = START_UTC_S,
    ) -> None:
        self.settings = wired = parse_settings(settings)
        laid = (frozen_files if image else node_files)(model, json.loads(settings))
        mute_pin = None if wired.mute_pin == NO_PIN else wired.mute_pin
        latch = Latch(wired.hold_pin, wired.trigger_pin, mute_pin=mute_pin)
        super().__init__(
            laid | (files or {}),
            uf2=image,
            usb="unplugged",
            latch=None if wired.hold_pin == NO_PIN else latch,
            rtc=Rtc(wired.rtc, utc_s, pins=(wired.sda_pin, wired.scl_pin)) if wired.rtc else None,
        )
        self.set_vsys(3.1)

    def run_to(self, time_ms: float) -> str:
        return self.run(time_ms - self.status().time_ms)

    def trip(self, start_ms: float, end_ms: float) -> None:
        self.set_pin(self.settings.trigger_pin, True, start_ms)
        self.set_pin(self.settings.trigger_pin, False, end_ms)

    def sound(self, start_ms: int, length_ms: int, clips: Iterable[tuple[float, Any]]) -> None:
        """An empty road on the microphone and the geophone, with clips at these times."""
        quiet = to_swing(synthetic_background())
        swing = quiet[np.arange(length_ms * RATE_HZ // 1000) % len(quiet)]
        for at_ms, clip in clips:
            swing[round((at_ms - start_ms) * RATE_HZ / 1000) :][: len(clip)] += to_swing(clip)
        for pin, lane in zip(self.settings.audio.pins, to_counts(swing).T, strict=True):
            self.play(pin - _FIRST_ADC_PIN, lane, RATE_HZ, start_ms)

    def logged(self, kind: str) -> list[dict[str, Any]]:
        files = {name: data for name, data in self.files().items() if "wayside_data/" in name}
        return [each for each in with_utc(read_log(files)) if each["kind"] == kind]

    def sampling_ms(self) -> list[float]:
        """For each time that the power came on, how long it was until the first sample."""
        starts_ms = self.stream_starts_ms()
        ons_ms = [change.time_ms for change in self.power_changes() if change.on]
        return [min(ms for ms in starts_ms if ms >= on_ms) - on_ms for on_ms in ons_ms]


class Roadside(Rig):
    """It has the simulator's own trigger and sound."""

    def __init__(
        self, scenario: Scenario, image: Path | None = None, utc_s: int = START_UTC_S
    ) -> None:
        super().__init__(scenario.model, scenario.settings, image, utc_s=utc_s)
        self.passages = list(road_of(scenario))
        audio, voices = self.settings.audio, scenario.examples.voices
        self._pins = audio.stream_pins([0])
        sounds, site = iter(self.passages), site_of(audio)
        self._scene = Scene(sounds, voices, scenario.road.speed_kmh, site, len(self._pins), False)
        for passage in self.passages:
            if self.settings.wake == "pin":
                self.trip(passage.start_us / 1000, passage.end_us / 1000)

    def hear(self, from_s: int, length_s: int) -> None:
        counts = self._scene.counts(from_s * 10**6 // SAMPLE_US, length_s * 10**6 // SAMPLE_US)
        for pin, lane in zip(self._pins, counts.T, strict=True):
            self.play(pin - 26, lane, 10**6 // SAMPLE_US, from_s * 1000)


def time_ms(record: dict[str, Any], utc_s: int = START_UTC_S) -> float:
    """A dated record's time, as the emulator counts it."""
    return (datetime.fromisoformat(record["utc"]).timestamp() - utc_s) * 1000
