"""Every example node runs in the heap of the board that it names."""

import json

import pytest

from tests.support.heaps import CUT_HEAPS
from tests.support.runtimes import require
from wayside.device.heap import measure_boot
from wayside.settings import installation, load
from wayside.settings.template import DEFAULT, examples

pytestmark = pytest.mark.pico


@pytest.mark.parametrize("example", [DEFAULT, "geophone"])
def test_the_largest_examples_run_in_a_newer_micropythons_heap(example):
    require("pico")
    node = installation(load(examples()[example]))
    boot = measure_boot(node.model, json.loads(node.settings), heap_bytes=CUT_HEAPS[0])
    assert boot.free_bytes > 4000
