"""Latched nodes in the simulator: two years of sampling; the quiet road's year, flash and lead.

`python -m benchmarks.latch_life [two_years] [year] [wear] [late]`; with none, all of them.
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from littlefs import LittleFS, UserContext

from wayside.device.heap import node_files
from wayside.planning import prepare
from wayside.settings import installation, load
from wayside.shipped import shipped
from wayside_node.store.reader import read_log
from wayside_sim.mission import Examples, Outcome, run
from wayside_sim.mission.flash import Flash
from wayside_sim.mission.latch import SimLatch
from wayside_sim.runtimes import disk

QUIET_ROAD = shipped("models") / "quiet-road.toml"
CLASSIFIED, MONTH_ERROR = 0.9, 0.1
NODES = {
    "plain sleep": "latch.enabled=false",
    "latch, stock": "latch.frozen=false",
    "latch, frozen": "latch.frozen=true",
}
_UNGOVERNED = "governor.enabled=false"
_MONTH_S = 730 * 86_400 // 24
_YEAR_END_BYTES = 950_000  # 512 KB of vehicles, and the hours


def mission(*overrides: str, voices: int | None = None) -> Outcome:
    """With fewer `voices` there is less sound to render."""
    scenario = prepare(load(QUIET_ROAD, overrides)).scenario()
    labels, sounds = scenario.examples.labels[:voices], scenario.examples.voices[:voices]
    return run(replace(scenario, examples=Examples(labels, voices=sounds)))


def year() -> bool:
    outcome = mission()
    share = outcome.classified / outcome.vehicles
    print(
        f"Alive for {outcome.days_alive:.0f} days, with {outcome.charge_left:.0%} charge left. "
        f"It classified {share:.1%} of {outcome.vehicles:,} vehicles, with "
        f"{outcome.false_detections:,} false, and heard {outcome.heard_share:.1%} of the time.",
        flush=True,
    )
    return outcome.survived and share >= CLASSIFIED


def two_years() -> bool:
    """Each month's total from the log alone: its vehicles, over its share of time heard."""
    outcome = prepare(load(shipped("models") / "sampling.toml")).run(seed=7)
    counted, heard_s = np.zeros(25), np.zeros(25)
    totals = {name: data for name, data in outcome.files.items() if not name.startswith("log-")}
    for each in read_log(totals):
        if each["kind"] == "quarter":
            month = each["uptime_s"] // _MONTH_S
            counted[month] += sum(each["counts"].values()) + each["unsure"] + each["counted"]
            heard_s[month] += each["heard_s"]
    passed = np.bincount((outcome.passed_s // _MONTH_S).astype(int))[:24]
    errors = counted[:24] * _MONTH_S / heard_s[:24] / passed - 1
    print(
        f"Alive for {outcome.days_alive:.0f} days, with {outcome.charge_left:.0%} charge left. It "
        f"heard {outcome.heard_share:.1%} of the time in {outcome.wakes:,} wakes. The months' "
        f"totals are out by {errors.min():+.1%} to {errors.max():+.1%}, and {errors.mean():+.1%} "
        f"on average. The quarters take {sum(map(len, totals.values())) // 1024} KB.",
        flush=True,
    )
    return outcome.survived and bool(np.all(np.abs(errors) <= MONTH_ERROR))


class _Counting(UserContext):
    def __init__(self, image: bytes) -> None:
        super().__init__(buffer=bytearray(image))
        self.erases: Counter[int] = Counter()

    def erase(self, config: Any, block: int) -> int:
        self.erases[block] += 1
        return int(super().erase(config, block))


def wear() -> bool:
    """A 20th of a year's writes go to littlefs, set up as in MicroPython and mounted at each wake.

    The flash is as full as at the year's end, which leaves the fewest blocks to share the wear.
    """
    full = {"data/.keep": b"", "log": bytes(_YEAR_END_BYTES)}
    chip = _Counting(disk.pack_files(node_files(installation(load(QUIET_ROAD)).model) | full))
    system = LittleFS(
        chip, block_size=disk.BLOCK_BYTES, block_count=disk.BLOCKS, read_size=32, prog_size=256,
        cache_size=1024, lookahead_size=32, block_cycles=100,
    )  # fmt: skip

    def also(kind: type, method: str, do: Any) -> Any:
        real = getattr(kind, method)
        return patch.object(kind, method, lambda *given: (do(*given), real(*given))[1])

    def write(mode: str, flash: Flash, name: str, data: bytes) -> None:
        with system.open(f"data/{name}", mode if name in flash.files else "wb") as file:
            file.write(data)

    with (
        also(Flash, "append", partial(write, "ab")),
        also(Flash, "replace", partial(write, "wb")),
        also(SimLatch, "boot", lambda _: (system.unmount(), system.mount())),
    ):
        outcome = mission("mission.days=18.25", _UNGOVERNED, voices=4)
    print(
        f"In a year, {20 * outcome.wakes:,} wakes erase {20 * chip.erases.total():,} blocks, and "
        f"none more than {20 * max(chip.erases.values()):,} times."
    )
    return True


def late() -> bool:
    """The shares of lone vehicles that are found, and that get the right label."""
    leads_s = (0.25, 1, 2.5)
    print("| Microphones | Node |", *(f"{lead_s} s |" for lead_s in leads_s))
    for microphones, more in enumerate(((), ("audio.second_microphone_pin=28",)), 1):
        for name, node in NODES.items():
            if more and name == "latch, stock":
                continue
            print(f"| {microphones} | {name} |", end="")
            for lead_s in leads_s:
                stated = ("mission.days=2", _UNGOVERNED, node, f"traffic.lead_s={lead_s}", *more)
                outcome = mission(*stated)
                found = outcome.vehicles - outcome.count("missed") - outcome.count("background")
                shares = found / outcome.vehicles, outcome.correct / outcome.vehicles
                print(" {:.0%}, {:.0%} |".format(*shares), end="", flush=True)
            print()
    return True


def main(names: list[str]) -> None:
    parts = {"two_years": two_years, "year": year, "wear": wear, "late": late}
    if missed := [name for name in names or parts if not parts[name]()]:
        raise SystemExit(f"A target is missed: {', '.join(missed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
