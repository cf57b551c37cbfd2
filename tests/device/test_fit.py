"""What `flash` foresees about a model and a Pico's heap."""

import warnings
from types import SimpleNamespace

import pytest

from wayside.device import fit
from wayside.errors import WaysideError, WaysideWarning

PICO = SimpleNamespace(heap_bytes=246_144)


def model(table_kb, row_kb=1, sections=()):
    return SimpleNamespace(
        table_bytes=table_kb * 1024, row_bytes=row_kb * 1024, paged=False, sections=sections
    )


def test_tables_that_a_table_node_holds_are_read_from_flash_by_an_audio_node():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fit.check_model(PICO, model(136))
        fit.check_model(PICO, model(110, sections=[b"FRNT"]))
    with pytest.warns(WaysideWarning, match="136 KB of tables do not fit RAM"):
        fit.check_model(PICO, model(136, sections=[b"FRNT"]))


def test_a_model_whose_rows_do_not_fit_is_refused():
    with pytest.raises(WaysideError, match="needs 160 KB of RAM"):
        fit.check_model(PICO, model(800, row_kb=80))
