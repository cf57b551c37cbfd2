"""Having the firmware itself answer rows: on CPython, or on real MicroPython."""

import io
import json
import re
from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from wayside.answering.answers import Answers, PoolOptions, Progress
from wayside.dataset import Ints
from wayside.errors import WaysideError
from wayside.modelfile import Classifier
from wayside.modelfile.classifier import Readings
from wayside_node.energy.ledger import Ledger
from wayside_node.engine.selftest import FASTEST_FIRST, choose_kernels
from wayside_node.engine.workspace import CERTAIN
from wayside_node.service.replay import Replay
from wayside_node.service.rows import FedPool, answer_stream

Line = tuple[str, dict[str, Any]]

_BYTES_A_RUN = 32_768  # of readings, so that they fit a Pico's flash beside any model

# Only names from our own lists and numbers are formatted into this.
_SCRIPT = """
import gc, json
gc.threshold(4096)  # collecting often while loading keeps the free heap in one piece
from wayside_node.service.rows import FedPool, answer_stream
from wayside_node.engine.selftest import choose_kernels
from wayside_node.model import Model

def send(*line):
    print(json.dumps(line))

def answer(options):
    answer_stream(FedPool(model, kernels, *options), open("readings", "rb"), send)

try:
    model = Model(open("model", "rb"), "the model")
    kernels = choose_kernels(model, {kernels!r})
    gc.threshold(-1)
    for options in {runs!r}:
        gc.collect()
        answer(options)
except ValueError as error:
    send("refused", str(error))
except MemoryError:
    send("refused", "out of RAM. Use a smaller --pool, or train with a smaller --max-bytes.")
"""


def collect(lines: Iterable[Line], classes: int) -> Answers:
    """Answers from the lines that `service.rows.FedPool` sends."""
    rows, orders, counted_nj, order, last = [], [], [], [], {}
    for kind, fields in lines:
        if kind == "order":
            order += fields["slots"]
        elif kind == "answer":
            rows.append(fields)
        elif kind == "pool":
            counted_nj.append({use: j * 10**9 + nj for use, (j, nj) in fields["counted"].items()})
            orders.append(order)
            order, last = [], fields
    labels, spodes, reads, shares, costs = (
        np.array([row[key] for row in rows], np.int64)
        for key in ("label", "spodes", "reads", "p", "costs")
    )
    probabilities = shares.reshape(-1, classes) / CERTAIN
    costs = costs.reshape(-1, classes)
    read_orders = [row.get("read", []) for row in rows]
    return Answers(
        labels,
        spodes,
        reads,
        probabilities,
        costs,
        orders,
        read_orders,
        counted_nj,
        last.get("kernels", ""),
        last.get("paged", False),
    )


def sensed(classifier: Classifier, readings: Readings, stop: str) -> tuple[Readings, Ints]:
    """The readings that the node's own sensing would take, and how many that is in each row."""
    if stop == "none":
        return readings, np.full(len(readings), readings.shape[1])
    replay = Replay(classifier.model, Ledger(), stop)
    rows = [array("i", row) for row in readings.tolist()]
    reads = np.array([len(replay.sense(row)) for row in rows])
    return np.array(rows, np.int32).reshape(readings.shape), reads


def _on_cpython(classifier: Classifier, readings: Readings, options: PoolOptions) -> list[Line]:
    lines: list[Line] = []
    pool = FedPool(classifier.model, choose_kernels(classifier.model), *options.for_firmware())
    answer_stream(pool, io.BytesIO(readings.tobytes()), lambda *line: lines.append(line))
    return lines


def engine_tree(runtime: str, sensing: bool = False) -> dict[str, bytes]:
    """Only what answering rows needs of the firmware, since a model may nearly fill the flash."""
    from wayside.device.build import firmware_tree

    parts = "engine|model|energy/ledger|__init__|compat|errors|service/(rows|engine_bench)"
    parts += "|sensing|energy/effort|part|board|service/replay" * sensing
    tree = firmware_tree(runtime)
    return {name: tree[name] for name in tree if re.match(rf"lib/wayside_node/({parts})\b", name)}


def _on_runtime(
    classifier: Classifier,
    readings: Readings,
    runs: Sequence[PoolOptions],
    runtime: str,
    kernels: tuple[str, ...],
) -> list[list[Line]]:
    """The lines of each of `runs`, which share a pool size, from one boot of the runtime."""
    from wayside_sim.runtimes import run_script

    script = _SCRIPT.format(kernels=kernels, runs=[options.for_firmware() for options in runs])
    files = {"model": classifier.blob, "readings": readings.astype("<i4").tobytes()}
    files |= engine_tree(runtime, sensing=any(options.stop != "none" for options in runs))
    output = run_script(runtime, script, files, timeout_s=3600)
    by_run: list[list[Line]] = [[] for _ in runs]
    pools_a_run = -(-len(readings) // runs[0].size)
    pools = 0
    for text in output.splitlines():
        kind, fields = json.loads(text)
        if kind == "refused":
            raise WaysideError(f"{classifier.name}, on the {runtime} runtime: {fields}")
        by_run[pools // pools_a_run].append((kind, fields))
        pools += kind == "pool"
    return by_run


def answer_with_firmware(
    classifier: Classifier,
    readings: Readings,
    runs: Sequence[PoolOptions],
    runtime: str,
    kernels: tuple[str, ...] = FASTEST_FIRST,
    progress: Progress | None = None,
) -> list[Answers]:
    """The answers to `readings` under each of `runs`, which must share a pool size."""
    size = runs[0].size
    at_once = size * max(1, _BYTES_A_RUN // (4 * size * readings.shape[1]))
    by_run: list[list[Line]] = [[] for _ in runs]
    for start in range(0, len(readings), at_once):
        if progress:
            progress(start, len(readings))
        part = readings[start : start + at_once]
        if runtime == "cpython":
            found = [_on_cpython(classifier, part, options) for options in runs]
        else:
            found = _on_runtime(classifier, part, runs, runtime, kernels)
        for lines, more in zip(by_run, found, strict=True):
            lines += more
    return [collect(lines, len(classifier.classes)) for lines in by_run]
