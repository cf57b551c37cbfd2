"""Every example node runs in the heap of the board that it names."""

import json

import pytest

from tests.support.runtimes import require
from wayside.device import fit
from wayside.device.heap import measure_boot
from wayside.settings import installation, load
from wayside.settings.template import DEFAULT, examples
from wayside_node.settings import parse_settings


@pytest.mark.pico
@pytest.mark.parametrize("example", [DEFAULT, "geophone"])
def test_the_largest_examples_run_in_a_newer_micropythons_heap(example):
    require("pico")
    node = installation(load(examples()[example]))
    model, settings = node.classifier.model, parse_settings(node.settings)
    heap_bytes = fit.heap_of(model, settings, frozen=False)
    boot = measure_boot(node.model, json.loads(node.settings), heap_bytes=heap_bytes)
    expected = fit.firmware_bytes(model, settings) + model.table_bytes * (not boot.paged)
    assert boot.used_bytes == pytest.approx(expected, abs=5000)


@pytest.mark.parametrize("example", examples())
def test_flash_accepts_every_example(example):
    node = installation(load(examples()[example]))
    model, settings = node.classifier.model, parse_settings(node.settings)
    assert not fit.shortage(model, settings, fit.heap_of(model, settings, node.frozen))
