"""`wayside doctor --board` on emulated boards, good and badly wired, and its verdicts alone."""

import json
import threading
import tomllib

import numpy as np
import pytest

from tests.support.appliance import CONSTANT_SENSOR
from tests.support.nodes import small_model
from tests.support.runtimes import require
from wayside import settings
from wayside.checkup import check_board, sensors
from wayside.checkup.probe import Block
from wayside.checkup.sampling import Heard, Wire
from wayside.cli import output
from wayside.device.console import Console
from wayside.device.heap import node_files
from wayside.planning.wiring import wired_pico
from wayside_node.settings import Settings

NODE_TOML = """
model = "synthetic"
rtc.chip = "ds3231"
latch = {enabled = true, mute_pin = 3, frozen = true}
audio.second_microphone_pin = 28
sensors.microphone = {power_pin = 17, warm_up_ms = 200}
"""
FIRST, GEOPHONE, SECOND = range(3)  # the ADC's channels
TRIGGER, RAIL = 16, 17
RATE_HZ = 8000
ALONG_SAMPLES = 7  # that sound takes over 0.3 m


def noise(seconds, rms=6, seed=0):
    return 2048 + np.random.default_rng(seed).normal(0, rms, round(seconds * RATE_HZ))


def clap(after_samples, seed):
    burst = np.random.default_rng(99).normal(0, 700, 400) * np.exp(-np.arange(400) / 80)
    return noise(0.256, seed=seed) + np.pad(burst, (500 + after_samples, 1148 - after_samples))


class User:
    """Does at an emulated board what the doctor asks for."""

    def __init__(self, pico, late_samples=ALONG_SAMPLES, rms=(6, 6, 6), stamps=True):
        self.pico, self.late_samples, self.rms, self.stamps = pico, late_samples, rms, stamps
        self.replugging = None

    def __call__(self, request):
        pico = self.pico
        at_ms = pico.status().time_ms + 300
        if "quiet" in request:
            for channel, rms in enumerate(self.rms):
                if rms:
                    pico.play(channel, noise(60, rms, channel), RATE_HZ)
        elif "Clap" in request:
            pico.play(FIRST, clap(10, 5), RATE_HZ, at_ms, over=True)
            pico.play(SECOND, clap(10 + self.late_samples, 6), RATE_HZ, at_ms, over=True)
        elif "Stamp" in request and self.stamps:
            pico.play(GEOPHONE, clap(0, 7), RATE_HZ, at_ms, over=True)
            pico.set_pin(TRIGGER, True, at_ms + 60)
            pico.set_pin(TRIGGER, False, at_ms + 80)
        elif "cable" in request:
            self.replugging = threading.Thread(target=self.replug, args=[at_ms], daemon=True)
            self.replugging.start()

    def wait_until(self, time_ms):
        while self.pico.status().time_ms < time_ms:
            threading.Event().wait(0.05)

    def replug(self, at_ms):
        threading.Event().wait(0.5)
        self.wait_until(at_ms + 1000)
        self.pico.set_usb("unplugged")
        self.wait_until(self.pico.status().time_ms + 10_000)
        self.pico.set_usb("closed")


@pytest.fixture
def node(tmp_path):
    require("pico")
    (tmp_path / "node.toml").write_text(NODE_TOML)
    return tmp_path / "node.toml"


def installation(node, *overrides):
    return settings.installation(settings.load(node, overrides))


def problems(checkup):
    return {finding.part: finding.problem for finding in checkup.findings if finding.problem}


@pytest.mark.pico
def test_a_good_board_passes_and_is_left_running(node, wayside, monkeypatch):
    stock = NODE_TOML.replace("frozen = true", "backlog_ms = 0")  # with room for one microphone
    node.write_text(stock.replace("audio.second_microphone_pin = 28", ""))
    parts = installation(node)
    with wired_pico(parts, files=node_files(parts.model, json.loads(parts.settings))) as pico:
        pico.run(20_000, until="W1 ")
        port = pico.serve(speed=3)
        monkeypatch.setattr(output, "note", User(pico))
        ran = wayside("doctor", "--board", node, "--port", port)
        assert ran.status == 0, ran.out + ran.err
        with Console(port) as console:
            assert console.ask("status", "status")["kernels"] == "thumb"
        assert not [name for name in pico.files() if "probe" in name]
    report = json.loads(ran.out.splitlines()[-1])
    found = {finding["part"]: finding for finding in report["findings"]}
    assert {part: each["verdict"] for part, each in found.items()} == dict.fromkeys(
        [
            *["MicroPython", "heap", "self-test", "speed", "supply", "microphone"],
            *["geophone", "trigger"],
            *["battery", "latch", "clock"],
        ],
        "ok",
    )
    # It is at its rail for 50 ms, and within 64 counts 69 ms later.
    assert found["microphone"]["measured"]["settling_ms"] == pytest.approx(119, abs=20)
    assert found["microphone"]["measured"]["noise_counts"] == pytest.approx(6, abs=0.5)
    assert found["battery"]["measured"]["volts"] == pytest.approx(3.15, abs=0.05)
    assert report["toml"] in ran.out
    node.write_text('model = "synthetic"\n' + report["toml"])
    pasted = settings.load(node).values
    assert pasted.board.cycles == found["speed"]["measured"]["cycles"]
    assert 120 <= pasted.sensors["microphone"].warm_up_ms <= 180


@pytest.mark.pico
def test_dead_and_clipping_microphones_and_a_stuck_trigger_are_named(node, wayside, monkeypatch):
    with wired_pico(installation(node), rtc=None) as pico:
        pico.set_adc(GEOPHONE, None)
        pico.set_pin(TRIGGER, True)
        monkeypatch.setattr(output, "note", User(pico, rms=(0, 0, 1500)))
        port = pico.serve(speed=10)
        ran = wayside("doctor", "--board", node, "--port", port, "--wait", 0, "--json")
    found = {finding["part"]: finding for finding in json.loads(ran.out)["findings"]}
    assert ran.status == 1
    assert {part: each["problem"] for part, each in found.items() if each["problem"]} == {
        "heap": "too small",  # for three sensors and a latch, on stock MicroPython
        "microphone": "dead",
        "second microphone": "clipping",
        "geophone": "dead",
        "trigger": "stuck",
        "clock": "absent",
    }
    assert "Nothing drives GP27" in found["geophone"]["detail"]
    assert [found[part]["verdict"] for part in ("self-test", "latch")] == ["untested"] * 2


@pytest.mark.pico
def test_slow_and_swapped_microphones_and_a_bypassed_latch_are_named(node):
    parts = installation(node, "rtc.chip=pcf85063a")
    with wired_pico(parts, latch=None) as pico:
        pico.set_settling(FIRST, RAIL, stuck_ms=700)
        user = User(pico, late_samples=-ALONG_SAMPLES)
        checkup = check_board(parts, pico.serve(speed=4), ask=user)
    assert problems(checkup) == {
        "heap": "too small",
        "microphone": "slow",
        "microphone pair": "swapped",
        "latch": "stuck",
    }
    (pair,) = [finding for finding in checkup.findings if finding.part == "microphone pair"]
    assert pair.measured["path_m"] == pytest.approx(0.3, abs=0.04)
    pasted = tomllib.loads(checkup.toml())
    assert pasted["sensors"]["microphone"]["warm_up_ms"] == pytest.approx(873 * 1.25, abs=30)


@pytest.mark.pico
def test_a_table_models_inputs_and_the_users_sensors_are_read(tmp_path):
    require("pico")
    (tmp_path / "model.wsm").write_bytes(small_model()[0].blob)
    node = tmp_path / "node.toml"
    node.write_text(
        'model = "model.wsm"\nwake.mode = "timer"\ninputs = {n0.pin = 26, n1.pin = 27}'
    )
    parts = installation(node)
    files = node_files(parts.model, json.loads(parts.settings))
    files["wayside_user.py"] = CONSTANT_SENSOR.replace('"k2"', '"typo"').encode()
    with wired_pico(parts, files=files) as pico:
        pico.set_adc(1, None)
        pico.set_vsys(3.1)
        checkup = check_board(parts, pico.serve(speed=10), wait_s=0)
    assert problems(checkup) == {"supply": "low", "input n1": "dead", "read_sensor": "unread"}
    assert checkup.faults[-1].detail == "It gave no k2."


def blocks(counts_by_pin, high=False, edges=0, start_ms=0):
    cut = {
        pin: np.clip(counts, 0, 4095).reshape(-1, 1024) for pin, counts in counts_by_pin.items()
    }
    return [
        Block(start_ms + 128 * (at + 1), high, edges, {pin: rows[at] for pin, rows in cut.items()})
        for at in range(len(cut[26]))
    ]


def heard(quiet, claps=None, dark=None):
    """Of sensors that are warm at once."""
    dark = dark or dict.fromkeys(quiet, np.zeros(2048))
    later = blocks(quiet, start_ms=1024)
    return Heard(blocks(dark), blocks(quiet), later, blocks(claps) if claps else [], [])


MICROPHONES = [Wire("microphone", pin, "microphone", RAIL, 200, True) for pin in (26, 28)]
QUIET = noise(1.024)


@pytest.mark.parametrize(
    ("quiet", "claps", "dark", "problem"),
    [
        (QUIET, clap(0, 1), None, ""),
        (QUIET + np.pad(clap(0, 1) - 2048, (0, 6144)), clap(0, 1), None, ""),  # a cough
        (QUIET * 0, None, None, "dead"),
        (QUIET * 0 + 4095, None, None, "dead"),
        (noise(1.024, 0.8), None, None, "dead"),
        (noise(1.024, 0.8), clap(0, 1), None, "faint"),
        (noise(1.024, 300), None, None, "noisy"),
        (QUIET - 1700, None, None, "off centre"),
        (QUIET + np.linspace(900, 0, 8192), None, None, "slow"),
        (QUIET, noise(0.256), None, "deaf"),
        (QUIET, clap(0, 1), noise(0.256), "always on"),
    ],
)
def test_a_sensors_verdict(quiet, claps, dark, problem):
    given = [None if counts is None else {26: counts} for counts in (quiet, claps, dark)]
    assert sensors.judge_sensor(MICROPHONES[0], heard(*given), False).problem == problem


@pytest.mark.parametrize(
    ("second_quiet", "second_clap", "verdict"),
    [
        (noise(1.024, seed=1), clap(7, 2), ("ok", "")),
        (QUIET + noise(1.024, 1, 1) - 2048, clap(0, 2), ("fault", "identical")),
        (QUIET, clap(7, 2), ("ok", "")),  # a hum that both hear
        (noise(1.024, seed=1), clap(0, 2), ("untested", "")),  # a clap from in front
        (noise(1.024, seed=1), clap(12, 2), ("warning", "spacing")),
        (noise(1.024, seed=1), 4096 - clap(7, 2), ("warning", "inverted")),
    ],
)
def test_a_pairs_verdict(second_quiet, second_clap, verdict):
    sound = heard({26: QUIET, 28: second_quiet}, {26: clap(0, 1), 28: second_clap})
    finding = sensors.judge_pair(*MICROPHONES, sound, 0.3)
    assert (finding.verdict, finding.problem) == verdict


@pytest.mark.parametrize(
    ("active_high", "rests_high", "quiet_edges", "stamp_edges", "problem"),
    [
        (False, True, 0, 2, ""),
        (False, False, 0, 0, "stuck"),
        (True, True, 0, 2, "inverted"),
        (True, False, 3, 2, "chattering"),
        (True, False, 0, 0, "dead"),
    ],
)
def test_a_triggers_verdict(active_high, rests_high, quiet_edges, stamp_edges, problem):
    quiet, stamp = (blocks({26: QUIET}, rests_high, edges) for edges in (quiet_edges, stamp_edges))
    node = Settings({"trigger_high": active_high})
    assert sensors.judge_trigger(node, Heard([], [], quiet, [], stamp), False).problem == problem
