"""The ensemble of Hui, Yang and Webb (2009): MDL cuts, Laplace counts, SPODEs in column order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wayside.dataset import Dataset
from wayside.learn.attributes import Column, binned, ranked_columns, without_identifiers
from wayside.learn.binning import Binned, spread_rows
from wayside.learn.cap import Cap, given_up
from wayside.learn.ensemble import Ensemble, Spode
from wayside.learn.ordering import by_worth, most_informative

_SAMPLE_ROWS = 20_000  # enough to choose SPODEs by


def fit_paper(dataset: Dataset, cap: Cap) -> Ensemble:
    wanted = ranked_columns(dataset)
    if cap.holds(wanted, range(len(wanted))):
        return laplace_ensemble(dataset, wanted, range(len(wanted)))
    columns = without_identifiers(dataset, wanted) or wanted
    sample = dataset.take(spread_rows(len(dataset), _SAMPLE_ROWS))
    columns = cap.with_room_for_spodes(columns) or cap.for_naive_bayes(
        columns, most_informative(binned(sample, columns)), fewest_bins=4
    )
    candidates = cap.candidates(columns, most_informative(binned(sample, columns)))
    ranked = by_worth(laplace_ensemble(sample, columns, candidates), sample)
    parents = sorted(cap.affordable(columns, (spode.parent for spode in ranked.spodes)))
    losses = given_up(wanted, columns, len(wanted), len(parents))
    return replace(laplace_ensemble(dataset, columns, parents), given_up=losses)


def laplace_ensemble(
    dataset: Dataset, columns: Sequence[Column], parents: Sequence[int]
) -> Ensemble:
    rows = binned(dataset, columns)
    counts = rows.counts()
    totals = rows.known_counts(counts) + rows.bins[:, None]
    return Ensemble(
        method="paper",
        attributes=tuple(column.kept for column in columns),
        classes=dataset.classes,
        cuts=tuple(column.cuts for column in columns),
        bin_rows=counts.sum(axis=1),
        prior_log2=np.log2((rows.class_counts() + 1) / (len(dataset) + rows.class_count)),
        nb_log2=np.log2((counts + 1) / totals.repeat(rows.bins, axis=0)),
        spodes=tuple(_laplace_spode(rows, parent) for parent in parents),
    )


def _laplace_spode(rows: Binned, parent: int) -> Spode:
    counts, own = rows.counts_under(parent), rows.own_bins(parent)
    known = rows.known_counts(counts)
    table = np.log2(counts + 1)
    table -= np.log2(known + rows.bins[:, None]).repeat(rows.bins, axis=1)
    table[:, own] = 0
    with_class = known[:, parent] + 1
    return Spode(parent, np.log2(with_class / with_class.sum()), table)
