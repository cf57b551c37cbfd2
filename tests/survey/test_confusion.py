"""The held-out confusion that `train` stores in a model."""

import struct
from dataclasses import replace

import numpy as np
import pytest

from tests.support import ROOT
from tests.support.models import mixed_dataset
from wayside import training
from wayside.errors import WaysideError
from wayside.learn.folds import inner_folds
from wayside.modelfile import Classifier, load, with_sections
from wayside.modelfile.confusion import TAG, read_confusion
from wayside.training import TrainOptions, fit_tables, train
from wayside.twin import Twin

OPTIONS = TrainOptions("paper", None)
SAMPLE = ROOT / "tests/samples/confusion-1.wsm"
GROUPS = np.repeat(np.arange(5), [30, 60, 42, 12, 6])


def test_it_holds_each_groups_answers_from_a_model_without_it_and_costs_no_fit(monkeypatch):
    dataset, fits = replace(mixed_dataset(rows=150), groups=GROUPS), []
    monkeypatch.setattr(training, "fit_tables", lambda *a: fits.append(a) or fit_tables(*a))
    stored = read_confusion(train(dataset, OPTIONS).classifier)
    assert len(fits) == 4

    expected = np.zeros((5, 3, 6), int)
    for known, unseen in inner_folds(dataset, 3, 0):
        classifier = fit_tables(dataset.take(known), OPTIONS).classifier
        twin = Twin(classifier.model)
        costs, spodes = twin.answer(classifier.readings_of(dataset.take(unseen)))
        for row, cost, shares in zip(
            unseen, costs, twin.probabilities(costs, spodes), strict=True
        ):
            expected[GROUPS[row], dataset.y[row], cost.argmin() + 3 * (max(shares) < 8192)] += 1
    assert stored.groups.tolist() == expected[[1, 2, 0, 3, 4]].tolist()
    assert expected[:, :, 3:].any()


def test_rows_that_were_split_one_by_one_claim_no_groups():
    dataset = mixed_dataset(rows=90)
    stored = read_confusion(train(dataset, OPTIONS).classifier)
    assert (stored.group_count, stored.total.sum(axis=1).tolist()) == (0, [30, 30, 30])


def test_with_little_room_the_smallest_groups_are_pooled():
    classifier = load(SAMPLE)
    whole = read_confusion(classifier)
    assert whole.groups.sum(axis=(1, 2)).tolist() == [60, 42, 30, 12, 6]
    section = whole.pack(200)
    small = read_confusion(Classifier(with_sections(classifier.blob, {TAG: section}, False)))
    assert len(section) + 16 <= 200
    assert 0 < len(small.groups) < small.group_count == 5
    assert small.total.tolist() == whole.total.tolist()
    assert whole.pack(30) is None


@pytest.mark.parametrize(
    ("section", "said"),
    [
        (b"\2", "Upgrade Wayside"),
        (b"\1\x32\0\0\0", "damaged in section CONF"),
        (struct.pack("<BBHBBBH", 1, 50, 0, 0, 3, 0, 9), "damaged in section CONF"),
    ],
)
def test_a_newer_or_damaged_section_is_refused(section, said):
    with pytest.raises(WaysideError, match=said):
        read_confusion(Classifier(with_sections(load(SAMPLE).blob, {TAG: section}, False)))
