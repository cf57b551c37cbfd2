"""Comparing runtimes bit for bit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from wayside.answering.answers import Answers, PoolOptions, Progress
from wayside.answering.firmware import answer_with_firmware
from wayside.answering.node import answer_on_node
from wayside.dataset import Floats
from wayside.errors import WaysideError, suggest
from wayside.modelfile import Classifier
from wayside_sim.runtimes import RUNTIMES


@dataclass(frozen=True)
class Comparison:
    runtime: str
    kernels: str
    scheduler: str
    rows: int
    steps: int
    difference: str | None
    """The first thing in which the runtime differs from CPython, or None."""


def first_difference(
    expected: Answers, found: Answers, row_numbers: Sequence[int] | None = None
) -> str | None:
    """The earliest difference in step order, costs, probabilities, labels, reads or energy."""
    if len(found.labels) != len(expected.labels):
        return f"{len(found.labels)} rows were answered instead of {len(expected.labels)}"
    numbers = row_numbers or range(1, len(expected.labels) + 1)
    pools = zip(expected.orders, found.orders, strict=True)
    for pool, (ours, theirs) in enumerate(pools, 1):
        for step, (slot, other) in enumerate(zip_longest(ours, theirs), 1):
            if slot != other:
                return f"pool {pool}, step {step}: went to slot {other} instead of {slot}"
    fields = ("read_orders", "reads", "spodes", "costs", "probabilities", "labels")
    for row, number in enumerate(numbers):
        for field in fields:
            want, got = getattr(expected, field)[row], getattr(found, field)[row]
            if not np.array_equal(want, got):
                got, want = np.array(got).tolist(), np.array(want).tolist()
                return f"row {number}, {field.replace('_', ' ')}: {got} instead of {want}"
    for pool, (want, got) in enumerate(zip(expected.counted_nj, found.counted_nj, strict=True), 1):
        if want != got:
            return f"pool {pool}, counted energy in nJ: {got} instead of {want}"
    return None


def parity(
    classifier: Classifier,
    x: Floats,
    runs: Sequence[PoolOptions],
    runtimes: Sequence[str] = RUNTIMES,
    most_rows: int | None = None,
    port: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Comparison]:
    """Compare each runtime with CPython under each of `runs`, which share a pool size.

    With `most_rows`, that many rows are taken at even intervals. With `port`, the running node
    on that port is compared too.
    """
    for runtime in runtimes:
        if runtime not in (*RUNTIMES, "cpython"):
            raise WaysideError(f"parity has no runtime {runtime!r}. {suggest(runtime, RUNTIMES)}")
    rows = np.linspace(0, len(x) - 1, min(len(x), most_rows or len(x))).round().astype(int)
    readings = classifier.readings(x[rows])
    expected = answer_with_firmware(classifier, readings, runs, "cpython", progress=progress)
    for runtime in (*runtimes, *([port] if port else [])):
        if runtime in runtimes:
            found = answer_with_firmware(classifier, readings, runs, runtime, progress=progress)
        else:
            found = answer_on_node(classifier, readings, runs, runtime, progress)
        for options, ours, theirs in zip(runs, expected, found, strict=True):
            if theirs.paged and not ours.paged:  # it was short of RAM, and paid for its reads
                paged = Classifier(classifier.blob, classifier.name, paged=True)
                (ours,) = answer_with_firmware(paged, readings, [options], "cpython")
            difference = first_difference(ours, theirs, (rows + 1).tolist())
            steps = int(ours.spodes.sum())
            yield Comparison(
                runtime, theirs.kernels, options.scheduler, len(rows), steps, difference
            )
