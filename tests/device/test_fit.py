"""What `flash` says about a model and a board's heap."""

import re
import warnings
from types import SimpleNamespace

import pytest

from tests.support.appliance import Appliance
from wayside.audio import synthetic_recordings
from wayside.device import fit
from wayside.errors import WaysideError, WaysideWarning
from wayside.training import TrainOptions, train


@pytest.mark.pico
def test_a_node_that_pages_says_so_and_the_suggested_cap_keeps_the_tables_in_ram():
    def flashed(max_bytes):
        classifier = train(recordings, TrainOptions("paper", max_bytes)).classifier
        with Appliance(None, classifier.blob, stop="exact") as pico:
            fit.tell_of_paging(pico.boot().wait(4000).ask("status", "status"), classifier.model)
        return classifier.model.table_bytes

    recordings = synthetic_recordings(100)
    with pytest.warns(WaysideWarning, match="do not fit RAM.*`simulate` assumes RAM") as told:
        flashed(136 * 1024)
    suggested = int(re.search(r"--max-bytes (\d+)", str(told[0].message))[1])
    with warnings.catch_warnings():
        warnings.simplefilter("error", WaysideWarning)
        assert flashed(suggested) > 80_000


def test_a_model_whose_rows_do_not_fit_is_refused():
    model = SimpleNamespace(table_bytes=900 * 1024, row_bytes=90 * 1024)
    with pytest.raises(WaysideError, match="needs 180 KB of RAM"):
        fit.check_model(SimpleNamespace(heap_bytes=246_144), model)
