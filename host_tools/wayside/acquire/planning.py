"""What training adds to a model so that a node can stop early: costs, read orders, thresholds."""

import json
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wayside.acquire import orders
from wayside.acquire.costs import CostSheet
from wayside.acquire.cover import Array
from wayside.acquire.policies import AdaptiveDualGreedy, AdaptiveGreedy, Problem
from wayside.acquire.prices import Prices
from wayside.acquire.scores import Scores
from wayside.acquire.trials import on_node, sample
from wayside.dataset import Dataset, Floats, Ints
from wayside.learn import margin
from wayside.learn.folds import inner_folds
from wayside.modelfile import Classifier, with_sections
from wayside_node.model import layout
from wayside_node.sensing import plan

MAX_TREE_WORDS = 512  # 1 KB of the node's RAM
_FOLDS = 3
REFIT_ROWS = 6000
# Planning looks at a sample of the rows, sized so that its time stays level as models grow.
_ORDER_CELLS = 300_000
_TRIAL_CELLS = 2_000_000
_HELD_OUT_CELLS = 4_000_000
_TREE_CELLS = 30_000_000
_NO_GAIN = " So it saves nothing at these costs: leave it off, or use the margin stop."


@dataclass(frozen=True)
class ReadPlan:
    sections: dict[bytes, bytes]
    notes: tuple[str, ...]
    """What was chosen, in sentences for the user."""


def _cost_section(names: Sequence[str], sheet: CostSheet | None) -> dict[bytes, bytes]:
    if sheet is None:
        return {}
    return {b"COST": json.dumps(sheet.table(names), separators=(",", ":")).encode()}


def section_bytes(names: Sequence[str], sheet: CostSheet | None = None) -> int:
    """The room that `plan_reads` needs in a model of these attributes, without a tree."""
    costs = sum(layout.LISTING_BYTES + len(data) for data in _cost_section(names, sheet).values())
    return costs + 2 * layout.LISTING_BYTES + (2 + 4 * len(names)) + (12 + 4 * len(names))


def read_section(order: Sequence[int], exact: Sequence[int], tree: Sequence[int] = ()) -> bytes:
    words = [plan.VERSION, *order, *exact, *tree]
    return struct.pack(f"<{len(words)}H", *words)


class _Fitted:
    """A model with a sample of its training rows, and the order that its margin stop reads in."""

    def __init__(self, blob: bytes, dataset: Dataset, sheet: CostSheet | None, seed: int) -> None:
        self.classifier = Classifier(blob)
        self.scores = Scores(self.classifier)
        self.names = [attribute.name for attribute in self.classifier.attributes]
        self.prices = Prices.of((sheet or CostSheet()).costs(self.names))
        self.row_cells = len(self.names) * len(self.classifier.classes)
        rows = sample(len(dataset), max(50, _ORDER_CELLS // self.row_cells), seed)
        self.readings = self.classifier.readings_of(dataset.take(rows))
        self.values = self.scores.values(self.readings)
        self.order = orders.telling_order(self.scores, self.values, self.prices)

    def shape(self) -> Floats:
        """How far the unread attributes may yet move a lead, after each read: 1 before any."""
        sway = np.ptp(self.scores.added(self.values), axis=2).mean(axis=0)[self.order] + 1e-9
        return np.sqrt(np.maximum(1 - np.cumsum(sway) / sway.sum(), 1e-4))

    def outcomes(self, dataset: Dataset, seed: int) -> tuple[Ints, Array]:
        """After each read of each row: the lead, and whether the label is the final one."""
        rows = sample(len(dataset), max(50, _HELD_OUT_CELLS // self.row_cells), seed)
        values = self.scores.values(self.classifier.readings_of(dataset.take(rows)))
        costs = self.scores.prior + self.scores.added(values)[:, self.order].cumsum(axis=1)
        labels = costs.argmin(axis=2)
        return margin.leads(costs), labels == labels[:, -1:]


def _held_out(
    dataset: Dataset, refit: Callable[[Dataset], bytes], sheet: CostSheet | None, seed: int
) -> list[tuple[_Fitted, Dataset]]:
    """Models that have each not seen some groups, with those groups' rows."""
    pairs = []
    for train, test in inner_folds(dataset, _FOLDS, seed):
        part = dataset.take(train[sample(len(train), REFIT_ROWS, seed)])
        if len(np.unique(part.y)) > 1:
            pairs.append((_Fitted(refit(part), part, sheet, seed), dataset.take(test)))
    return pairs


def _level(pairs: Sequence[tuple[_Fitted, Dataset]], disagreement: float, seed: int) -> float:
    """The calibrated level, in 4096ths of a bit, since each model has its own entry unit."""
    steps = max(len(fitted.names) for fitted, _ in pairs)
    leads, agreements = [], []
    for fitted, rows in pairs:
        lead, agrees = fitted.outcomes(rows, seed)
        padding = ((0, 0), (0, steps - lead.shape[1]))
        leads.append(np.pad(lead * fitted.scores.model.entry_unit / fitted.shape(), padding))
        agreements.append(np.pad(agrees, padding))
    return margin.calibrate(np.concatenate(leads), np.concatenate(agreements), disagreement)


def _exact_plan(
    fitted: _Fitted, costs: dict[bytes, bytes], tree_words: int, seed: int
) -> tuple[str, bytes, float]:
    """Of the orders and trees, the one that the firmware runs most cheaply, deciding included."""
    scores, values = fitted.scores, fitted.values
    rows = sample(
        len(values), max(8, _TRIAL_CELLS // (fitted.row_cells * len(scores.terms))), seed
    )
    priced = with_sections(fitted.classifier.blob, costs)

    def tried(name: str, order: list[int], tree: Sequence[int] = ()) -> tuple[float, str, bytes]:
        section = read_section(fitted.order, order, tree)
        classifier = Classifier(with_sections(priced, {b"READ": section}))
        trial = on_node(classifier, fitted.readings[rows], "exact")
        return fitted.prices.total(trial.read).mean() + trial.deciding_uj, name, section

    fixed = [orders.certifying_order(scores, values, fitted.prices), fitted.order]
    fixed.append(fitted.prices.cheapest_first())
    results = [tried("a fixed order", order) for order in fixed]
    order = fixed[results.index(min(results))]
    tree_words = min(tree_words, _TREE_CELLS // scores.pair_cells)
    if tree_words >= 8:
        problem = Problem(scores.naive_bayes(), scores.frequencies(values), fitted.prices)
        for name, policy in (("AG", AdaptiveGreedy), ("ADG", AdaptiveDualGreedy)):
            if tree := orders.compile_tree(policy(problem), values, tree_words):
                results.append(tried(f"a tree compiled from {name}", order, tree))
    cost_uj, name, section = min(results, key=lambda result: result[0])
    return name, section, cost_uj


def plan_reads(
    blob: bytes,
    dataset: Dataset,
    refit: Callable[[Dataset], bytes],
    sheet: CostSheet | None = None,
    disagreement: float = margin.DEFAULT_DISAGREEMENT,
    max_bytes: int | None = None,
    seed: int = 0,
) -> ReadPlan:
    """The COST, READ and STOP sections for a model trained on `dataset`.

    `refit` trains such a model on some of the rows, so that the margin stop can be calibrated on
    the others. A tree takes only the room that is left under `max_bytes`.
    """
    margin.check_disagreement(disagreement)
    fitted = _Fitted(blob, dataset, sheet, seed)
    costs = _cost_section(fitted.names, sheet)
    tree_words = MAX_TREE_WORDS
    if max_bytes is not None:
        spare = max_bytes - len(blob) - section_bytes(fitted.names, sheet)
        tree_words = min(tree_words, spare // 2)
    name, read, exact_uj = _exact_plan(fitted, costs, tree_words, seed)

    pairs = _held_out(dataset, refit, sheet, seed)
    # The final model's leads can run larger than those of models of fewer rows, so it must meet
    # the rate on its own rows too.
    level = max(_level(each, disagreement, seed) for each in (pairs, [(fitted, dataset)]) if each)
    thresholds = margin.thresholds(level / fitted.scores.model.entry_unit, fitted.shape())
    stop = margin.stop_section(thresholds, plan.AFTER_READS, disagreement)

    all_uj = max(fitted.prices.total(np.ones((1, len(fitted.names)), bool))[0], 1)
    taken = margin.steps_taken(fitted.outcomes(dataset, seed)[0], thresholds)
    held = "held-out rows" if pairs else "the training rows"
    notes = (
        f"The exact stop follows {name}, at {exact_uj / all_uj:.0%} of the cost of reading "
        "everything, deciding included." + (_NO_GAIN if exact_uj >= all_uj else ""),
        f"The margin stop reads {taken.mean():.1f} of {len(fitted.names)} attributes; it is set "
        f"for {disagreement * 100:g}% disagreement on {held}.",
    )
    return ReadPlan({**costs, b"READ": read, b"STOP": stop}, notes)
