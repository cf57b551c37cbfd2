"""What the node's own housekeeping costs on the emulated Pico: the figures of `meter.CYCLES`."""

from typing import Any

from wayside.bench import standard_data, standard_model
from wayside.device.heap import node_files, status_of
from wayside_node.energy.meter import CYCLES
from wayside_node.sensing.costs import DEFAULT_AWAKE_UW, DEFAULT_READ_UJ
from wayside_sim.runtimes import Pico

SLOTS = 32
SLOT_MS = 4000
CYCLES_A_MS = 125_000
ATTRIBUTES = 8
TRIGGER_PIN = 16
# At 10 W, a millijoule of the node's own ledger resolves a tenth of a millisecond.
QUIET = {"heartbeat_s": 3600, "flush_s": 3600, "led_s": 0, "awake_uw": 10_000_000}
FREE_READS = {"version": 1, "awake_uw": 100_000, "sensors": []}
FREE_READS |= {"sensor_of": [-1] * ATTRIBUTES, "read_uj": [0] * ATTRIBUTES}
INPUTS = {f"a{index}": {"pin": 26, "gain": 0.1} for index in range(ATTRIBUTES)}


def cycles_a_slot(model: bytes, vehicles: bool, **settings: Any) -> tuple[float, float]:
    """Awake in each slot on the battery: outside the source and the engine, and sensing."""
    stated = QUIET | {"sensing": FREE_READS, "inputs": INPUTS} | settings
    with Pico(node_files(model, stated)) as pico:
        pico.run(30_000, until="W1 boot")
        pico.set_vsys(3)
        pico.set_usb("unplugged")
        pico.run(6000)  # it restarts
        before = pico.status()
        for slot in range(SLOTS * vehicles):
            pico.set_pin(TRIGGER_PIN, True, before.time_ms + slot * SLOT_MS + 1)
            pico.set_pin(TRIGGER_PIN, False, before.time_ms + slot * SLOT_MS + 100)
        pico.run(SLOTS * SLOT_MS)
        awake_ms = pico.status().awake_ms - before.awake_ms
        pico.set_usb("open")
        pico.run(2000)
        energy_mj = status_of(pico)["energy_mj"]
    sensing_ms = energy_mj["sensors"] / 10
    own_ms = awake_ms - sensing_ms - (energy_mj["nb"] + energy_mj["spodes"]) / 10
    return own_ms * CYCLES_A_MS / SLOTS, sensing_ms * CYCLES_A_MS / SLOTS


def main() -> None:
    model = standard_model(standard_data(ATTRIBUTES)).blob
    wake = cycles_a_slot(model, False)[0]
    # A vehicle takes three sleeps, two of them waiting for quiet. The end of a convoy takes one.
    alone, sensing = cycles_a_slot(model, True, gap_ms=2000)
    in_eights = cycles_a_slot(model, True, hold_ms=7 * SLOT_MS + 2000)[0]
    convoy = (alone - in_eights) * 8 / 7 - wake
    found = {
        "wake": wake,
        "vehicle": alone - convoy - 4 * wake,
        "convoy": convoy,
        "heartbeat": cycles_a_slot(model, False, heartbeat_s=4)[0] - wake,
        "flush": cycles_a_slot(model, False, heartbeat_s=4, flush_s=4)[0] - wake,
    }
    found["flush"] -= found["heartbeat"]
    print("| Work | Cycles measured | Cycles charged |\n|---|---|---|")
    for name, cycles in found.items():
        print(f"| {name} | {round(cycles, -3):,.0f} | {CYCLES[name]:,} |")
    default_cycles = DEFAULT_READ_UJ * 1000 * CYCLES_A_MS // DEFAULT_AWAKE_UW
    print(f"| read | {round(sensing / ATTRIBUTES, -3):,.0f} | {default_cycles:,} |")


if __name__ == "__main__":
    main()
