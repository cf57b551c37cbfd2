"""Counting the firmware's cycles and RAM, on the emulated Pico or on a board."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from wayside.dataset import Attribute, Dataset
from wayside.device.build import firmware_tree
from wayside.errors import WaysideError
from wayside.learn.layout import Column
from wayside.learn.paper import laplace_ensemble
from wayside.modelfile import Classifier, quantize
from wayside.modelfile.classifier import Readings
from wayside_node.engine.schedulers import DEFAULT
from wayside_node.engine.selftest import FASTEST_FIRST
from wayside_sim.runtimes import run_script

MAX_POOL = 256

# It follows lines that set MODEL, ROWS, POOL, KERNELS and AUDIO.
_SCRIPT = """
import gc, json, machine, time
from array import array

def measure():
    gc.collect()
    free_bytes = gc.mem_free()
    from wayside_node.engine import bench, selftest
    from wayside_node.model import Model

    selftest.load_kernels(KERNELS[0])  # before the model, so as not to split the free heap
    gc.collect()
    model = Model(open(MODEL, "rb"), "the model")
    kernels = selftest.choose_kernels(model, KERNELS)
    if ROWS:
        stream = open(ROWS, "rb")
        rows = (array("i", stream.read(4 * model.attribute_count)) for _ in range(min(POOL, 32)))
    else:
        rows = bench.sample_rows(model, min(POOL, 32))
    timer = bench.Bench(model, kernels, POOL, rows, time.ticks_us, machine.freq() // 1_000_000)
    gc.collect()
    found = {"heap_bytes": free_bytes - gc.mem_free(), "heap_free_bytes": gc.mem_free()}
    found.update(timer.everything())
    found["cycles"] = bench.calibrated(model, found)
    return found

def measure_audio():
    from wayside_node.audio.bench import audio_second

    second = audio_second()
    second()
    gc.collect()
    started_us = time.ticks_us()
    second()
    return time.ticks_diff(time.ticks_us(), started_us) * (machine.freq() // 1000) // 1024

try:
    found = measure()
    if AUDIO:
        gc.collect()
        found["audio_second_cycles"] = measure_audio()
except MemoryError:
    found = {"refused": "out of RAM. Use a smaller --pool, or train with a smaller --max-bytes."}
except ValueError as error:
    found = {"refused": str(error)}
print(json.dumps(found))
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


def _measured(
    run: Callable[[str], str], where: str, pool: int, kernels: tuple[str, ...], **names: object
) -> dict[str, Any]:
    if not 1 <= pool <= MAX_POOL:
        raise WaysideError(f"--pool {pool}: choose from 1 to {MAX_POOL} vehicles.")
    if unknown := set(kernels) - set(FASTEST_FIRST):
        raise WaysideError(f"--kernels {unknown.pop()}: choose from {', '.join(FASTEST_FIRST)}.")
    names |= {"POOL": pool, "KERNELS": kernels}
    preamble = "".join(f"{name} = {value!a}\n" for name, value in names.items())
    found = json.loads(run(preamble + _SCRIPT).splitlines()[-1])
    if "refused" in found:
        raise WaysideError(f"On {where}: {found['refused']}")
    return {"on": where, "pool": pool, "step_cycles": found["scheduler_cycles"][DEFAULT]} | found


def bench(
    classifier: Classifier | None = None,
    readings: Readings | None = None,
    pool: int = 16,
    kernels: tuple[str, ...] = FASTEST_FIRST,
    audio: bool = True,
) -> dict[str, Any]:
    """Cycles and heap on the emulated Pico.

    The standard model has 32 attributes of 4 bins and 4 classes, and comes with its own rows.
    Without `readings`, another model gets rows spread evenly over its bins.
    """
    if classifier is None:
        dataset = standard_data()
        classifier = standard_model(dataset)
        readings = classifier.readings_of(dataset)
    files = firmware_tree("pico") | {"model": classifier.blob}
    if readings is not None:
        files["rows"] = readings[np.arange(32) % len(readings)].astype("<i4").tobytes()
    return _measured(
        lambda script: run_script("pico", script, files),
        "the emulated Pico",
        pool,
        kernels,
        MODEL="model",
        ROWS="rows" if "rows" in files else "",
        AUDIO=audio,
    )
