"""How soon an installed node starts on the emulated Pico, and how much heap it takes."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from wayside.device.build import compile_firmware
from wayside.device.fit import keeps_lines
from wayside.device.update import FOLDER, installation_files, pack_code
from wayside.errors import WaysideError
from wayside_node import settings as board_settings
from wayside_node.console.protocol import decode
from wayside_node.store.reader import read_log
from wayside_sim.runtimes import Microphones, Pico, Rtc

_BOOT_MS = 30_000
_OFTEN = {"heartbeat_s": 5, "flush_s": 5, "cutoff_mv": 0}


class Boot(NamedTuple):
    listening_ms: float | None  # from reset until a sensor's rail is first powered, if it is
    used_bytes: int  # on its battery, its model included
    free_bytes: int
    paged: bool  # whether the model's tables stayed in flash


def node_files(model: bytes, settings: Mapping[str, Any] | None = None) -> dict[str, bytes]:
    """The files that make a blank `Pico` run the firmware that `flash` installs."""
    text = json.dumps({"version": board_settings.VERSION, **(settings or {})}).encode()
    lines = True
    with suppress(WaysideError):  # settings that a board refuses may be what is to be tried
        lines = keeps_lines(board_settings.parse_settings(text))
    code = pack_code(compile_firmware("armv6m", lines))
    parts = installation_files(code, text, model)
    launcher = parts.popitem()[1]
    return {f"{FOLDER}/{name}": content for name, content in parts.items()} | {"main.py": launcher}


def status_of(pico: Pico) -> dict[str, Any]:
    """The fields of a running node's `status` line."""
    pico.write("status\n")
    pico.run(_BOOT_MS, until="W1 status")
    line = decode("W1 status" + pico.run(1000, until="\n"))
    status = line[1] if line else {"safe_mode": "it gave no status"}
    if "safe_mode" in status:
        raise WaysideError(f"The node does not run on the emulated Pico: {status['safe_mode']}")
    return status


@cache
def _bare_heap_bytes(uf2: str | Path | None) -> int:
    with Pico(uf2=uf2) as blank:
        return int(blank.execute("import gc\ngc.collect()\nprint(gc.mem_free())"))


def _parts_of(stated: Mapping[str, Any]) -> dict[str, Any]:
    """The clock and the I2S microphones that those settings name."""
    node = board_settings.Settings(dict(stated))
    parts: dict[str, Any] = {}
    if node.rtc:
        parts["rtc"] = Rtc(node.rtc, time.time(), pins=(node.sda_pin, node.scl_pin))
    if node.audio.i2s:
        pins = node.audio.sck_pin, node.audio.ws_pin, node.audio.microphone_pin
        parts["microphones"] = Microphones(*pins, node.rails.get("microphone"))
    return parts


def measure_boot(
    model: bytes,
    settings: Mapping[str, Any] | None = None,
    uf2: str | Path | None = None,
    files: Callable[[bytes, Mapping[str, Any]], Mapping[str, bytes]] = node_files,
    heap_bytes: int | None = None,
) -> Boot:
    """Boot on USB, ask for the status as `flash` does, unplug, and read a heartbeat's free heap.

    What MicroPython takes before anything is imported counts as neither used nor free.
    `heap_bytes` cuts the free heap to that, as on a board or a MicroPython that has less.
    """
    available = _bare_heap_bytes(uf2)
    stated = {**(settings or {}), **_OFTEN}
    laid = dict(files(model, stated))
    if heap_bytes:
        laid["boot.py"] = f"ballast = bytearray({available - heap_bytes})".encode()
        available = heap_bytes
    with Pico(laid, uf2=uf2, **_parts_of(stated)) as pico:
        pico.run(_BOOT_MS, until="W1 ")
        pico.run(1000)  # typing would change what it does first
        paged = bool(status_of(pico)["paged"])
        pico.set_usb("unplugged")
        pico.run(12_000)
        entries = read_log(
            {n: c for n, c in pico.files().items() if n.startswith("wayside_data/")}
        )
        rails = stated.get("rails", {}).values()
        rises_ms = (each.time_ms for each in pico.pin_changes() if each.high and each.pin in rails)
        listening_ms = next(rises_ms, None)
    free = [entry["free_heap"] for entry in entries if entry["kind"] == "heartbeat"][-1]
    return Boot(listening_ms, available - free, free, paged)


def installed_heap(model: bytes, settings: Mapping[str, Any] | None = None) -> tuple[int, int]:
    """The bytes that a node uses on its battery, its model included, and those that stay free."""
    boot = measure_boot(model, settings)
    return boot.used_bytes, boot.free_bytes
