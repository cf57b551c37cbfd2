"""What `flash` and `simulate` say about a model and a board's heap."""

import re
import warnings
from types import SimpleNamespace

import pytest

from tests.support.appliance import Appliance
from tests.support.missions import UNGOVERNED, simulation
from wayside.audio import synthetic_recordings
from wayside.device import fit
from wayside.errors import WaysideError, WaysideWarning
from wayside.modelfile import load
from wayside.shipped import shipped
from wayside.training import TrainOptions, train
from wayside_node.settings import Settings, parse_settings


@pytest.mark.pico
def test_a_node_that_pages_says_so_and_the_cap_that_it_advises_keeps_the_tables_in_ram(
    monkeypatch,
):
    monkeypatch.setitem(fit._HEAP_BYTES, "pico", 242_096)  # the emulated Pico has MicroPython 1.25

    def flashed(max_bytes):
        classifier = train(recordings, TrainOptions("paper", max_bytes)).classifier
        with Appliance(None, classifier.blob, stop="exact") as pico:
            status = pico.boot().wait(4000).ask("status", "status")
        assert fit.stays_in_ram(classifier.model, settings) != status["paged"]
        fit.tell_of_paging(status, classifier.model, settings)
        return classifier.model.table_bytes

    recordings, settings = synthetic_recordings(100), Settings({"stop": "exact"})
    with pytest.warns(WaysideWarning, match="do not fit RAM") as told:
        flashed(136 * 1024)
    assert "simulate" not in str(told[0].message)
    advised = int(re.search(r"--max-bytes (\d+)", str(told[0].message))[1])
    with warnings.catch_warnings():
        warnings.simplefilter("error", WaysideWarning)
        assert flashed(advised) > 0.5 * advised


def test_a_model_whose_rows_do_not_fit_is_refused():
    model = load(shipped("models") / "street.wsm").model
    model.table_bytes, model.row_bytes = 900 * 1024, 90 * 1024
    with pytest.raises(WaysideError, match="needs 180 KB of RAM"):
        fit.check_model(SimpleNamespace(heap_bytes=246_144, frozen=""), model, Settings())


def test_simulate_charges_for_reading_tables_that_the_heap_cannot_hold(monkeypatch):
    road = simulation(UNGOVERNED, "mission.days=0.4")
    resident = road.run()
    assert not any("RAM" in caution for caution in road.cautions)
    model, settings = (
        road.installation.classifier.model,
        parse_settings(road.installation.settings),
    )
    just_enough = fit.firmware_bytes(model, settings) + fit._WORKING_BYTES + 2 * model.row_bytes
    monkeypatch.setitem(fit._HEAP_BYTES, "pico", just_enough)
    paged = road.run()
    assert any("do not fit RAM" in caution for caution in road.cautions)
    assert resident.spodes == paged.spodes > 0
    assert paged.energy_j["flash"] > resident.energy_j["flash"]
    monkeypatch.setitem(fit._HEAP_BYTES, "pico", 100_000)
    assert any("0 KB beside the firmware" in caution for caution in road.cautions)


def test_two_microphones_fit_a_stock_pico_only_without_a_geophone():
    two = Settings({"audio": {"second_microphone_pin": 28}, "stop": "exact"})
    street = load(shipped("models") / "street.wsm").model
    both = load(shipped("models") / "synthetic.wsm").model
    assert fit.stays_in_ram(street, two)
    assert "Two microphones" in fit.shortage(both, two)
    assert not fit.shortage(both, two, fit.heap_of(both, two, True))
