"""A latched node on the emulated Pico: its boots, its convoys, power cuts, and the low clock.

`python -m benchmarks.latch_board [boots] [convoys] [cuts] [listening]`; with none, all of them.
"""

import random
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from tests.support.latch_rig import Rig, Roadside, time_ms
from wayside.device import freeze
from wayside.device.heap import status_of
from wayside.planning import prepare
from wayside.settings import installation, load
from wayside.settings.latching import BOOT_MS
from wayside.shipped import shipped
from wayside_node.settings import NO_PIN, parse_settings
from wayside_sim.mission import Scenario, run

QUIET_ROAD = shipped("models") / "quiet-road.toml"
TWO = "audio.second_microphone_pin=28"
SAMPLING_MS, LISTENING_SHARE, AWAKE_ERROR = 150, 0.55, 0.1
# The emulator's flash takes no time. The governor would read its supply as a battery's.
_COMMON = ("board.flash_write_ms=0", "board.led_s=0", "governor.enabled=false")
_APART_S = 400
_HEARD_S = 30  # of each convoy, after its first trigger
_FOLDER = tempfile.TemporaryDirectory()


@cache
def image(frozen: bool) -> Path | None:
    if not frozen:
        return None
    path = Path(_FOLDER.name, "frozen.uf2")
    path.write_bytes(freeze.frozen_image())
    return path


def scenario_of(times_s: list[float], end_s: float, *overrides: str) -> Scenario:
    stated = (*_COMMON, "traffic.false_triggers_per_day=0", *overrides)
    scenario = prepare(load(QUIET_ROAD, stated)).scenario()
    road = replace(scenario.road, replay=[(at_s, -1) for at_s in times_s], replay_period_s=1e8)
    return replace(scenario, road=road, days=end_s / 86_400, remember=False)


def boots() -> bool:
    """USB wakes the node, so that it says when it is ready."""
    table = ("model=busy-road", "audio={}")
    print("| Node | Image | Ready, ms | Simulated as | Free heap |\n|---|---|---|---|---|")
    for kind, stated in {"table": table, "passes": (), "sweep": (TWO,)}.items():
        for frozen in (False, True)[kind == "sweep" :]:
            overrides = (*_COMMON, *stated, f"latch.frozen={str(frozen).lower()}")
            node = installation(load(QUIET_ROAD, overrides))
            with Rig(node.model, node.settings, image(frozen)) as rig:
                rig.run_to(100_000)
                rig.set_usb("open")
                rig.run(9000, "W1 boot")
                ready_ms = rig.status().time_ms - 100_000
                free = status_of(rig)["free_heap"]
            name = "frozen" if frozen else "stock"
            print(f"| {kind} | {name} | {ready_ms:.0f} | {BOOT_MS[kind][frozen]} | {free:,} |")
    return True


def convoys(count: int = 50, frozen: bool = True) -> bool:
    """Convoys of one to three vehicles, each of which finds the board off."""
    rng, times_s = random.Random(16), []
    starts_s = [_APART_S * (at + 1) + rng.randrange(100) for at in range(count)]
    for start_s in starts_s:
        time_s = start_s + rng.random()
        for _ in range(rng.choice((1, 1, 2, 3))):
            times_s.append(time_s)
            time_s += rng.uniform(5.5, 7)
    end_s = _APART_S * (count + 1)
    # With the example's short lead the detector misses a few, which would hide the latch's misses.
    stated = f"latch.frozen={str(frozen).lower()}", "traffic.lead_s=2.5"
    scenario = scenario_of(times_s, end_s, *stated)
    with Roadside(scenario, image(frozen)) as rig:
        rig.hear(0, _HEARD_S)
        rig.run_to(_APART_S * 1000 - 1)
        before = rig.status()
        for start_s in starts_s:
            rig.hear(start_s, 2 * _HEARD_S)
            rig.run_to((start_s + _APART_S - 101) * 1000)
        rig.run_to(end_s * 1000)
        awake_s = (rig.status().awake_ms - before.awake_ms) / 1000
        ons_ms = [change.time_ms for change in rig.power_changes() if change.on]
        vehicles = [each for each in rig.logged("vehicle") if each["result"] != "background"]
        logged_ms = [time_ms(each) for each in vehicles]
        true_ms = [passage.middle_us / 1000 for passage in rig.passages]
        sampling_ms, records = max(rig.sampling_ms()), len(rig.logged("boot"))
        faults = {each["code"] for each in rig.logged("error")}
    from_off = sum(any(0 <= ms - 1000 * at_s < 1000 for ms in ons_ms) for at_s in starts_s)
    errors_ms = [min(abs(ms - each) for each in logged_ms) for ms in true_ms]
    booting = run(replace(scenario, days=(_APART_S - 1) / 86_400))
    simulated = run(scenario)
    simulated_s = simulated.awake_s - booting.awake_s
    print(
        f"{'Frozen' if frozen else 'Stock'}: {from_off} of {count} convoys found the board off. "
        f"Of {len(true_ms)} vehicles it logged {sum(ms <= 1000 for ms in errors_ms)} within 1 s, "
        f"the worst {max(errors_ms):.0f} ms out. It logged {len(logged_ms)} in all, and the "
        f"simulator {simulated.logged}. {records} boot record; faults: {faults or 'none'}.\n"
        f"Sampling began at most {sampling_ms:.0f} ms after power. Awake {awake_s:.1f} s, against "
        f"{simulated_s:.1f} s simulated ({simulated_s / awake_s - 1:+.1%})."
    )
    counted = from_off == count and max(errors_ms) <= 1000
    return counted and sampling_ms <= SAMPLING_MS and abs(simulated_s / awake_s - 1) <= AWAKE_ERROR


def cuts() -> bool:
    """The battery is pulled at moments of a boot, and in the middle of each write of a wake."""
    trials = [(cut_ms, 0) for cut_ms in (60, 300)] + [(0, at) for at in range(1, 6)]
    times_s = [_APART_S * (at + 1.0) for at in range(2 * len(trials))]
    scenario = scenario_of(times_s, _APART_S * (len(times_s) + 1), "latch.frozen=true")
    made, sound = 0, True
    with Roadside(scenario, image(True)) as rig:
        rig.hear(0, _HEARD_S)
        for (cut_ms, write), whole_s, cut_s in zip(
            trials, times_s[::2], times_s[1::2], strict=True
        ):
            kept = rig.logged("vehicle")
            rig.hear(round(whole_s), _HEARD_S)
            rig.run_to(cut_s * 1000 - 1)
            flushed = rig.logged("vehicle")
            rig.hear(round(cut_s), 4 * _HEARD_S)
            if write:
                rig.cut_power_at_write(write)
            rig.run(cut_ms or 60_000)
            made += bool(cut_ms) or rig.power_changes()[-1].cause == "cut"
            rig.cut_power_at_write(10**9)
            rig.power_cycle()
            rig.run(100_000)
            after = rig.logged("vehicle")
            total = sum(
                hour["unsure"] + hour["counted"] + sum(hour["counts"].values())
                for hour in rig.logged("hour")
            )
            counted = sum(each["result"] != "background" for each in after)
            sound &= len(flushed) == len(kept) + 1 and after[: len(flushed)] == flushed
            sound &= total >= counted and not rig.status().powered
    print(f"{made} power cuts: {'nothing' if sound else 'SOMETHING'} that was flushed was lost.")
    return sound


def _listening_mw(*overrides: str) -> tuple[float, int]:
    """By the profile, over 20 s in which vehicles pass; and how often samples were lost."""
    stated = ("latch.enabled=false", "wake.mode=always", "log.heartbeat_s=10", "log.flush_s=10")
    scenario = scenario_of([8.0 + 3 * at for at in range(7)], 40, *stated, *overrides)
    draw, slow_hz = scenario.draw, parse_settings(scenario.settings).slow_hz
    with Roadside(scenario) as rig:
        assert rig.settings.hold_pin == NO_PIN
        rig.hear(0, 46)
        rig.run_to(10_000)
        before = rig.status()
        rig.run_to(30_000)
        after = rig.status()
        rig.run_to(45_000)
        lost = sum(each["code"] == "overrun" for each in rig.logged("error"))
    if slow_hz:  # all the time that is not at the low clock is taken as busy
        busy = 1 - (after.awake_ms_by_hz[slow_hz] - before.awake_ms_by_hz[slow_hz]) / 20_000
    else:
        busy = (after.cycles - before.cycles) / 20 / after.clock_hz
    sensors_mw = draw.standby_mw + sum(rail.on_mw for rail in draw.rails.values())
    return busy * draw.awake_mw + (1 - busy) * draw.idle_mw + sensors_mw, lost


def listening() -> bool:
    met = True
    for title, overrides in {"One microphone": (), "Two microphones": (TWO,)}.items():
        slow_mw, lost = _listening_mw(*overrides)
        full_mw, _ = _listening_mw(*overrides, "board.slow_down=false")
        share = slow_mw / full_mw
        print(f"{title}: {slow_mw:.1f} mW against {full_mw:.1f} ({share:.1%}); {lost} overruns.")
        met &= share <= LISTENING_SHARE and not lost
    return met


def main(names: list[str]) -> None:
    parts = {
        "boots": boots,
        "convoys": lambda: convoys() & convoys(5, frozen=False),
        "cuts": cuts,
        "listening": listening,
    }
    if missed := [name for name in names or parts if not parts[name]()]:
        raise SystemExit(f"A target is missed: {', '.join(missed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
