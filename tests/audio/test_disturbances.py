"""A microphone that is slow to settle and a callback that blocks, on the emulated Pico."""

import pytest

from tests.support.appliance import TRIGGER, Appliance
from tests.support.sound import clips, road, sound_model
from wayside_node.audio.framing import BLOCK_MS, RATE_HZ
from wayside_sim.sound import synthetic_background

pytestmark = pytest.mark.pico
RAIL = 17
GAP_MS = 6000
SLOW_RADIO = "import time\ndef on_result(_):\n    time.sleep_ms(%d)"


def listener(user=None, **settings):
    model = sound_model(("microphone",)).blob
    return Appliance(user, model, rails={"microphone": RAIL}, **settings)


def test_the_floor_is_measured_only_once_the_microphone_has_settled():
    with listener() as pico:
        pico.set_settling(0, RAIL, stuck_ms=850)
        pico.play(0, synthetic_background(60)[:, 0], RATE_HZ)
        status = pico.boot().wait(3500).ask("status", "status")
    assert status["floor_db"] == pytest.approx(
        13, abs=1
    )  # as with a microphone that is ready at once
    code, _, text = status["last_error"].partition(": the microphone needs a warm_up_ms of ")
    assert code == "settling"
    assert 850 < int(text) < 1300


def test_a_slow_callback_waits_until_the_node_has_stopped_listening():
    vehicles = clips()[0][:2]
    counts, starts = road(vehicles, gap_blocks=24)
    # The first convoy ends while the second vehicle is being heard.
    with listener(SLOW_RADIO % 400, gap_ms=GAP_MS) as pico:
        began_ms = pico.boot().status().time_ms
        pico.play(0, counts[:, 0], RATE_HZ)
        for start, clip in zip(starts, vehicles, strict=True):
            pico.set_pin(TRIGGER, True, began_ms + start * BLOCK_MS)
            pico.set_pin(TRIGGER, False, began_ms + start * BLOCK_MS + len(clip) / 8)
        status = pico.wait(len(counts) // 8 + 3000).ask("status", "status")
        assert [line["convoy"] for line in pico.lines("vehicle")] == [1, 2]
    assert (status["overruns"], status["last_error"]) == (0, "")
