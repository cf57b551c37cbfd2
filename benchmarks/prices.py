"""Fits the engine's price list, `engine.prices.CYCLES`, to models of many shapes."""

import numpy as np
from scipy.optimize import nnls

from wayside.bench import engine_cycles, standard_data, standard_model
from wayside_node.engine import prices
from wayside_node.engine.schedulers import SCHEDULERS

# Attributes, classes and entry bits. The last two are too large for RAM, and are paged.
SHAPES = [(16, 2, 16), (40, 2, 16), (24, 3, 16), (32, 4, 16), (16, 10, 16), (24, 6, 8)]
PAGED_SHAPES = [(48, 2, 16), (40, 12, 16)]


def _fit(terms: list[list[float]], cycles: list[float]) -> list[int]:
    """Least relative error, with no price below zero."""
    scale = np.array(cycles)
    return [round(p) for p in nnls(np.array(terms) / scale[:, None], np.ones(len(scale)))[0]]


def main() -> None:
    runs = []
    for attributes, classes, entry_bits in SHAPES + PAGED_SHAPES:
        dataset = standard_data(attributes, classes)
        classifier = standard_model(dataset, entry_bits)
        runs.append((classifier.model, engine_cycles(classifier, classifier.readings_of(dataset))))
    resident = [(model, found) for model, found in runs if not model.paged]
    fitted: dict[str, int] = {}
    fitted["step"], fitted["pass"], fitted["class"] = _fit(
        [[1, prices.passes(model), model.class_count] for model, _ in resident],
        [found["scheduler_cycles"]["fcfs"] for _, found in resident],
    )
    fitted["admit"], fitted["attribute"] = _fit(
        [[1, model.attribute_count] for model, _ in runs],
        [found["admit_cycles"] - fitted["pass"] * prices.passes(model) for model, found in runs],
    )
    for name in SCHEDULERS:
        extra = [f["scheduler_cycles"][name] - f["scheduler_cycles"]["fcfs"] for _, f in resident]
        terms = [[1.0, model.class_count] for model, _ in resident]
        own = _fit(terms, extra) if min(extra) > 50 else [0, 0]
        fitted[name], fitted[f"{name}_class"] = own
    paged = [(model, found["scheduler_cycles"]["fcfs"]) for model, found in runs if model.paged]
    fitted["page"], fitted["page_kb"] = _fit(
        [[1, model.row_bytes / 1024] for model, _ in paged],
        [cycles - prices.step_cycles(fitted, model, "fcfs") for model, cycles in paged],
    )
    print("Fitted:", fitted)
    errors = [
        (prices.step_cycles(prices.CYCLES, model, name) + prices.page_cycles(prices.CYCLES, model))
        / cycles
        - 1
        for model, found in runs
        for name, cycles in found["scheduler_cycles"].items()
    ]
    print(f"The firmware's list is off by {np.abs(errors).mean():.1%} on a mean step, ", end="")
    print(f"and by {np.abs(errors).max():.1%} at worst.")


if __name__ == "__main__":
    main()
