"""The node that `wayside init` writes, on emulated boards, beside the rendered busy road.

python -m benchmarks.bought_node survey   # init, flash, play, log and report, as a user runs them
python -m benchmarks.bought_node hour     # flushes, heartbeats and a pulled cable
python -m benchmarks.bought_node pico2
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from benchmarks.pico2_board import Pico2
from tests.support import SHARED_DATA
from tests.support.bought_node import essence, files_of, flashed, installed, logged, twins_vehicles
from wayside.audio.decoding import read_stretch
from wayside.device.console import Console
from wayside.device.heap import status_of
from wayside.settings import Installation
from wayside_node.audio.framing import BLOCK_MS, RATE_HZ
from wayside_sim.runtimes import Pico
from wayside_sim.sound.counts import MID_RAIL, Counts, to_counts, to_i2s

ROAD = SHARED_DATA / "roads/busy.flac"
LANES = "audio.lanes_m=[4, 7.5]"
SECONDS = 120
WAYSIDE = (sys.executable, "-m", "wayside")
WORST_ERASE_MS = 400


def road(seconds: float | None = SECONDS) -> Counts:
    return to_counts(read_stretch(ROAD, 0, seconds, RATE_HZ) * MID_RAIL)


def compare(vehicles: list[dict[str, Any]], installation: Installation) -> None:
    """The twin hears quiet after the recording, as the board does."""
    quiet = np.random.default_rng(0).integers(MID_RAIL - 1, MID_RAIL + 1, (20 * RATE_HZ, 2))
    wanted = essence(twins_vehicles(installation, np.vstack([road(), quiet]).astype(np.uint16)))
    found = essence(vehicles)
    print(f"{len(found)} vehicles, and the twin has {len(wanted)}: {found}")
    if found != wanted:
        raise SystemExit(f"The twin differs: {wanted}")
    print("Every direction, speed and class is the twin's.")


def wayside(folder: str, *words: str) -> None:
    print("$ wayside", *words, flush=True)
    subprocess.run([*WAYSIDE, *words], cwd=folder, check=True)


def survey() -> None:
    with tempfile.TemporaryDirectory() as folder:
        samples = (road().astype(np.int16) - MID_RAIL) * 16
        soundfile.write(Path(folder, "road.flac"), samples, RATE_HZ)
        command = [*WAYSIDE, "emulate", "--play", "road.flac"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as board:
            try:
                assert board.stdout
                port = board.stdout.readline().strip()
                wayside(folder, "init", "site")
                wayside(folder, "flash", "site/node.toml", "--new-battery", "--port", port)
                with Console(port) as node:
                    while (status := node.ask("status", "status"))["uptime_s"] < SECONDS + 20:
                        time.sleep(2)
                print(f"{status['overruns']} blocks lost; last error: {status['last_error']!r}")
                wayside(folder, "log", "-o", "survey.csv", "--port", port)
            finally:
                board.terminate()
        wayside(folder, "report", "survey.csv", "-o", "survey.html")
        with Path(folder, "survey.csv").open(encoding="utf-8-sig") as stream:
            compare(
                [row for row in csv.DictReader(stream) if row["kind"] == "vehicle"], installed()
            )


def _listen(pico: Pico, minutes: int, what: str) -> None:
    before = pico.status()
    pico.run(minutes * 60_000)
    after = pico.status()
    rate_hz = (after.i2s_frames - before.i2s_frames) / (after.time_ms - before.time_ms) * 1000
    writes = after.flash_writes - before.flash_writes
    print(f"{minutes} min {what}: {rate_hz:.3f} Hz, {writes} flash writes", flush=True)


def _lost_s(pico: Pico) -> float:
    pico.set_usb("open")
    pico.run(1500)
    lost_s = status_of(pico)["overruns"] * BLOCK_MS / 1000
    print(f"  lost so far: {lost_s:.3f} s")
    return lost_s


def hour() -> None:
    samples = to_i2s(road(None))
    with flashed(installed(LANES, "log.heartbeat_s=300", "log.flush_s=300")) as pico:
        for start_s in range(2, 4000, len(samples) // RATE_HZ):
            pico.play_i2s(samples, 1000 * start_s)
        pico.run(30_000, until="W1 boot")
        pico.run(3000)
        _listen(pico, 10, "on USB")
        pico.set_usb("unplugged")
        _listen(pico, 35, "on the battery")
        _lost_s(pico)
        pico.set_usb("unplugged")
        pico.set_erase_ms(WORST_ERASE_MS)
        _listen(pico, 16, f"with a flash that takes {WORST_ERASE_MS} ms to erase")
        lost_s = _lost_s(pico)
        pico.write("\x03")
        pico.run(20_000, until=">>> ")
        status = pico.status()
        listened_s = (status.time_ms - pico.stream_starts_ms()[0]) / 1000
        heard_s = sum(quarter["heard_s"] for quarter in logged(pico, "quarter"))
        print(f"Listened for {listened_s:.1f} s and lost {lost_s:.1f}. The log has {heard_s}.")
        print(f"{len(logged(pico, 'vehicle'))} vehicles, and {status.resets} resets")
        print("Free heap:", [beat["free_heap"] for beat in logged(pico, "heartbeat")])
        print("Errors:", [(each["uptime_s"], each["text"]) for each in logged(pico, "error")])
        print(f"SCK was never faster than {status.fastest_sck_hz:,.0f} Hz.")


def pico2() -> None:
    installation = installed(LANES, "board.profile=pico2")
    with Pico2(files_of(installation)) as board:
        board.play_i2s(to_i2s(road()), "stream")
        board.run(30_000, until="W1 boot")
        board.run(10_000)
        board.set_vsys(4.2)
        board.set_usb("unplugged")
        board.run((SECONDS + 10) * 1000, timeout_s=3000)
        board.set_usb("open")
        board.run(1500)
        status = status_of(board)
        print(json.dumps({key: status[key] for key in ("board", "overruns", "last_error")}))
        print("Awake, by clock:", board.status().awake_ms_by_hz)
        board.write("\x03")
        board.run(20_000, until=">>> ")
        compare(logged(board, "vehicle"), installation)


if __name__ == "__main__":
    {"survey": survey, "hour": hour, "pico2": pico2}[sys.argv[1]]()
