"""The busy road through the emulated Pico's ADC, against `wayside count`; and what it costs."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from benchmarks.roads import LANES_M, ROADS, SPACING_M, size_model
from tests.support.pico_road import play, settings_for, vehicles_in
from wayside.cli import output
from wayside.counting import CountOptions, count
from wayside.device.heap import node_files, status_of
from wayside.modelfile import Classifier, load
from wayside_node.audio.framing import BLOCK_MS, RATE_HZ
from wayside_sim.runtimes import Pico
from wayside_sim.sound import Counts, to_counts
from wayside_sim.sound.counts import MID_RAIL

FIRST_S = 342  # a busy stretch, with no vehicle at either end
_SECOND_BLOCKS = 8
_BOOT_MS = 5000


def cycles_a_second(counts: Counts, blob: bytes, settings: dict[str, Any]) -> list[int]:
    """The whole node on its battery, for each second of the sound in steps of a block."""
    with Pico(node_files(blob, settings), usb="unplugged") as pico:
        play(pico, counts)
        pico.run(_BOOT_MS)
        marks = []
        for _ in range((len(counts) * 1000 // RATE_HZ - _BOOT_MS) // BLOCK_MS):
            marks.append(pico.status().cycles)
            pico.run(BLOCK_MS)
    spent = np.subtract(marks[_SECOND_BLOCKS:], marks[:-_SECOND_BLOCKS])
    return (spent * 1000 // (_SECOND_BLOCKS * BLOCK_MS)).tolist()


def _parity(counts: Counts, classifier: Classifier) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "road.wav")
        soundfile.write(path, (counts.astype(np.int16) - MID_RAIL) * 16, RATE_HZ)
        options = CountOptions(SPACING_M, LANES_M["busy"], gain_db=0)
        expected = count(path, classifier, options).vehicles
    # `count` gives every vehicle every SPODE, and by default a node leaves one that is settled.
    settings = settings_for(LANES_M["busy"]) | {"settled_bits": 0}
    with Pico(node_files(classifier.blob, settings)) as pico:
        play(pico, counts)
        pico.run(30_000, until="W1 boot")
        found = vehicles_in(pico.run(len(counts) * 1000 // RATE_HZ + 8000))
        status = status_of(pico)
    output.say(
        f"The Pico gave {len(found)} vehicles and `count` {len(expected)}. Blocks lost: "
        f"{status['overruns']}. Free heap: {status['free_heap']:,} bytes."
    )
    pairs = list(zip(found, expected, strict=True))
    for key in ("direction", "speed_kmh", "label", "confidence"):
        differing = [(a[key], getattr(b, key)) for a, b in pairs if a[key] != getattr(b, key)]
        output.say(f"{key}: {differing or 'all the same'}")
    offsets_ms = [1000 * (a["uptime_s"] - b.time_s) + a["ms"] for a, b in pairs]
    output.say(f"Times agree to {np.ptp(offsets_ms) / 2:.0f} ms, but for the length of the boot.")


def main(classifier: Classifier) -> None:
    samples, _ = soundfile.read(ROADS / "busy.flac", 120 * RATE_HZ, FIRST_S * RATE_HZ)
    counts = to_counts(samples * MID_RAIL)
    _parity(counts, classifier)
    rows = []
    for lanes_m, columns in ((LANES_M["busy"], 2), (None, 1)):
        spent = cycles_a_second(
            counts[: 34 * RATE_HZ, :columns], classifier.blob, settings_for(lanes_m)
        )
        rows.append([str(columns), *(f"{round(pick(spent)):,}" for pick in (min, np.mean, max))])
    output.say_table(("microphones", "the lightest second", "the mean", "the heaviest"), rows)


if __name__ == "__main__":
    main(load(sys.argv[1]) if sys.argv[1:] else size_model())
