"""An emulated Pico 2, on npm's rp2350js. It is slow, and has no latch or served port."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from wayside_sim.runtimes import Microphones, Pico, Rtc, debian, disk
from wayside_sim.runtimes.building import build_folder
from wayside_sim.runtimes.cache import drafted, locked, run_tool
from wayside_sim.runtimes.toolkit import find_node, find_rp2040js
from wayside_sim.runtimes.uf2 import BOARDS

RP2350JS = "2.0.1"
_SUITE = "forky"  # its MicroPython, 1.26, is the first in which a Pico 2 stays asleep
_BOARD = BOARDS["pico2"]
_BLOCKS = 768


def _emulator() -> Path:
    with locked(f"rp2350js-{RP2350JS}") as target:
        if not target.is_dir():
            search = os.pathsep.join([str(find_node().parent), os.environ.get("PATH", "")])
            npm = shutil.which("npm", path=search) or "npm"
            with drafted(target) as draft:
                (draft / "package.json").write_text("{}", encoding="utf-8")
                options = ["--ignore-scripts", "--no-audit", "--no-fund"]
                run_tool(
                    [npm, "install", *options, f"rp2350js@{RP2350JS}"], draft, {"PATH": search}
                )
    return target


def _build() -> Path:
    folder = build_folder(debian.cached_source(print, suite=_SUITE), _BOARD)
    if not (folder / "firmware.bin").exists():
        debian.build_image(print, _BOARD, _SUITE)
    return folder


def _traps(listing: str) -> list[list[int | str]]:
    """Where the image's disassembly has what pico2.mjs must do in the emulator's place."""
    calls = re.findall(r"(?m)^(\w{8}) <(flash_range_(?:erase|program))>:", listing)
    roundings = re.findall(r"(?m)^(\w{8}):.*\t(vrint[rzmp])\.f32\ts(\d+), s(\d+)", listing)
    return [[int(at, 16), name, *map(int, rest)] for at, name, *rest in calls + roundings]


class Pico2(Pico):
    """The methods of `Pico` that run it, type to it, feed its pins, ADC and I2S, and read it."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        build = _build()
        traps = _traps((build / "firmware.dis").read_text(encoding="utf-8"))
        program = [
            find_node(),
            Path(__file__).with_name("pico2.mjs"),
            find_rp2040js(),
            _emulator(),
        ]
        self._lock, self._serving, self._cleanup = threading.Lock(), False, ExitStack()
        self._flash = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()), "flash.bin")
        firmware = (build / "firmware.bin").read_bytes().ljust(_BOARD.firmware_bytes, b"\xff")
        self._flash.write_bytes(firmware + disk.pack_files(files, _BLOCKS))
        self._process = subprocess.Popen(
            [*program, self._flash, json.dumps(traps)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        parts = {"rtc": asdict(Rtc("ds3231", time.time())), "microphones": asdict(Microphones())}
        self._ask("start", usb="open", **parts)

    def files(self) -> dict[str, bytes]:
        return disk.unpack_files(self._flash.read_bytes()[_BOARD.firmware_bytes :])
