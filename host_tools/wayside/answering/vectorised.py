"""Answering rows with NumPy: in the firmware's integers, or in float64."""

import numpy as np

from wayside.answering.answers import Answers, PoolOptions, Progress
from wayside.dataset import Floats, Ints
from wayside.learn.anytime import step_order
from wayside.learn.ensemble import Ensemble, Spode
from wayside.learn.schedulers import refine_pool
from wayside.modelfile import Classifier
from wayside.modelfile.classifier import Readings
from wayside.twin import Twin, scheduler_keys
from wayside_node.engine.workspace import BIT, CERTAIN
from wayside_node.model import MISSING, layout

_CELLS_AT_ONCE = 1 << 20


def _scheduled(twin: Twin, readings: Readings, options: PoolOptions) -> tuple[Ints, Ints]:
    history = twin.history(readings)
    keys = scheduler_keys(history, options.scheduler)
    spodes = np.empty(len(readings), np.int64)
    for start in range(0, len(readings), options.size):
        pool = slice(start, start + options.size)
        order = step_order(keys[pool], history.spodes[pool])[: options.steps]
        spodes[pool] = np.bincount(order, minlength=len(keys[pool]))
    return history.costs[np.arange(len(readings)), spodes], spodes


def answer_with_twin(
    classifier: Classifier,
    readings: Readings,
    reads: Ints,
    options: PoolOptions,
    progress: Progress | None = None,
) -> Answers:
    model = classifier.model
    twin = Twin(model)
    cells_a_pool = options.size * (len(model.parents) + 1) * model.class_count
    at_once = options.size * max(1, _CELLS_AT_ONCE // cells_a_pool)
    costs = np.empty((len(readings), model.class_count), np.int64)
    spodes = np.empty(len(readings), np.int64)
    for start in range(0, len(readings), at_once):
        if progress:
            progress(start, len(readings))
        part = slice(start, start + at_once)
        if options.steps is None:
            costs[part], spodes[part] = twin.answer(readings[part])
        else:
            costs[part], spodes[part] = _scheduled(twin, readings[part], options)
    shares = twin.probabilities(costs, spodes)
    return Answers(costs.argmin(axis=1), spodes, reads, shares / CERTAIN, costs)


def as_ensemble(classifier: Classifier) -> Ensemble:
    """The file's tables in float64. Its cuts are in the units of readings."""
    model = classifier.model
    log2 = Twin(model).tables * (-model.entry_unit / BIT)
    priors, terms = log2[:, layout.PRIOR_ENTRY], log2[:, layout.FIRST_BIN_ENTRY :]
    spodes, row = [], 1
    for parent in model.parents:
        rows = row + np.minimum(np.arange(model.bins[parent]), model.seen[parent] - 1)
        first = model.first_entry[parent] - layout.FIRST_BIN_ENTRY
        values = np.arange(model.bins[parent])
        table_log2 = terms[rows]
        prior_log2 = priors[rows] + table_log2[values, first + values]
        table_log2[:, first + values] = 0
        if model.seen[parent]:
            spodes.append(Spode(parent, prior_log2, table_log2))
        row += model.seen[parent]
    return Ensemble(
        classifier.info.get("method", ""),
        classifier.attributes,
        classifier.classes,
        tuple(
            None if nominal else np.array(model.edges(attribute), float)
            for attribute, nominal in enumerate(model.nominal)
        ),
        np.concatenate(
            [np.arange(n) < seen for n, seen in zip(model.bins, model.seen, strict=True)]
        ),
        priors[0],
        terms[0],
        tuple(spodes),
        np.array(model.sharpness_q8) / 256 if model.sharpness_q8 else None,
    )


def answer_in_floats(
    classifier: Classifier, readings: Readings, reads: Ints, options: PoolOptions
) -> Answers:
    ensemble = as_ensemble(classifier)
    x: Floats = np.where(readings == MISSING, np.nan, readings)
    shares = np.empty((len(x), len(classifier.classes)))
    spodes = np.empty(len(x), np.int64)
    for start in range(0, len(x), options.size):
        pool = slice(start, start + options.size)
        refined = refine_pool(ensemble, x[pool], options.scheduler, options.steps)
        shares[pool], spodes[pool] = refined.probabilities, refined.spodes
    return Answers(shares.argmax(axis=1), spodes, reads, shares)
