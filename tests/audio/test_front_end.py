"""The kernels and features: equal to each other to the bit, and close to float mathematics."""

import json
import math
from array import array

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.float_front_end import float_measures
from tests.support.runtimes import RUNTIMES, run_firmware
from tests.support.sound import clips, tone
from wayside.audio.features import NAMES, codes_of, running_rows
from wayside_node.audio import framing, kernel
from wayside_node.audio import plain as plain_kernels
from wayside_node.audio.channel import Channel
from wayside_node.engine.kernels import FASTEST_FIRST
from wayside_node.errors import WaysideError
from wayside_sim.sound import to_counts
from wayside_sim.sound.counts import to_swing
from wayside_sim.twins import audio_twin

N = np.arange(framing.BLOCK)
SENSORS = [framing.MICROPHONE, framing.GEOPHONE]


def hard_blocks():
    """Silence, a whisper, a vehicle, and whatever drives each sum to its limit."""
    random = np.random.default_rng(0)
    squares = [4095 * (N // half % 2) for half in (1, 2, 3, 32, 64, 128, 512)]
    edge = [N * 0, N * 0 + 4095, 4095 * (N == 128), 4095 * (N != 128), N % 2 + 15, N % 2 + 4079]
    noise = [random.integers(2047, 2050, N.size), 4095 * random.integers(0, 2, N.size)]
    vehicle = clips()[0][0][12 * framing.BLOCK : 13 * framing.BLOCK, 0]
    return np.concatenate([*squares, *edge, *noise, vehicle]).astype(np.uint16)


def features(counts, sensor=framing.MICROPHONE, measure=audio_twin.measure):
    row = running_rows([measure(counts, sensor)], [sensor])[-1]
    return dict(zip((NAMES[code][4:] for code in codes_of([sensor])), row.tolist(), strict=True))


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.floats(-1, 4), st.integers(0, 4095), st.sampled_from(SENSORS))
def test_the_twin_equals_the_firmware_after_every_block(seed, decades, bias, sensor):
    random = np.random.default_rng(seed)
    wave = random.normal(size=3 * N.size) + 3 * tone(random.uniform(5, 4000), 0.384, level=1)
    counts = to_counts(bias - 2048 + wave * 10**decades)
    plain, channel = kernel.Kernel("plain"), Channel(sensor)
    measures = audio_twin.measure(counts, sensor)
    rows = running_rows([measures], [sensor])
    for block, expected, row in zip(counts.reshape(3, -1), measures, rows, strict=True):
        channel.add(plain, plain.measure(array("H", block), channel, True))
        assert list(channel.measures) == expected.tolist()
        assert [channel.feature(code & 63) for code in codes_of([sensor])] == row.tolist()


EVERY_KERNEL = """
import json, micropython
from array import array
from wayside_node.audio import kernel
from wayside_node.service import audio_bench as bench
from wayside_node.audio.channel import FEATURES, Channel
chosen = kernel.choose_kernel()
second = bench.audio_second(chosen)
micropython.heap_lock()
second()
micropython.heap_unlock()
print(chosen.name)
for name in NAMES:
    each, block, rows = kernel.Kernel(name), array("H", range(2048)), []
    channels = [Channel(0, 0, 2), Channel(1, 1, 2)]
    with open("blocks", "rb") as stream:
        while stream.readinto(block) and (name != "plain" or len(rows) < 4):
            for channel in channels:
                channel.add(each, each.measure(block, channel, True))
                rows.append(list(channel.measures) + [channel.feature(n) for n in range(FEATURES)])
    print(json.dumps(rows))
"""


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_every_kernel_equals_the_twin_and_the_best_allocates_nothing(runtime):
    counts = np.column_stack([hard_blocks(), 4095 - hard_blocks()])
    names = FASTEST_FIRST if runtime == "pico" else FASTEST_FIRST[1:]
    printed = run_firmware(runtime, f"NAMES = {names}{EVERY_KERNEL}", {"blocks": counts.tobytes()})
    chosen, *lines = printed.splitlines()
    assert chosen == names[0]
    for name, line in zip(names, lines, strict=True):
        rows = np.array(json.loads(line))
        assert len(rows) == (4 if name == "plain" else 2 * len(counts) // framing.BLOCK)
        for sensor in SENSORS:
            own = rows[sensor::2]
            measures = audio_twin.measure(counts[:, sensor], sensor)[: len(own)]
            offered = framing.MEASURES + (np.array(codes_of([sensor])) & 63)
            assert (own[:, : framing.MEASURES] == measures).all(), name
            assert (own[:, offered] == running_rows([measures], [sensor])).all(), name


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_kernel_that_gives_a_wrong_answer_is_passed_over(runtime):
    best, next_best = FASTEST_FIRST[:2] if runtime == "pico" else FASTEST_FIRST[1:]
    script = (
        f"from wayside_node.audio import kernel, {best} as faulty\n"
        "faulty.fft = lambda work, hann: None\n"
        "print(kernel.choose_kernel().name)"
    )
    assert run_firmware(runtime, script).strip() == next_best


def test_with_no_right_kernel_the_node_says_so(monkeypatch):
    monkeypatch.setattr(plain_kernels, "fft", lambda work, hann: None)
    with pytest.raises(WaysideError, match="No audio kernel"):
        kernel.choose_kernel()


def test_no_table_entry_depends_on_the_width_of_floats():
    cosines = [4096 * math.cos(math.pi * k / 128) for k in range(256)]
    logs = [1000 * math.log10(1 + k / 64) for k in range(64)]
    assert min(abs(value % 1 - 0.5) for value in cosines + logs) > 0.01


def test_a_minute_at_the_rails_keeps_every_total_a_small_integer():
    for sensor in SENSORS:
        blocks = framing.blocks_in(60_000)
        assert audio_twin.measure(hard_blocks(), sensor).max() * 4 * blocks < 2**30


@pytest.mark.parametrize("sensor", SENSORS)
def test_features_are_close_to_those_of_numpys_fft(sensor):
    for clip in clips()[0][:4]:
        ours = features(clip[:, sensor], sensor)
        exact = features(to_swing(clip[:, sensor]), sensor, float_measures)
        for name, value in ours.items():
            if name in ("crossings", "centroid"):
                assert value == pytest.approx(exact[name], rel=0.03), name
            else:
                # The mean is removed in whole counts, and the rest leaks into the lowest band.
                lowest = name in ("band_31_62hz", "band_8_16hz")
                assert value == pytest.approx(exact[name], abs=100 if lowest else 25), name


@pytest.mark.parametrize(
    ("sensor", "hz", "band"),
    [
        (framing.MICROPHONE, 1156.25, "band_1031_1312hz"),
        (framing.GEOPHONE, 46.875, "band_47_55hz"),
    ],
)
def test_a_tone_has_its_textbook_features(sensor, hz, band):
    found = features(to_counts(tone(hz, 1.024, level=1000) + 300), sensor)
    assert found["level"] == pytest.approx(2000 * math.log10(1000 / math.sqrt(2)), abs=10)
    assert found["crest"] == pytest.approx(301, abs=15)
    assert found["crossings"] == pytest.approx(2 * hz, abs=32)
    assert found["centroid"] == pytest.approx(hz, rel=0.02)
    assert max((name for name in found if name.startswith("band")), key=found.get) == band


def test_gain_moves_the_level_and_leaves_the_shape():
    swing = to_swing(clips()[0][0][:, 0])
    soft, loud = features(to_counts(swing)), features(to_counts(2 * swing))
    assert loud.pop("level") - soft.pop("level") == pytest.approx(602, abs=5)
    assert loud == pytest.approx(soft, abs=10, rel=0.02)
