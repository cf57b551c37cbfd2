"""One deployment's time awake, by the simulator and by the emulated Pico."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from tests.support.deployments import triggered_node
from wayside.device.heap import node_files
from wayside.planning import Simulation, prepare
from wayside.settings import init_example, load
from wayside.shipped import shipped
from wayside_node.audio.framing import RATE_HZ
from wayside_node.settings import parse_settings
from wayside_sim.mission import Examples, Scenario, run
from wayside_sim.mission.roadside import site_of
from wayside_sim.mission.staging import road_of
from wayside_sim.runtimes import Pico
from wayside_sim.sound.scene import Scene

SETTLED_S = 30
_COMMON = ("board.flash_write_ms=0", "board.led_s=0", "traffic.false_triggers_per_day=0")
_ADC_COUNTS = 55
_SECOND_PIN = 28


def timetable(convoys: int, gap_s: float) -> tuple[list[tuple[float, int]], float]:
    """Convoys of one to four vehicles of any class, and a time by which they are all reported."""
    random = np.random.default_rng(6)
    arrivals, time_s = [], SETTLED_S + 5.0
    for _ in range(convoys):
        for _ in range(random.integers(1, 5)):
            arrivals.append((time_s, -1))
            time_s += gap_s + random.uniform(0, 2)
        time_s += random.uniform(20, 120)
    return arrivals, time_s


def emulated_s(scenario: Scenario) -> float:
    settings = parse_settings(scenario.settings)
    end_ms = scenario.days * 86_400_000
    passages = list(road_of(scenario))
    with Pico(node_files(scenario.model, json.loads(scenario.settings))) as pico:
        pico.set_vsys(scenario.pack.supply_v(1, scenario.draw.awake_mw / 1000))
        pico.set_adc(0, _ADC_COUNTS)
        for start_us, end_us, _ in passages:
            pico.set_pin(settings.trigger_pin, True, start_us / 1000)
            pico.set_pin(settings.trigger_pin, False, end_us / 1000)
        if voices := scenario.examples.voices:
            options = settings.audio
            scene = Scene(
                iter(passages), voices, scenario.road.speed_kmh, site_of(options), 2, False
            )
            lanes = scene.counts(0, round(end_ms) * RATE_HZ // 1000).T
            for pin, lane in zip((options.microphone_pin, _SECOND_PIN), lanes, strict=True):
                pico.play(pin - 26, lane, RATE_HZ, 0)
        pico.set_usb("unplugged")
        pico.run(SETTLED_S * 1000 - pico.status().time_ms)
        before = pico.status()
        pico.run(end_ms - before.time_ms)
        after = pico.status()
    assert after.resets == 0
    return (after.awake_ms - before.awake_ms) / 1000


def compare(simulation: Simulation, convoys: int) -> tuple[int, float, float]:
    """The number of vehicles, and the seconds awake by the simulator and by the emulator."""
    arrivals, end_s = timetable(convoys, simulation.road.pass_s + 3)
    scenario = simulation.scenario()
    road = replace(scenario.road, replay=arrivals, replay_period_s=end_s)
    scenario = replace(scenario, road=road, days=end_s / 86_400)
    if scenario.examples.readings:  # every attribute is wired to one steady input
        classifier = simulation.installation.classifier
        row = classifier.readings(np.full((1, len(classifier.attributes)), float(_ADC_COUNTS)))
        inputs = {a.name: {"pin": 26, "gain": 1, "offset": 0} for a in classifier.attributes}
        settings = json.dumps(json.loads(scenario.settings) | {"inputs": inputs}).encode()
        scenario = replace(scenario, settings=settings, examples=Examples([0], row.tolist()))
    booting = run(replace(scenario, days=SETTLED_S / 86_400))
    return len(arrivals), run(scenario).awake_s - booting.awake_s, emulated_s(scenario)


def deployments(folder: Path) -> dict[str, Simulation]:
    road = init_example(folder / "road", "busy-road")
    wired = (*_COMMON, "governor.enabled=false")
    listening, parting = (
        triggered_node(folder / "audio", shipped("models") / "synthetic.wsm"),
        triggered_node(folder),
    )
    second = f"audio.second_microphone_pin={_SECOND_PIN}"
    return {
        "microphone and geophone": prepare(load(listening, _COMMON)),
        "one microphone, finding passes": prepare(load(parting, _COMMON)),
        "two microphones": prepare(load(parting, (*_COMMON, second))),
        "four table sensors": prepare(load(road, wired)),
        "the cheapest of them": prepare(load(road, (*wired, "effort.sensor_uj=40000"))),
        "bare ADC reads, with no costs stated": prepare(load(road, (*wired, "costs={version=1}"))),
    }
