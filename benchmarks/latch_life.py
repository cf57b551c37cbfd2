"""The quiet-road node in the simulator: its year, its flash, its life, and its late start.

`python -m benchmarks.latch_life [year] [wear] [life] [late]`; with none, all of them.
"""

import sys
import time
from collections import Counter
from dataclasses import replace
from functools import cache
from typing import Any
from unittest.mock import patch

from littlefs import LittleFS, UserContext

from wayside.device.heap import node_files
from wayside.planning import prepare
from wayside.settings import installation, load
from wayside.shipped import shipped
from wayside_sim.mission import Examples, Outcome, run
from wayside_sim.mission.flash import Flash
from wayside_sim.mission.latch import SimLatch
from wayside_sim.runtimes import disk

QUIET_ROAD = shipped("models") / "quiet-road.toml"
CLASSIFIED, YEAR_CPU_S = 0.9, 60
NODES = {
    "plain sleep": "latch.enabled=false",
    "latch, stock": "latch.frozen=false",
    "latch, frozen": "latch.frozen=true",
}
_UNGOVERNED = "governor.enabled=false"
_SHRINK = 40


def mission(*overrides: str, voices: int | None = None) -> Outcome:
    """With fewer `voices` there is less sound to render."""
    scenario = prepare(load(QUIET_ROAD, overrides)).scenario()
    labels, sounds = scenario.examples.labels[:voices], scenario.examples.voices[:voices]
    return run(replace(scenario, examples=Examples(labels, voices=sounds)))


@cache
def _year() -> tuple[Outcome, float, list[tuple[Any, ...]]]:
    """Its outcome, its CPU seconds, and each boot and each change of its flash."""
    events: list[tuple[Any, ...]] = []

    def noted(kind: type, method: str) -> Any:
        real = getattr(kind, method)

        def note(self: Any, *given: Any) -> Any:
            events.append((method, *given))
            return real(self, *given)

        return patch.object(kind, method, note)

    started_s = time.process_time()
    with (
        noted(Flash, "append"),
        noted(Flash, "replace"),
        noted(Flash, "remove"),
        noted(SimLatch, "boot"),
    ):
        outcome = mission()
    return outcome, time.process_time() - started_s, events


def year() -> bool:
    outcome, cpu_s, _ = _year()
    share = outcome.classified / outcome.vehicles
    print(
        f"Alive for {outcome.days_alive:.0f} days, with {outcome.charge_left:.0%} charge left. "
        f"It classified {share:.1%} of {outcome.vehicles:,} vehicles, in {outcome.wakes:,} wakes. "
        f"That took {cpu_s:.0f} s of CPU.",
        flush=True,
    )
    return outcome.survived and share >= CLASSIFIED and cpu_s < YEAR_CPU_S


class _Counting(UserContext):
    def __init__(self, image: bytes) -> None:
        super().__init__(buffer=bytearray(image))
        self.erases: Counter[int] = Counter()

    def erase(self, config: Any, block: int) -> int:
        self.erases[block] += 1
        return int(super().erase(config, block))


def wear() -> bool:
    """The year's writes go to littlefs as MicroPython sets it up, mounted anew at each wake."""
    outcome, _, events = _year()
    installed = node_files(installation(load(QUIET_ROAD)).model)
    chip = _Counting(disk.pack_files(installed | {"data/.keep": b""}))
    system = LittleFS(
        chip, block_size=disk.BLOCK_BYTES, block_count=disk.BLOCKS, read_size=32, prog_size=256,
        cache_size=1024, lookahead_size=32, block_cycles=100,
    )  # fmt: skip
    for method, *given in events:
        if method == "boot":
            system.unmount()
            system.mount()
        elif method == "remove":
            system.remove(f"data/{given[0]}")
        else:
            with system.open(f"data/{given[0]}", "ab" if method == "append" else "wb") as file:
                file.write(given[1])
    print(
        f"{outcome.wakes:,} wakes erased {chip.erases.total():,} blocks, and none of them more "
        f"than {max(chip.erases.values()):,} times."
    )
    return True


def life() -> bool:
    """At full effort, on cells a 40th the size that lose their charge 40 times as fast."""
    cell = prepare(load(QUIET_ROAD)).installation.power.pack.cell
    small = (
        f"battery.capacity_mah={cell.capacity_mah / _SHRINK}",
        f"battery.self_discharge_per_year={cell.self_discharge_per_year * _SHRINK}",
        "mission.days=40",
        "traffic.rhythm=flat",
        _UNGOVERNED,
    )
    print("| Vehicles a day |", *(f"{name} |" for name in NODES))
    for per_day in (20, 100, 500, 2000):
        print(f"| {per_day:,} |", end="")
        for node in NODES.values():
            stated = (*small, node, f"traffic.vehicles_per_day={per_day}")
            runs = [mission(*stated, f"truth.currents={by}", voices=4) for by in (1, 2)]
            days = [outcome.days_alive * _SHRINK for outcome in runs]
            print(" {:.0f} ({:.0f}) |".format(*days), end="", flush=True)
        print()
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
    parts = {"year": year, "wear": wear, "life": life, "late": late}
    if missed := [name for name in names or parts if not parts[name]()]:
        raise SystemExit(f"A target is missed: {', '.join(missed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
