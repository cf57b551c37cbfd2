"""Counting the firmware's cycles and RAM, on the emulated Pico or on a board."""

import json
from typing import Any

import numpy as np

from wayside.answering.firmware import engine_tree
from wayside.checkup.probe import Probe
from wayside.dataset import Attribute, Dataset
from wayside.device.build import firmware_tree
from wayside.device.console import Console
from wayside.device.heap import installed_heap
from wayside.device.maintenance import await_node, is_crowded, stopped
from wayside.device.update import Survey
from wayside.errors import WaysideError
from wayside.learn.attributes import Column
from wayside.learn.paper import laplace_ensemble
from wayside.modelfile import Classifier, quantize
from wayside.modelfile.classifier import Readings
from wayside_node.engine.pool import DEFAULT
from wayside_node.engine.selftest import FASTEST_FIRST
from wayside_node.service.engine_bench import sample_rows
from wayside_sim.runtimes import run_script

MAX_POOL = 256
_ROWS = 32  # a larger pool repeats them, to spare the Pico's heap
_BOARD_PATIENCE_S = 300

# Only numbers and names from our own lists are formatted into this.
_ENGINE_SCRIPT = """
import gc, json, machine, time
from array import array

gc.threshold(4096)  # collecting often while loading keeps the free heap in one piece
from wayside_node.engine import selftest
from wayside_node.service import engine_bench as bench
from wayside_node.model import Model

try:
    model = Model(open("model", "rb"), "the model")
    kernels = selftest.choose_kernels(model, {kernels!r})
    gc.threshold(-1)
    stream = open("rows", "rb")
    rows = (array("i", stream.read(4 * model.attribute_count)) for _ in range({rows}))
    mhz = machine.freq() // 1_000_000
    found = bench.Bench(model, kernels, {pool}, rows, time.ticks_us, mhz).everything()
except MemoryError:
    found = "out of RAM. Use a smaller --pool, or train with a smaller --max-bytes."
except ValueError as error:
    found = str(error)
print(json.dumps(found))
"""

_AUDIO_SCRIPT = """
import gc, machine, time
from wayside_node.service.audio_bench import audio_second

second = audio_second()
second()
gc.collect()
started_us = time.ticks_us()
second()
print(time.ticks_diff(time.ticks_us(), started_us) * (machine.freq() // 1000) // 1024)
"""


def standard_data(attributes: int = 32, classes: int = 4) -> Dataset:
    """Synthetic rows of 16-bit readings."""
    from sklearn.datasets import make_classification

    x, y = make_classification(
        2000, attributes, n_informative=min(12, attributes - 2), n_classes=classes, random_state=0
    )
    described = tuple(Attribute(f"a{i}") for i in range(attributes))
    names = tuple(f"c{i}" for i in range(classes))
    return Dataset("synthetic", described, (x * 1000).astype(np.int16).astype(float), names, y)


def standard_model(dataset: Dataset, entry_bits: int = 16) -> Classifier:
    """The paper's tables over each attribute's quartiles, with every SPODE."""
    columns = [
        Column(attribute, np.quantile(values, [0.25, 0.5, 0.75]))
        for attribute, values in zip(dataset.attributes, dataset.x.T, strict=True)
    ]
    ensemble = laplace_ensemble(dataset, columns, range(len(columns)))
    return Classifier(quantize(ensemble, dataset, entry_bits), "the standard model")


def engine_cycles(
    classifier: Classifier,
    readings: Readings | None = None,
    pool: int = 16,
    kernels: tuple[str, ...] = FASTEST_FIRST,
) -> dict[str, Any]:
    """On the emulated Pico. Without `readings`, rows are spread evenly over the model's bins."""
    if not 1 <= pool <= MAX_POOL:
        raise WaysideError(f"--pool {pool}: choose from 1 to {MAX_POOL} vehicles.")
    if unknown := set(kernels) - set(FASTEST_FIRST):
        raise WaysideError(f"--kernels {unknown.pop()}: choose from {', '.join(FASTEST_FIRST)}.")
    if readings is None:
        readings = np.array(list(sample_rows(classifier.model, _ROWS)), np.int32)
    rows = readings[: min(pool, _ROWS)].astype("<i4")
    script = _ENGINE_SCRIPT.format(kernels=kernels, rows=len(rows), pool=pool)
    files = engine_tree("pico") | {"model": classifier.blob, "rows": rows.tobytes()}
    found = json.loads(run_script("pico", script, files))
    if isinstance(found, str):
        raise WaysideError(f"{classifier.name}, on the emulated Pico: {found}")
    return _labelled(found, "the emulated Pico", pool, f"{classifier.model.crc:08x}")


def _labelled(found: dict[str, Any], where: str, pool: int, model: str) -> dict[str, Any]:
    step_cycles = found["scheduler_cycles"][DEFAULT]
    return {"on": where, "model": model, "pool": pool, "step_cycles": step_cycles} | found


def bench(
    classifier: Classifier | None = None, pool: int = 16, kernels: tuple[str, ...] = FASTEST_FIRST
) -> dict[str, Any]:
    """Cycles and heap on the emulated Pico, for a model or else for the standard one."""
    readings = None
    if classifier is None:
        dataset = standard_data()
        classifier = standard_model(dataset)
        readings = classifier.readings_of(dataset)
    found = engine_cycles(classifier, readings, pool, kernels)
    found["audio_second_cycles"] = int(run_script("pico", _AUDIO_SCRIPT, firmware_tree("pico")))
    found["heap_bytes"], found["heap_free_bytes"] = installed_heap(classifier.blob)
    return found


def bench_board(port: str) -> dict[str, Any]:
    """The same from the node that is running on `port`, by its clock and with its model.

    A node with no RAM to spare is stopped meanwhile.
    """
    with Console(port) as node:
        status = node.ask("status", "status")
        found = None if is_crowded(status) else node.ask("bench", "bench", _BOARD_PATIENCE_S)
    if found is None:
        with stopped(port) as board:
            survey, free_bytes = Survey.of(board), status["free_heap"]
            found = Probe(board, survey.machine).call("timings", True, wait_s=_BOARD_PATIENCE_S)
            found |= {"heap_bytes": survey.heap_bytes - free_bytes, "heap_free_bytes": free_bytes}
        await_node(port)
    return _labelled(found, port, 16, status.get("model", ""))
