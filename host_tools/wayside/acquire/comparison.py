"""What each read policy costs and achieves on a model, beside a fixed subset of equal cost."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wayside.acquire import policies
from wayside.acquire.costs import CostSheet
from wayside.acquire.cover import Array
from wayside.acquire.orders import Subsets
from wayside.acquire.policies import Policy, Problem
from wayside.acquire.prices import Prices
from wayside.acquire.scores import Scores
from wayside.acquire.trials import Trial, as_mask, on_node, sample
from wayside.audio import is_sound, recording_rows
from wayside.dataset import Ints
from wayside.errors import WaysideError, warn
from wayside.modelfile import Classifier
from wayside.tables import match_columns, match_labels, read_table
from wayside_node.model import MISSING
from wayside_node.sensing import plan
from wayside_node.sensing.costs import load_costs

DEFAULT_VOTERS = 4
MAX_VOTERS = 16
_MAX_COVER_CELLS = 20_000_000
_MAX_OPTIMUM_STATES = 100_000
_WORK_CELLS = 1_000_000_000  # for one policy: a few seconds
_SUBSET_CELLS = 10_000_000
_GREEDY: dict[str, Callable[[Problem], Policy]] = {
    "cheapest first": policies.CheapestFirst,
    "AG": policies.AdaptiveGreedy,
    "ADG": policies.AdaptiveDualGreedy,
}


@dataclass(frozen=True)
class Outcome:
    """Means over rows. Accuracies are None without labels."""

    stop: str
    """none, exact or margin, for naive Bayes; or vote, for naive Bayes and some SPODEs."""
    policy: str
    cost_uj: float
    """Deciding included, which only the policy "node" is charged for."""
    deciding_uj: float
    saved: float
    """The share of what reading everything costs that is not spent on reads."""
    net_saved: float
    """The same, less deciding."""
    reads: float
    agreement: float
    """With the label that the same rule gives when everything is read."""
    accuracy: float | None = None
    refined_accuracy: float | None = None
    """After every SPODE whose superparent was read."""
    subset: tuple[str, ...] | None = None
    """The best fixed subset that costs no more."""
    subset_accuracy: float | None = None
    subset_refined_accuracy: float | None = None


@dataclass(frozen=True)
class Comparison:
    rows: int
    outcomes: tuple[Outcome, ...]
    """The first reads everything."""


class _Judge:
    def __init__(
        self,
        classifier: Classifier,
        prices: Prices,
        readings: Array,
        y: Ints | None,
        chosen_on: tuple[Array, Ints | None],
    ) -> None:
        self.scores = Scores(classifier)
        self.names = np.array([attribute.name for attribute in classifier.attributes])
        self.prices, self.readings, self.y = prices, readings, y
        self.values = self.scores.values(readings)
        rows = sample(
            len(chosen_on[0]),
            max(50, _SUBSET_CELLS // len(self.names) ** 2 // len(classifier.classes)),
        )
        self.past_values = self.scores.values(chosen_on[0][rows])
        self.subsets = None
        if chosen_on[1] is not None:
            self.subsets = Subsets(self.scores, self.past_values, chosen_on[1][rows], prices)

    def _labels(self, read: Array, spodes: Sequence[int]) -> Ints:
        return self.scores.voted(
            spodes, np.where(read, self.values, np.array(self.scores.sizes) - 1)
        )

    def _accuracies(self, read: Array, spodes: Sequence[int]) -> tuple[float, float]:
        refined = self.scores.twin.costs(np.where(read, self.readings, MISSING)).argmin(axis=1)
        return float(np.mean(self._labels(read, spodes) == self.y)), float(
            np.mean(refined == self.y)
        )

    def outcome(self, stop: str, policy: str, trial: Trial, spodes: Sequence[int] = ()) -> Outcome:
        read = trial.read
        reads_uj = float(self.prices.total(read).mean())
        cost_uj = reads_uj + trial.deciding_uj
        agreement = np.mean(self._labels(read, spodes) == self._labels(read | True, spodes))
        reads = float(read.sum(axis=1).mean())
        all_uj = float(self.prices.total(read[:1] | True)[0])
        saved = [1 - uj / all_uj if all_uj else 0.0 for uj in (reads_uj, cost_uj)]
        fields: list[Any] = [
            stop,
            policy,
            cost_uj,
            trial.deciding_uj,
            *saved,
            reads,
            float(agreement),
        ]
        if self.y is not None and self.subsets:
            subset = self.subsets.best(cost_uj)
            fields += [*self._accuracies(read, spodes), tuple(self.names[subset].tolist())]
            fields += self._accuracies(subset, ())
        return Outcome(*fields)

    def of_policy(
        self, stop: str, name: str, policy: Callable[[], Policy], spodes: Sequence[int] = ()
    ) -> Outcome:
        first = [self.scores.model.parents[spode] for spode in spodes]
        read = as_mask(policy().reads(self.values, first), len(self.names))
        return self.outcome(stop, name, Trial(read), spodes)


def _paper_policies(judge: _Judge, voters: int) -> Iterator[Callable[[], Outcome]]:
    scores, model = judge.scores, judge.scores.model
    if scores.pair_cells > _MAX_COVER_CELLS:
        warn(f"{model.name}: too many classes and bins for AG and ADG, which are left out.")
        return
    frequencies = scores.frequencies(judge.past_values)
    problem = Problem(scores.naive_bayes(), frequencies, judge.prices)
    small = policies.state_count(scores.sizes) <= _MAX_OPTIMUM_STATES
    for name, kind in (_GREEDY | ({"optimum": policies.Optimal} if small else {})).items():
        yield partial(judge.of_policy, "exact", name, partial(kind, problem))
    spodes = range(min(voters, len(model.parents)))
    if scores.pair_cells * sum(scores.sizes[model.parents[s]] for s in spodes) > _MAX_COVER_CELLS:
        warn(f"{model.name}: a vote of that size is too large, and is left out. Lower --voters.")
    elif spodes:
        problem = Problem(scores.vote(spodes), frequencies, judge.prices)
        for name, kind in _GREEDY.items():
            yield partial(judge.of_policy, "vote", name, partial(kind, problem), spodes)


def labelled_readings(
    classifier: Classifier, path: str | Path, target: str | None = None
) -> tuple[Array, Ints | None]:
    """The readings of a table or of recordings, and their classes if the data gives any."""
    if is_sound(path):
        names, x = recording_rows(classifier, path)
        index = {name: i for i, name in enumerate(classifier.classes)}
        y = np.array([index.get(Path(name).parts[0], -1) for name in names])
    else:
        table = read_table(path)
        x, y = match_columns(table, classifier.attributes), np.full(len(table), -1)
        trained_on = classifier.info.get("target", "label")
        if target or table.find(trained_on):
            y = match_labels(table, target or trained_on, classifier.classes)
    readings, known = classifier.readings(x), y >= 0
    if not known.any():
        warn(f"{path}: no row has a class of the model's, so accuracy is left out. See --target.")
        return readings, None
    if not known.all():
        warn(f"{path}: {(~known).sum()} rows with no class of the model's are left out.")
    return readings[known], y[known]


def compare_policies(
    classifier: Classifier,
    readings: Array,
    y: Ints | None = None,
    sheet: CostSheet | None = None,
    voters: int = DEFAULT_VOTERS,
    most_rows: int | None = None,
    training: tuple[Array, Ints] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Run every policy on rows as `Classifier.readings` gives them, with true classes `y`.

    `sheet` replaces the model's costs. The vote is of naive Bayes and the first `voters` SPODEs.
    Value frequencies and fixed subsets come from `training`, or else from the same rows. By
    default, as many rows are sampled as take a few seconds for each policy.
    """
    if not 0 <= voters <= MAX_VOTERS:
        raise WaysideError(f"A vote takes 0 to {MAX_VOTERS} SPODEs, not {voters}.")
    if not len(readings) or (most_rows is not None and most_rows < 1):
        raise WaysideError("There are no rows to compare the policies on. Give at least one.")
    model = classifier.model
    table = sheet.table(model.attribute_names()) if sheet else None
    row_cells = model.attribute_count * model.row_entries * model.class_count**2 * (1 + voters)
    rows = sample(len(readings), most_rows or int(np.clip(_WORK_CELLS // row_cells, 20, 2000)))
    chosen_on = training or (readings, y)
    readings, y = readings[rows], None if y is None else y[rows]
    judge = _Judge(classifier, Prices.of(load_costs(model, table)), readings, y, chosen_on)

    def as_node(stop: str) -> Outcome:
        return judge.outcome(stop, "node", on_node(classifier, readings, stop, table))

    stops = ["none", "exact"] + ["margin"] * bool(plan.margin_thresholds(model, plan.AFTER_READS))
    jobs: list[Callable[[], Outcome]] = [partial(as_node, stop) for stop in stops]
    jobs += _paper_policies(judge, voters)
    outcomes = []
    for job in jobs:
        outcomes.append(job())
        if progress:
            progress(len(outcomes), len(jobs))
    return Comparison(len(rows), tuple(outcomes))
