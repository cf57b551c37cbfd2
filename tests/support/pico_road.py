"""Playing a road to the emulated Pico's ADC, and reading its vehicles."""

from typing import Any

from wayside_node.audio.framing import RATE_HZ
from wayside_node.console.protocol import decode
from wayside_sim.runtimes import Pico
from wayside_sim.sound import Counts

SPACING_M = 0.3


def settings_for(lanes_m: tuple[float, float] | None) -> dict[str, Any]:
    """With no lanes, a node with one microphone."""
    audio: dict[str, Any] = {}
    if lanes_m:
        audio |= {"second_microphone_pin": 28, "spacing_mm": round(1000 * SPACING_M)}
        audio |= {
            "right_lane_mm": round(1000 * lanes_m[0]),
            "left_lane_mm": round(1000 * lanes_m[1]),
        }
    return {"wake": "always", "audio": audio, "gap_ms": 3000, "led_s": 0}


def play(pico: Pico, counts: Counts) -> None:
    for channel, column in zip((0, 2), counts.T, strict=False):
        pico.play(channel, column, RATE_HZ, "stream")


def vehicles_in(printed: str) -> list[dict[str, Any]]:
    lines = [line for line in map(decode, printed.splitlines()) if line]
    found = [fields for kind, fields in lines if kind == "vehicle"]
    return sorted(found, key=lambda fields: (fields["uptime_s"], fields["ms"]))
