"""An audio node under traffic on the emulated Pico, with a full disk and power cuts."""

from contextlib import suppress

import pytest

from tests.support.appliance import Appliance
from tests.support.logs import NOON
from tests.support.runtimes import require
from tests.support.sound import clips, road, sound_model
from wayside.device.heap import node_files
from wayside.errors import WaysideError
from wayside.logs.dating import with_utc
from wayside.logs.sites import sites_of
from wayside_node.audio.framing import BLOCK_MS, RATE_HZ
from wayside_node.store.reader import read_log
from wayside_sim.runtimes import disk

SETTINGS = {"stop": "margin", "gap_ms": 200, "led_s": 0}


def filling(files):
    """The largest file that still fits."""
    # Small files lie within their folder's two blocks.
    used = 4 + sum(
        len(each) // disk.BLOCK_BYTES + 1 for each in files.values() if len(each) > 1024
    )
    for blocks in range(disk.BLOCKS - used, 0, -1):
        content = bytes(blocks * (disk.BLOCK_BYTES - 8))
        with suppress(WaysideError):
            disk.pack_files(files | {"photos.bin": content})
            return content


@pytest.mark.pico
def test_an_audio_node_counts_on_through_power_cuts_and_a_full_disk():
    require("pico")
    model = sound_model(("microphone",)).blob
    files = {"wayside_data/log-000001.bin": bytes(2000)}
    files["photos.bin"] = filling(node_files(model, SETTINGS) | files)
    counts, (start,) = road(clips()[0][:1], gap_blocks=16)

    def a_vehicle():
        began_ms = pico.status().time_ms
        pico.play(0, counts[:, 0], RATE_HZ)
        pico.set_pin(16, True, began_ms + start * BLOCK_MS)
        pico.set_pin(16, False, began_ms + start * BLOCK_MS + len(clips()[0][0]) / 8)
        pico.wait(len(counts) // 8)

    def site():
        data = {n[13:]: c for n, c in pico.files().items() if n.startswith("wayside_data/")}
        (found,) = sites_of(with_utc(read_log(data)))
        return found

    with Appliance(None, model, files, **SETTINGS) as pico:
        pico.boot()
        flushed = 0
        for writes in (1, 2):
            a_vehicle()
            pico.write(f"time {NOON + 600 * writes}\n")
            flushed += 1
            assert pico.wait(1000).lines("vehicle")[-1]["result"] == "vehicle"
            assert site().total == flushed
            a_vehicle()
            pico.cut_power_at_write(writes)
            pico.write("flush\nflush\nflush\n")
            assert not pico.wait(1500).status().powered
            pico.power_cycle()
            pico.boot()
            kept = site()
            assert kept.total in (flushed, flushed + 1)
            flushed = kept.total
        assert len(pico.lines("vehicle")) == 4
        assert {error["code"] for error in pico.lines("error")} - {"command"} == {"disk"}
        assert [line["boot"] for line in pico.lines("boot")] == [1, 2, 3]
        assert (kept.gone, kept.undated, kept.uncertain) == (0, 0, 0)
        assert pico.files()["photos.bin"] == files["photos.bin"]
