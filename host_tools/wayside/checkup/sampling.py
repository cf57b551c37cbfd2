"""One recording of every sensor and the trigger: powering up, quiet, a clap and a stamp."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

import numpy as np

from wayside.checkup.probe import DARK_BLOCKS, Block, Probe
from wayside.checkup.signals import Quiet, Samples
from wayside.settings import Installation
from wayside_node.audio import framing
from wayside_node.settings import NO_PIN, Settings

MICROPHONE, GEOPHONE = framing.SENSORS
SECOND_MICROPHONE = "second microphone"
PAIR = "microphone pair"
KEEP_QUIET = "Keep quiet and still for a few seconds."
CLAP_LEFT = (
    "Look at the microphones from the side away from the road. Clap a metre to their LEFT, in "
    "line with both."
)
WARMING_MS = 2000  # at least; the stated warm-up if that is longer
_QUIET_BLOCKS = 8


@dataclass(frozen=True)
class Wire:
    """A sensor on an ADC pin."""

    name: str
    pin: int
    sensor: str  # as under [sensors], or empty for an input that has none
    rail_pin: int | None
    warm_up_ms: int
    listens: bool  # its signal swings about a bias, as a table's input need not


def wires_of(installation: Installation, node: Settings) -> list[Wire]:
    if node.audio.i2s:
        return []
    if installation.sensing.audio:
        pins = dict(zip(framing.SENSORS, node.audio.pins, strict=True))
        found = [(name, pins[name], name) for name in installation.sensing.rails]
        if node.audio.second_microphone_pin != NO_PIN:
            found.insert(1, (SECOND_MICROPHONE, node.audio.second_microphone_pin, MICROPHONE))
        return [
            Wire(name, pin, sensor, node.rails.get(sensor), node.audio.warm_up_ms, True)
            for name, pin, sensor in found
        ]
    sensors = table_sensors(installation)
    return [
        Wire(f"input {name}", wired.pin, sensor, node.rails.get(sensor), warm_up_ms, False)
        for name, wired in node.inputs.items()
        for sensor, warm_up_ms in [sensors[name]]
    ]


def table_sensors(installation: Installation) -> dict[str, tuple[str, int]]:
    """Each attribute's sensor, or an empty name, and its warm-up in milliseconds."""
    costs = installation.sensing.costs
    assert costs
    sensors = [(name, warm_up_ms) for name, _, _, warm_up_ms, _ in costs.sensors]
    return {
        attribute.name: sensors[at] if 0 <= at < len(sensors) else ("", 0)
        for attribute, at in zip(installation.classifier.attributes, costs.sensor_of, strict=True)
    }


def trigger_pin_of(node: Settings) -> int:
    return node.trigger_pin if node.wake in ("pin", "poll") else NO_PIN


def joined(blocks: list[Block], pin: int) -> Samples:
    return np.concatenate([block.counts[pin] for block in blocks] or [np.empty(0)])


@dataclass
class Heard:
    dark: list[Block]
    warming: list[Block]
    quiet: list[Block]
    clap: list[Block]
    stamp: list[Block]

    def rest(self, pin: int) -> Quiet:
        return Quiet.of(joined(self.quiet, pin))

    def knocked(self, pin: int, blocks: list[Block]) -> bool:
        return self.rest(pin).knock_at(joined(blocks, pin)) is not None

    def trigger_moved(self, blocks: list[Block]) -> bool:
        rest = self.quiet[-1].trigger_high
        return any(block.trigger_edges or block.trigger_high != rest for block in blocks)


def _until(blocks: Iterator[Block], wait_ms: float, done: Callable[[Block], bool]) -> list[Block]:
    """Two blocks go on after `done`, for the rest of the sound and for the other sensors."""
    taken = [next(blocks)]
    while not done(taken[-1]) and taken[-1].end_ms - taken[0].end_ms < wait_ms:
        taken.append(next(blocks))
    return [*taken, *islice(blocks, 2)]


def _pull(node: Settings) -> str:
    """As the board's adapter pulls the trigger. The Pico 2's pull-down does not work."""
    if not node.trigger_pull or (node.trigger_high and node.board.startswith("pico2")):
        return "none"
    return "PULL_DOWN" if node.trigger_high else "PULL_UP"


def listen(
    probe: Probe, node: Settings, wires: list[Wire], wait_s: float, ask: Callable[[str], None]
) -> Heard:
    """With no `wait_s`, the user is asked for nothing."""
    pins = {wire.name: wire.pin for wire in wires}
    rails = {wire.rail_pin for wire in wires if wire.rail_pin is not None}
    trigger_pin = trigger_pin_of(node)
    warming_ms = max([WARMING_MS, *(wire.warm_up_ms for wire in wires)])
    ask(KEEP_QUIET)
    with closing(
        probe.watch(list(pins.values()), sorted(rails), trigger_pin, _pull(node))
    ) as blocks:
        dark = list(islice(blocks, DARK_BLOCKS))
        warming = _until(blocks, warming_ms, lambda _: False)
        heard = Heard(dark, warming, list(islice(blocks, _QUIET_BLOCKS)), [], [])
        if not wait_s:
            return heard
        microphones = [pins[name] for name in (MICROPHONE, SECOND_MICROPHONE) if name in pins]
        if microphones:
            ask(CLAP_LEFT if microphones[1:] else "Clap, a metre from the microphone.")
            heard.clap = _until(
                blocks,
                wait_s * 1000,
                lambda block: any(heard.knocked(pin, [block]) for pin in microphones),
            )
        if trigger_pin != NO_PIN or GEOPHONE in pins:
            ask("Stamp beside the geophone, or set off whatever else the trigger senses.")
            heard.stamp = _until(
                blocks,
                wait_s * 1000,
                lambda block: (
                    heard.trigger_moved([block])
                    if trigger_pin != NO_PIN
                    else heard.knocked(pins[GEOPHONE], [block])
                ),
            )
    return heard
