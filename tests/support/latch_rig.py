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
from wayside_sim.runtimes import Latch, Pico, Rtc
from wayside_sim.sound import synthetic_background
from wayside_sim.sound.counts import to_counts, to_swing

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


def time_ms(record: dict[str, Any]) -> float:
    """A dated record's time, as the emulator counts it."""
    return (datetime.fromisoformat(record["utc"]).timestamp() - START_UTC_S) * 1000
