"""The heap that the installed firmware takes on the emulated Pico."""

import pytest

from tests.support import ROOT
from tests.support.heaps import CUT_HEAPS, EXACT, STREET_BYTES, measure
from tests.support.runtimes import require
from wayside.modelfile import load

pytestmark = pytest.mark.pico


def test_the_street_node_is_bounded_and_holds_its_tables_in_a_newer_micropythons_heap():
    require("pico")
    street = load(ROOT / "models/street.wsm")
    boot = measure(street, heap_bytes=CUT_HEAPS[0])
    assert not boot.paged
    assert boot.used_bytes - street.model.table_bytes <= STREET_BYTES
    assert not measure(street, EXACT, heap_bytes=CUT_HEAPS[0]).paged
