"""The model `road` on whole roads: in `count`, on a node, and on the emulated Pico."""

import csv
import io
from functools import cache

import pytest

from tests.support.passes import LANES_M, PAIR, Verge, labels_on_a_node
from tests.support.pico_road import play, settings_for, vehicles_in
from tests.support.runtimes import require
from wayside.device.heap import node_files
from wayside.modelfile import load
from wayside.shipped import shipped
from wayside_node.audio.reference import SETTLED
from wayside_sim.runtimes import Pico
from wayside_sim.scoring import LEFT, RIGHT, match
from wayside_sim.sound.cnossos import cnossos_voices
from wayside_sim.sound.road import Mover, render

ROAD = load(shipped("models") / "road.wsm")


@cache
def convoy():
    """Ten cars, and then a lorry and a car."""
    *cars, lorry = cnossos_voices(11, heavy_share=0) + cnossos_voices(1, heavy_share=1)
    voices = enumerate([*cars[:10], lorry, cars[10]])
    return render(
        36, [Mover(3 + 2.6 * at, (RIGHT, LEFT)[at % 2], 50, one) for at, one in voices]
    ).counts


def test_a_node_gives_no_class_until_it_knows_its_road_and_keeps_that_through_a_reset():
    first, again = Verge(convoy(), model=ROAD), Verge(convoy(), model=ROAD)
    first.run(wake="always", audio=PAIR)
    results = [each["result"] for each in first.results]
    assert results[:SETTLED] == ["counted"] * SETTLED
    assert set(results[SETTLED:]) == {"vehicle"}
    again.storage = first.storage
    again.run(wake="always", audio=PAIR)
    assert [each["result"] for each in again.results] == ["vehicle"] * len(results)


@pytest.mark.pico
def test_the_emulated_pico_gives_the_labels_of_its_twin():
    require("pico")
    expected = [label for _, label in labels_on_a_node(convoy(), ROAD)]
    assert set(expected) == {"", "light", "heavy"}
    with Pico(node_files(ROAD.blob, settings_for(LANES_M))) as pico:
        play(pico, convoy())
        pico.run(30_000, until="W1 boot")
        assert [each["label"] for each in vehicles_in(pico.run(39_000))] == expected


@pytest.mark.parametrize("name", ["busy", "quiet"])
def test_count_with_no_options_finds_the_heavy_vehicles(wayside, data, name):
    found = list(csv.DictReader(io.StringIO(wayside("count", data / f"roads/{name}.flac").out)))
    truth = list(csv.DictReader(io.StringIO((data / f"roads/{name}.csv").read_text())))
    large = [float(row["time_s"]) for row in truth if row["size"] == "large"]
    heavy = [float(row["time_s"]) for row in found if row["label"] == "heavy"]
    assert 2 * len(match(large, heavy)) / (len(large) + len(heavy)) >= 0.7
