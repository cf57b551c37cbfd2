"""The Pico 2's adapter on an emulated RP2350: boot, sleep, a vehicle, the log and the watchdog.

It needs Debian and its ARM toolchain, and builds MicroPython the first time.
"""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.pico2_board import Pico2
from wayside import settings
from wayside.device.heap import node_files
from wayside.device.maintenance import DATA_FOLDER
from wayside_node.audio.framing import RATE_HZ
from wayside_node.console.protocol import decode
from wayside_node.store.reader import read_log
from wayside_sim.runtimes import Pico
from wayside_sim.sound import synthetic_background, synthetic_clips

TRIGGER, RAIL, HANG = 16, 17, 10
UTC_S = 1_800_000_000
NODE_TOML = f"""
model = "synthetic"
board = {{profile = "pico2", led_s = 0}}
sensors.microphone.power_pin = {RAIL}
convoy.gap_ms = 1000
governor.enabled = false
log.flush_s = 5
"""
# It hangs the node while a pin is high, for the watchdog to find.
USER = f"""
import machine, time
if machine.Pin({HANG}, machine.Pin.IN)():
    time.sleep(60)
"""


class Trial:
    def __init__(self, board: Pico) -> None:
        self.board = board
        self.failures: list[str] = []

    def check(self, what: str, holds: object, seen: object) -> None:
        print(f"{'ok    ' if holds else 'FAILED'} {what}: {seen}", flush=True)
        if not holds:
            self.failures.append(what)

    def ask(self, command: str, kind: str = "ok") -> dict[str, Any]:
        self.board.write(command + "\n")
        before = self.board.run(20_000, f"W1 {kind} ")
        line = decode(f"W1 {kind} {self.board.run(1000, chr(10))}".encode())
        if not line:
            raise SystemExit(f"The node did not answer {command!r}: {before[-500:]}")
        return line[1]

    def status(self) -> dict[str, Any]:
        self.board.run(3000)
        return self.ask("status", "status")

    def logged(self, kind: str) -> list[dict[str, Any]]:
        prefix = DATA_FOLDER + "/"
        files = self.board.files().items()
        log = read_log({n.removeprefix(prefix): c for n, c in files if n.startswith(prefix)})
        return [entry for entry in log if entry["kind"] == kind]

    def vehicle(self) -> str:
        """Let one pass, and return its true class."""
        (clip,), (label,) = synthetic_clips(1, 5)
        self.sound(clip, over=True)
        self.board.set_pin(TRIGGER, True)
        self.board.set_pin(TRIGGER, False, self.board.status().time_ms + 2000)
        self.board.run(len(clip) * 1000 / RATE_HZ + 4000)
        return label

    def sound(self, counts: Any, over: bool = False) -> None:
        for channel, lane in enumerate(counts.T):
            self.board.play(channel, lane, RATE_HZ, over=over)


def _boots(trial: Trial) -> None:
    status = trial.status()
    seen = [status.get(key) for key in ("board", "kernels", "audio_kernel", "safe_mode")]
    trial.check("It boots on the fast kernels", seen == ["pico2", "thumb", "thumb", None], seen)
    print(f"       with {status['free_heap']:,} bytes of heap free")
    trial.ask(f"time {UTC_S}")


def _sleeps(trial: Trial) -> None:
    board = trial.board
    board.set_vsys(3.0)
    board.set_usb("unplugged")
    board.run(12_000)
    before = board.status()
    board.run(60_000)
    after = board.status()
    trial.check(
        "It resets once when unplugged, and feeds its watchdog", after.resets == 1, after.resets
    )
    awake_ms = after.awake_ms - before.awake_ms
    trial.check("It sleeps", awake_ms < 600, f"{awake_ms:.0f} ms awake in a minute")
    trial.check("It leaves nothing on", after.sleep == (False, False, ()), after.sleep)


def _counts(trial: Trial) -> None:
    truth = trial.vehicle()
    trial.board.run(10_000)
    labels = [vehicle["label"] for vehicle in trial.logged("vehicle")]
    trial.check(
        f"A {truth} wakes it, is heard on two pins and is logged", labels == [truth], labels
    )
    slow_ms = trial.board.status().awake_ms_by_hz.get(25_000_000, 0)
    trial.check("It waits for sound at 25 MHz", slow_ms > 1000, f"{slow_ms:.0f} ms")
    errors = [error["text"] for error in trial.logged("error")]
    trial.check("It logs no lost sample, and no other error", not errors, errors)
    anchors = {anchor["boot"]: anchor["utc_s"] - UTC_S for anchor in trial.logged("anchor")}
    trial.check("It kept the time through its reset", 0 <= anchors.get(2, -1) < 15, anchors)


def _recovers(trial: Trial) -> None:
    board = trial.board
    board.set_pin(HANG, True)
    board.set_pin(HANG, False, 5000)
    board.run(7000)
    trial.check("The watchdog waits its eight seconds", not board.status().resets, "7 s")
    board.run(3500)
    status = trial.status()
    seen = (board.status().resets, status["cause"], status["last_error"])
    trial.check("It ends a hang", seen[:2] == (1, "watchdog") and "importing" in seen[2], seen)
    board.write("\x03")
    stopped = ">>> " in board.run(10_000) and board.status().resets == 1
    trial.check("Ctrl-C stops it", stopped, stopped)


def _failures(files: dict[str, bytes], *steps: Callable[[Trial], None]) -> list[str]:
    with Pico2(files) as board:
        trial = Trial(board)
        background = synthetic_background()
        trial.sound(background[np.arange(150 * RATE_HZ) % len(background)])
        for step in steps:
            step(trial)
    return trial.failures


def _files() -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "node.toml").write_text(NODE_TOML, encoding="utf-8")
        node = settings.installation(settings.load(Path(folder, "node.toml")))
    return node_files(node.model, json.loads(node.settings)) | {"wayside_user.py": USER.encode()}


def main() -> None:
    # The hang has a board of its own: after a light sleep, a wait spins and is slow to emulate.
    failures = _failures(_files(), _boots, _sleeps, _counts) + _failures(_files(), _recovers)
    if failures:
        raise SystemExit(f"{len(failures)} checks failed.")


if __name__ == "__main__":
    main()
