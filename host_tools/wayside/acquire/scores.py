"""A trained model's estimators as threshold functions: one for each pair of classes."""

from collections.abc import Sequence

import numpy as np

from wayside.acquire.cover import (
    AnyOf,
    Array,
    AtLeast,
    Cover,
    Depending,
    Inequalities,
    first_values,
)
from wayside.dataset import Floats, Ints
from wayside.modelfile import Classifier
from wayside.twin import Twin
from wayside_node.model import layout


class Scores:
    """Works on `values`: each attribute's bin, or one more value that stands for missing.

    Since a read may come back missing, and then adds nothing, every bound allows for that.
    """

    def __init__(self, classifier: Classifier) -> None:
        self.model = model = classifier.model
        self.twin = Twin(model)
        self.sizes = tuple(bins + 1 for bins in model.bins)
        self.first = first_values(self.sizes)
        self._entries = np.concatenate(
            [
                np.append(np.arange(first, first + bins), 0)
                for first, bins in zip(model.first_entry, model.bins, strict=True)
            ]
        )
        self.prior, self.terms = self._row(0)
        self.pair_cells = self.terms.size * model.class_count
        """Values times pairs of classes: the size of one estimator's cover."""

    def _row(self, row: int) -> tuple[Ints, Ints]:
        """One row of the tables: the prior's costs, and every value's."""
        table = self.twin.tables[row].astype(np.int64)
        return table[layout.PRIOR_ENTRY], table[self._entries]

    def values(self, readings: Array) -> Ints:
        bins = self.twin.bins(readings)
        return np.where(bins < 0, np.array(self.sizes) - 1, bins)

    def frequencies(self, values: Ints) -> list[Floats]:
        """How often each value occurs, smoothed so that none is impossible."""
        counts = (
            np.bincount(v, minlength=n) + 0.5 for v, n in zip(values.T, self.sizes, strict=True)
        )
        return [count / count.sum() for count in counts]

    def added(self, values: Ints) -> Ints:
        """Rows by attributes by classes: what each read adds to naive Bayes's costs."""
        return self.terms[values + self.first]

    def _wins(self, row: int, label: int) -> Cover:
        """Proves that this row of the tables gives `label`. A tie goes to the lower class."""
        prior, terms = self._row(row)
        rivals = np.delete(np.arange(len(prior)), label)
        least = prior[label] - prior[rivals] + (rivals < label)
        return Inequalities(self.sizes, terms[:, rivals] - terms[:, [label]], least)

    def naive_bayes(self) -> Cover:
        """Proves naive Bayes's label."""
        return AnyOf(self._wins(0, label) for label in range(self.model.class_count))

    def _spode_rows(self, spode: int) -> list[int]:
        """The tables' row for each value of the superparent; naive Bayes's where it has none."""
        model = self.model
        parent = model.parents[spode]
        first = 1 + sum(model.seen[earlier] for earlier in model.parents[:spode])
        return [first + v if v < model.seen[parent] else 0 for v in range(self.sizes[parent])]

    def vote(self, spodes: Sequence[int]) -> Cover:
        """Proves that over half of naive Bayes and these SPODEs give one label.

        A SPODE is linear only once its superparent is known, so those must be read first.
        """
        majorities = []
        for label in range(self.model.class_count):
            members = [self._wins(0, label)]
            for spode in spodes:
                cases = [self._wins(row, label) for row in self._spode_rows(spode)]
                members.append(Depending(self.model.parents[spode], cases))
            majorities.append(AtLeast(len(members) // 2 + 1, members))
        return AnyOf(majorities)

    def voted(self, spodes: Sequence[int], values: Ints) -> Ints:
        """The label with most votes. A tie goes to naive Bayes's, or else to the lower class."""
        tables, entries = self.twin.tables, self._entries[values + self.first]
        members = [np.zeros(len(values), int)]
        members += [
            np.array(self._spode_rows(s))[values[:, self.model.parents[s]]] for s in spodes
        ]
        votes = np.zeros((len(values), self.model.class_count))
        for member, rows in enumerate(members):
            costs = tables[rows[:, None], entries].sum(axis=1) + tables[rows, layout.PRIOR_ENTRY]
            votes[np.arange(len(values)), costs.argmin(axis=1)] += 1 if member else 1.5
        return votes.argmax(axis=1)
