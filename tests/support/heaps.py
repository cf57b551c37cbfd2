"""Booting a node on the emulated Pico, with its heap cut to a board's."""

import json
import tempfile
from pathlib import Path

from wayside.device.heap import Boot, measure_boot
from wayside.modelfile import Classifier
from wayside.settings import installation
from wayside.settings import load as load_settings

STREET_MS, STREET_BYTES = 2000, 125 * 1024
CUT_HEAPS = (230_000, 180_000)  # a Pico's with MicroPython 1.29, and a Pico W's; both assumed
EXACT = "effort.stop=exact"


def measure(classifier: Classifier, *overrides: str, heap_bytes: int | None = None) -> Boot:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.bin").write_bytes(classifier.blob)
        Path(folder, "node.toml").write_text('model = "model.bin"\n')
        settings = installation(load_settings(Path(folder, "node.toml"), overrides)).settings
    return measure_boot(classifier.blob, json.loads(settings), heap_bytes=heap_bytes)
