"""The node that `wayside init` writes. `benchmarks.bought_node` has the long runs."""

import numpy as np
import pytest

from tests.support.bought_node import essence, flashed, installed, logged, twins_vehicles
from tests.support.passes import CONVOY, find, road
from tests.support.runtimes import require
from wayside.checkup.i2s import COUNT_DB_SPL
from wayside.device.heap import status_of
from wayside_node.audio.framing import BLOCK_MS, RATE_HZ
from wayside_sim.runtimes import Microphones
from wayside_sim.sound.cnossos import cnossos_voice, powers_db
from wayside_sim.sound.counts import MID_RAIL, to_i2s
from wayside_sim.sound.road import Mover, Site, render

NOISE_DB_SPL = 33  # the INMP441's own
FAULT_S = 6  # of listening, before a fault could be known
OFTEN = ("log.heartbeat_s=5", "log.flush_s=5")


def as_heard(swing):
    """As the driver gives it: rounded down, after the microphones' noise."""
    rms = 10 ** ((NOISE_DB_SPL - COUNT_DB_SPL) / 20)
    noisy = swing + np.random.default_rng(0).normal(0, rms, swing.shape)
    return np.clip(np.floor(noisy) + MID_RAIL, 0, 4095).astype(np.uint16)


def passing(category, speed_kmh, lane_m):
    """At the level of CNOSSOS-EU's mean vehicle, over hard ground."""
    voice = cnossos_voice(category > 1, speed_kmh, np.random.default_rng(1))
    site = Site(lanes_m=(lane_m, lane_m), noise_counts=0)
    swing = render(16, [Mover(8, "right", speed_kmh, voice)], (), site).swing
    power_db = 10 * np.log10(np.sum(10 ** (np.array(powers_db(category, speed_kmh)) / 10)))
    level_db = power_db - 10 * np.log10(2 * np.pi * lane_m**2)
    loudest = swing[:, 0].reshape(-1, RATE_HZ // 4).std(axis=1).max()
    return as_heard(swing * 10 ** ((level_db - COUNT_DB_SPL) / 20) / loudest)


def test_a_lorry_at_3_m_does_not_clip_and_a_slow_car_at_15_m_is_found():
    lorry, car = passing(3, 80, 3), passing(1, 30, 15)
    assert 0 < lorry.min() < lorry.max() < 4095
    for counts in (lorry, car):
        passes, warnings = find(counts)
        assert [(round(one.time_s), one.direction) for one in passes] == [(8, "right")]
        assert not warnings


def test_a_night_that_is_fainter_than_one_count_is_no_vehicle_and_no_fault():
    assert find(as_heard(np.zeros((60 * RATE_HZ, 2)))) == ([], [])


def stopped(pico):
    """Its status, once it has saved its log."""
    pico.set_usb("open")
    pico.run(1500)
    status = status_of(pico)
    pico.write("\x03")
    pico.run(10_000, until=">>> ")
    return status


def heard_s(pico):
    return sum(quarter["heard_s"] for quarter in logged(pico, "quarter"))


def listened_s(pico):
    """Since the microphones' samples were first stored."""
    return (pico.status().time_ms - pico.stream_starts_ms()[0]) / 1000


@pytest.mark.pico
def test_it_counts_as_its_twin_does_through_flushes_and_a_pulled_cable():
    require("pico")
    node, counts = installed("audio.lanes_m=[5, 8.5]", *OFTEN), road(CONVOY, 22)
    with flashed(node) as pico:
        pico.play_i2s(to_i2s(counts), "stream")
        pico.run(30_000, until="W1 boot")
        pico.run(7000)
        pico.set_usb("unplugged")
        pico.run(40_000)
        status, board = stopped(pico), pico.status()
        vehicles, errors = logged(pico, "vehicle"), logged(pico, "error")
        assert len(pico.stream_starts_ms()) == 1
        assert heard_s(pico) == pytest.approx(listened_s(pico), abs=1)
    assert len(vehicles) == len(CONVOY)
    assert essence(vehicles) == essence(twins_vehicles(node, counts))
    assert (status["overruns"], errors, board.resets) == (0, [], 0)
    assert board.awake_ms_by_hz[12_500_000] > 30_000
    assert board.fastest_sck_hz == 512_000


@pytest.mark.pico
def test_sound_that_a_slow_flash_loses_is_not_logged_as_heard():
    require("pico")
    with flashed(installed("log.heartbeat_s=1", "log.flush_s=1")) as pico:
        pico.run(30_000, until="W1 boot")
        pico.run(2000)
        pico.set_erase_ms(1500)
        pico.run(30_000)
        pico.set_erase_ms(0)
        lost_s = stopped(pico)["overruns"] * BLOCK_MS / 1000
        unheard_s = listened_s(pico) - heard_s(pico)
    assert lost_s > 6
    assert unheard_s == pytest.approx(lost_s, abs=1)


@pytest.mark.pico
def test_time_in_which_no_microphone_answers_is_named_and_is_not_an_empty_road():
    require("pico")
    with flashed(installed(), microphones=Microphones(stuck=True)) as pico:
        pico.run(40_000)
        stopped(pico)
        assert ["stuck high" in error["text"] for error in logged(pico, "error")] == [True]
        assert heard_s(pico) <= FAULT_S


@pytest.mark.pico
@pytest.mark.parametrize("power_pin", [None, 13])
def test_a_stretch_waits_for_the_microphones_and_their_standby_is_in_the_ledger(power_pin):
    require("pico")
    switched = [f"sensors.microphone.power_pin={power_pin}"] * bool(power_pin)
    node = installed("mission.days=100", "board.led_s=0", *switched)
    with flashed(node, usb="unplugged") as pico:
        frames_at_start, started, resting_frames = [], 0, 0
        while len(frames_at_start) < 2:
            before = pico.status()
            assert before.time_ms < 3_600_000
            pico.run(500)
            after = pico.status()
            if after.i2s_frames == before.i2s_frames:
                resting_frames = after.i2s_frames
            elif len(starts_ms := pico.stream_starts_ms()) > started:
                started = len(starts_ms)
                stored = (after.time_ms - starts_ms[-1]) * RATE_HZ / 1000
                frames_at_start.append(after.i2s_frames - resting_frames - stored)
        pico.run(5000)
        board = pico.status()
        pico.set_usb("open")
        pico.run(5000)
        status = status_of(pico)
    assert min(frames_at_start) * 64 > 2**18
    assert not status["last_error"]
    asleep_s = (board.time_ms - board.awake_ms) / 1000
    assert board.i2s_frames / RATE_HZ <= board.awake_ms / 1000 < asleep_s
    assert not board.sleep.high_pins
    standby_mw = 0 if power_pin else 2 * 0.8 * 3.3 / 0.8
    assert status["energy_mj"]["sleep"] / asleep_s == pytest.approx(5 + standby_mw, abs=0.6)
