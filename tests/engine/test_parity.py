"""CPython, the unix port and the emulated Pico on real data."""

import numpy as np
import pytest

from tests.support.appliance import Appliance
from tests.support.models import mixed_dataset, paper_model
from tests.support.runtimes import require
from wayside.answering import PoolOptions, parity
from wayside.bench import bench_board, standard_data
from wayside.modelfile import with_sections
from wayside.training import DataOptions, TrainOptions, fit_tables, load_data, train
from wayside.twin import Twin
from wayside_node.engine.schedulers import SCHEDULERS
from wayside_node.model import RESIDENT_BYTES
from wayside_sim import runtimes

pytestmark = [pytest.mark.micropython, pytest.mark.pico]

STREET = DataOptions(ignore=("freesound_id", "licence", "second"), group="recordist")


def assert_parity(dataset, classifier, runs, rows):
    for runtime in runtimes.RUNTIMES:
        require(runtime)
    found = list(
        parity(classifier, dataset.columns_for(classifier.attributes), runs, most_rows=rows)
    )
    assert [comparison.difference for comparison in found] == [None] * 2 * len(runs)
    assert {comparison.kernels for comparison in found} == {"viper", "thumb"}
    assert all(comparison.steps for comparison in found)


@pytest.mark.parametrize(
    ("file", "read_as"),
    [
        ("vehicles/street_frames.csv", STREET),
        ("vehicles/sensit300.csv", None),
        ("uci/soybean.arff", None),
    ],
)
def test_every_scheduler_gives_the_same_bits_everywhere(data, file, read_as):
    dataset = load_data(data / file, read_as)
    classifier = fit_tables(dataset, TrainOptions("paper")).classifier
    assert not classifier.model.paged
    assert_parity(dataset, classifier, [PoolOptions(s, 16, steps=96) for s in SCHEDULERS], 32)


def test_splice_overflows_a_lane_unless_it_is_unpacked_in_time(data):
    dataset = load_data(data / "uci/splice.arff", DataOptions(ignore=("Instance_name",)))
    classifier = fit_tables(dataset, TrainOptions("paper")).classifier
    sums = (Twin(classifier.model).history(classifier.readings_of(dataset)).alone >> 4) - 4096
    worst = np.argsort(-sums.max(axis=(1, 2)))[:16]
    assert sums[worst].max() > 65535
    assert_parity(
        dataset.take(worst), classifier, [PoolOptions("hybrid"), PoolOptions("doubt")], 16
    )


def test_the_whole_letter_model_runs_from_flash(data):
    dataset = load_data(data / "uci/letter.arff")
    classifier = fit_tables(dataset, TrainOptions("paper", max_bytes=None)).classifier
    assert len(classifier.model.parents) == 16
    assert classifier.model.table_bytes > 8 * RESIDENT_BYTES
    assert_parity(dataset, classifier, [PoolOptions("mmif", 8, allowance_uj=6000)], 16)


def test_parity_names_one_altered_table_entry(wayside, tmp_path, monkeypatch):
    require("pico")
    dataset = mixed_dataset(nominal=0, missing=0)
    _, classifier = paper_model(dataset)
    classifier.save(tmp_path / "model.wsm")
    header = ",".join(attribute.name for attribute in dataset.attributes)
    np.savetxt(tmp_path / "rows.csv", dataset.x[:32], "%.2f", ",", header=header, comments="")
    command = "parity", tmp_path / "model.wsm", tmp_path / "rows.csv", "--runtime", "pico"
    assert wayside(*command, "--scheduler", "rr").status == 0

    # One unit, in an entry that the golden vectors do not use, so that the self-test passes.
    twin, model = Twin(classifier.model), classifier.model
    golden = twin.bins(np.array([vector[0] for vector in model.golden_vectors()]))
    bins = twin.bins(classifier.readings_of(dataset)[:32])
    row, attribute = np.argwhere((bins[:, None] != golden).all(axis=1))[0]
    tables = np.frombuffer(model.section(b"TABL"), "<u2").copy()
    tables[(model.first_entry[attribute] + bins[row, attribute]) * 4 + dataset.y[row]] += 1
    altered = with_sections(classifier.blob, {b"TABL": tables.tobytes()})
    run_script = runtimes.run_script
    monkeypatch.setattr(
        runtimes,
        "run_script",
        lambda name, script, files, **more: run_script(
            name, script, files | {"model": altered}, **more
        ),
    )
    ran = wayside(*command, "--scheduler", "rr")
    assert ran.status == 1
    assert f"pico differs under rr: row {row + 1}, costs" in ran.err


# Once the node has booted with its tables in RAM, a pin has this take what is left.
HOG = """
import gc
from machine import Pin

def hog(pin, held=[]):
    gc.collect()
    spared = bytearray(14_000)
    for _ in range((gc.mem_free() - 10_000) // 1060):
        held.append(bytearray(1024))
    spared = None

Pin(20, Pin.IN).irq(hog, Pin.IRQ_RISING)
"""


def test_an_installed_node_with_no_ram_to_spare_makes_room_for_parity_and_bench(monkeypatch):
    monkeypatch.setattr("wayside.device.maintenance._ROOMY_BYTES", 0)  # or the tools would stop it
    dataset = standard_data(64)
    classifier = train(dataset, TrainOptions("paper", 64 * 1024)).classifier
    x = dataset.columns_for(classifier.attributes)
    runs = [PoolOptions("hybrid", allowance_uj=2000)]
    with Appliance(HOG, classifier.blob) as pico:
        assert not pico.boot().wait(4000).ask("status", "status")["paged"]
        pico.set_pin(20, True)
        before = pico.wait(1000).ask("status", "status")["free_heap"]
        port = pico.serve()
        (found,) = parity(classifier, x, runs, (), 16, port)
        assert (found.difference, found.kernels) == (None, "thumb")
        assert found.steps
        timed = bench_board(port)
    assert timed["paged"]
    assert timed["heap_free_bytes"] > before + classifier.model.table_bytes // 2
