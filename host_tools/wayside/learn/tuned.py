"""The default method: finer bins, smoothed counts, and weights fitted to the labels.

1. Evidence. Tables are counted six times: once on all rows, and once without each of five
   folds. A row's evidence comes from the tables that did not count it. With `--group`, folds keep
   groups whole. A class that has only one group is split, and `train` and `inspect` name it.
2. Weights. Each attribute's evidence gets a weight, fitted by L-BFGS to the conditional
   likelihood under a Gaussian prior. Attributes that repeat each other thus share one vote.
3. Corrections. Each bin gets a small free term for each class, smooth along a numeric
   attribute. This lets one attribute cancel another's noise.
4. SPODEs. Of the 40 most informative superparents, the next is always the one that most lowers
   the Brier score of the sum so far. Steps 2 and 3 are then repeated for the SPODEs together.
   Last, every entry of their tables is fitted to the labels, under a Gaussian prior.
5. Rehearsal. All of the above runs three times more, each without a third of the rows or
   groups. The rows left out give the held-out curve, and a power for each count of SPODEs that
   calibrates the probabilities. The model keeps the fewest SPODEs that win 98% of the best fall in
   Brier score, among counts as accurate as NB alone. `--spodes N` overrides that.

A third of the rows are fitted a second time with 20% to 90% of their attributes hidden, so that
the weights hold when a node stops reading early. With groups of n rows, each group counts as
sqrt(n) rows. On large tables, cuts and SPODEs are chosen on 50,000 rows, and weights are fitted
to a sample of a few million terms. The counts always use every row.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from wayside.dataset import Dataset, Floats, Ints
from wayside.learn.attributes import Column, binned, bins_of, ranked_columns, without_identifiers
from wayside.learn.binning import spread_rows
from wayside.learn.cap import Cap, given_up, named
from wayside.learn.cycles import within_cycles
from wayside.learn.ensemble import Ensemble, Spode
from wayside.learn.entries import fitted_entries
from wayside.learn.evidence import Evidence, Witness
from wayside.learn.folds import inner_folds
from wayside.learn.ordering import best_first, most_informative
from wayside.learn.sample import Sample, class_importance, row_importance
from wayside.learn.selection import least_missed_first
from wayside.learn.weights import Weights, corrected, fit_naive_bayes, fit_spodes, log_loss

_BINS = 12
_MOST_BINS = 32
_FEWEST_BINS = 8  # a tight cap drops attributes rather than go below this
_MOST_CANDIDATES = 40
_LEAST_TRIAL_WEIGHT = 0.25
_INNER_FOLDS = 5
_NARROWING_ROWS = 2000  # fewer rows gain nothing from the finer bins that narrow parents buy
_CHOOSING_ROWS = 50_000  # cuts, attributes and SPODEs are chosen on at most so many
_SAMPLE_CELLS = 4_000_000  # of evidence, which bounds the time that fitting weights takes
_FEWEST_SAMPLE_ROWS = 1000
_MOST_SAMPLE_CELLS = 100_000_000  # memory has the last word
_WHOLE_COST_IS_WORTH = 0.1  # share of the information that saving every read would be worth
_UNMISSED = 0.002  # share of the information that a tight cap gives up before any bin
_NATS_A_BIT = np.log(2)


def fit_tuned(
    dataset: Dataset, cap: Cap, costs: Mapping[str, float] | None, balance: bool, seed: int
) -> Ensemble:
    some = dataset
    if len(dataset) > _CHOOSING_ROWS:
        some = dataset.take(spread_rows(len(dataset), _CHOOSING_ROWS))
    every = [c.limited(_MOST_BINS) if c.numeric else c for c in ranked_columns(some, _BINS)]
    varied = [column for column in every if column.bins > 1] or every[:1]
    wanted = without_identifiers(dataset, varied) or varied
    notes = _left_out(every, varied, "whose value never changes")
    notes += _left_out(varied, wanted, "whose values mostly name a single row")
    if costs:
        useful, wanted = wanted, _worth_their_cost(_Fitter(some, wanted, balance, seed), costs)
        notes += _left_out(useful, wanted, "not worth the cost of reading")
    if cap.max_cycles is not None:
        fit = partial(_Fitter, some, balance=balance, seed=seed)
        useful = wanted
        wanted = within_cycles(useful, cap.max_cycles, len(cap.classes), cap.entry_bits, fit)
        notes += given_up(useful, wanted, 0, 0)
    columns = cap.with_room_for_spodes(wanted)
    if columns is None:
        columns = _within_tight_cap(_Fitter(some, wanted, balance, seed), cap)

    fitter = _Fitter(some, columns, balance, seed)
    ranked = fitter.ranked_parents(cap)
    parents = cap.affordable(columns, ranked)
    narrow = len(dataset) >= _NARROWING_ROWS and cap.with_narrow_parents(wanted, columns, ranked)
    if narrow:
        columns, parents = narrow
    if narrow or some is not dataset:
        fitter = _Fitter(dataset, columns, balance, seed)
    notes += given_up(wanted, columns, min(cap.most_spodes, len(wanted)), len(parents))
    return replace(fitter.ensemble(parents), given_up=notes)


def _left_out(before: Sequence[Column], after: Sequence[Column], why: str) -> tuple[str, ...]:
    dropped = [column for column in before if column not in after]
    return (f"Left out {named(dropped)}, {why}.",) if dropped else ()


def _worth_their_cost(fitter: "_Fitter", costs: Mapping[str, float]) -> list[Column]:
    columns = fitter.columns
    prices = np.array([costs.get(column.attribute.name, 0) for column in columns], np.float64)
    if not prices.any():
        return list(columns)
    dropped = set()
    for attribute, loss in fitter.least_missed_first(prices)[:-1]:
        if loss >= _WHOLE_COST_IS_WORTH * prices[attribute] / prices.sum():
            break
        dropped.add(attribute)
    return [column for i, column in enumerate(columns) if i not in dropped]


def _within_tight_cap(fitter: "_Fitter", cap: Cap) -> list[Column]:
    """Drops what would not be missed. If SPODEs still do not fit, all the room goes to NB."""
    ranking = fitter.least_missed_first(bins_of(fitter.columns).astype(np.float64))
    unmissed = int(np.count_nonzero(np.cumsum([loss for _, loss in ranking[:-1]]) < _UNMISSED))
    best = [attribute for attribute, _ in ranking[unmissed:]][::-1]
    kept = sorted(best)
    columns = [fitter.columns[i] for i in kept]
    return cap.with_room_for_spodes(columns) or cap.for_naive_bayes(
        columns, [kept.index(i) for i in best], _FEWEST_BINS
    )


class _Fitter:
    """NB for one choice of columns, and the SPODEs that can join it."""

    def __init__(
        self, dataset: Dataset, columns: Sequence[Column], balance: bool, seed: int
    ) -> None:
        self.columns = columns
        self._classes = dataset.classes
        self._rows = binned(dataset, columns)
        self._random = np.random.default_rng(seed)
        self._shuffled = self._random.permutation(len(dataset))
        self._importance = row_importance(dataset, balance)
        fold_of: Ints = np.zeros(len(dataset), np.intp)
        for fold, (_, test) in enumerate(inner_folds(dataset, _INNER_FOLDS, seed)):
            fold_of[test] = fold
        self._witness = Witness(self._rows, columns, fold_of)

        rows = np.bincount(dataset.y, class_importance(dataset, balance), len(self._classes)) + 1
        self._sample = self._sampled(1)
        self._evidence = self._witness.naive_bayes(self._sample)
        self._plain_nb = fit_naive_bayes(self._evidence, self._sample, rows / rows.sum())
        (self._nb,) = corrected([self._plain_nb], [self._evidence], self._sample)

    def least_missed_first(self, prices: Floats) -> list[tuple[int, float]]:
        return list(least_missed_first(self._evidence, self._nb, self._sample, prices))

    def held_out_loss(self) -> float:
        """NB's, before the corrections, which have seen every row."""
        return log_loss(self._plain_nb.scores(self._evidence, self._sample)[None], self._sample)[0]

    def ranked_parents(self, cap: Cap) -> list[int]:
        candidates = cap.candidates(self.columns, most_informative(self._rows))[:_MOST_CANDIDATES]
        if not candidates:
            return []
        sample = self._sampled(len(candidates))
        # An attribute that says nothing to NB may still say much beside a superparent.
        trial_weights = np.maximum(self._plain_nb.by_attribute, _LEAST_TRIAL_WEIGHT)
        trial = replace(self._plain_nb, by_attribute=trial_weights)
        scores = [self._plain_nb.scores(self._witness.naive_bayes(sample), sample)]
        scores += [trial.scores(self._witness.spode(i, sample), sample) for i in candidates]
        order = best_first(np.stack(scores), sample.truth, sample.importance)
        return [candidates[place] for place in islice(order, cap.most_spodes)]

    def ensemble(self, parents: Sequence[int]) -> Ensemble:
        spodes: tuple[Spode, ...] = ()
        nb_terms = self._nb.terms(self._evidence, self._sample)[0]
        if parents:
            sample = self._sampled(len(parents))
            evidence = [self._witness.spode(parent, sample) for parent in parents]
            nb_evidence = self._witness.naive_bayes(sample)
            weights = fit_spodes(evidence, nb_evidence, self._plain_nb, sample)
            weights = corrected(weights, evidence, sample, [self._nb.scores(nb_evidence, sample)])
            tables = list(map(self._table, parents, evidence, weights))
            nb_scores = (sample.one_hot @ nb_terms + self._nb.offset).T
            tables = fitted_entries(tables, parents, self.columns, nb_scores, sample, self._random)
            spodes = tuple(map(self._spode, parents, tables))
        return Ensemble(
            method="tuned",
            attributes=tuple(column.kept for column in self.columns),
            classes=self._classes,
            cuts=tuple(column.cuts for column in self.columns),
            bin_rows=self._rows.counts().sum(axis=1),
            prior_log2=self._nb.offset / _NATS_A_BIT,
            nb_log2=nb_terms / _NATS_A_BIT,
            spodes=spodes,
        )

    def _table(self, parent: int, evidence: Evidence, weights: Weights) -> Floats:
        """A SPODE's terms, with its prior in the superparent's own bins."""
        table = weights.terms(evidence, self._sample)
        table[:, self._rows.own_bins(parent)] += weights.offset
        return table

    def _spode(self, parent: int, table: Floats) -> Spode:
        own = self._rows.own_bins(parent)
        prior = table[:, own].diagonal().T.copy()
        table[:, own] = 0
        return Spode(parent, prior / _NATS_A_BIT, table / _NATS_A_BIT)

    def _sampled(self, estimators: int) -> Sample:
        cells_a_row = estimators * len(self.columns) * len(self._classes)
        cells = np.clip(_FEWEST_SAMPLE_ROWS * cells_a_row, _SAMPLE_CELLS, _MOST_SAMPLE_CELLS)
        chosen = self._shuffled[: cells // cells_a_row]
        return Sample(self._rows, self.columns, chosen, self._importance, self._random)
