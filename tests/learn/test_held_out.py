"""What `train` learns from held-out rows, and what it says of them."""

from dataclasses import replace

import numpy as np
import pytest

from wayside.audio import Recordings
from wayside.dataset import Attribute, Dataset
from wayside.errors import WaysideError
from wayside.learn import tuned
from wayside.learn.attributes import ranked_columns
from wayside.learn.cap import Cap
from wayside.learn.curve import read_curve
from wayside.learn.fit import fit
from wayside.learn.folds import inner_folds
from wayside.learn.reference import probabilities
from wayside.modelfile import load
from wayside.modelfile.confusion import read_confusion
from wayside.training import TrainOptions, fit_tables, train


def table(x, y, groups=None):
    attributes = tuple(Attribute(f"a{i}") for i in range(x.shape[1]))
    return Dataset("t", attributes, x, ("car", "van", "bus")[: int(y.max()) + 1], 1 * y, groups)


def saved(dataset, path):
    columns = np.column_stack([dataset.x, dataset.groups, np.array(dataset.classes)[dataset.y]])
    header = ",".join([*(a.name for a in dataset.attributes), "day", "label"])
    np.savetxt(path, columns, "%s", ",", header=header, comments="")
    return path


def test_spodes_that_see_an_interaction_are_kept_and_no_rows_are_fitted_twice(monkeypatch):
    x = np.random.default_rng(0).normal(size=(400, 3))
    fits, fit_tuned = [], tuned.fit_tuned
    monkeypatch.setattr(tuned, "fit_tuned", lambda d, **k: fits.append(d) or fit_tuned(d, **k))
    trained = train(table(x, x[:, 0] * x[:, 1] > 0))
    alone, *_, whole = trained.ensemble.held_out.accuracy
    assert alone < 0.6 < 0.85 < whole
    assert trained.classifier.model.parents[0] in (0, 1)
    said = f"400 held-out rows, not grouped: {alone:.1%} with naive Bayes alone"
    assert said in " ".join(trained.notes)
    assert len(fits) == 4


def test_spodes_that_fail_on_other_groups_go_unless_asked_for(tmp_path, wayside):
    """Two attributes interact one way on one day, and the other way on the next."""
    random = np.random.default_rng(0)
    x, day = random.normal(size=(400, 3)).round(3), np.arange(400) % 2
    y = (x[:, 0] * x[:, 1] > 0) ^ day
    x[:, 2] = (x[:, 2] + 2 * y).round(3)
    path, model = saved(table(x, y, day), tmp_path / "t.csv"), tmp_path / "m.wsm"
    said = wayside("train", path, "--group", "day", "-o", model).err
    assert "400 held-out rows, in whole groups" in said
    assert "keeps no SPODE" in said
    classifier = load(model)
    assert not classifier.model.parents
    # Every stored figure is of the model that was kept.
    (accuracy,) = read_curve(classifier.model).accuracy
    total = read_confusion(classifier).total
    assert (total.trace() + total.trace(2)) / 400 == pytest.approx(accuracy, abs=0.006)
    assert accuracy > 0.75

    said = wayside("train", path, "--group", "day", "-o", model, "--spodes", 2).err
    assert "with 2 SPODEs" in said
    assert "keeps" not in said
    assert len(load(model).model.parents) == 2
    assert read_curve(load(model).model).accuracy[-1] < accuracy
    with pytest.raises(WaysideError, match="0 or more"):
        fit(table(x, y), spodes=-1)


def test_a_class_from_one_day_splits_no_other_class_and_is_named(tmp_path, wayside):
    """The attributes tell only the day, so nothing can be known of a day not seen."""
    random = np.random.default_rng(0)
    day = np.arange(520) // 20
    x = (random.normal(size=(26, 4))[day] + random.normal(size=(520, 4)) / 100).round(3)
    dataset = table(x, np.where(day == 25, 2, day % 2), day)
    for known, unseen in inner_folds(dataset, 3, 0):
        assert set(day[known]) & set(day[unseen]) == {25}
    model = tmp_path / "m.wsm"
    trained = wayside("train", saved(dataset, tmp_path / "t.csv"), "--group", "day", "-o", model)
    assert max(read_curve(load(model).model).accuracy) < 0.75
    assert "may be too high" in trained.err
    for said in (trained.err, wayside("inspect", model).out):
        assert "520 held-out rows, in whole groups except for 'bus'" in " ".join(said.split())


def test_copies_of_clips_are_learned_from_and_never_counted(monkeypatch):
    x = np.random.default_rng(0).normal(size=(30, 2))
    rows = table(x, x[:, 0] > 0)
    sound = {"options": None, "windows": (None,) * 30, "blocks": np.ones(30)}
    clips = Recordings(**vars(rows), copies=x[:, None].repeat(2, 1), **sound)
    monkeypatch.setattr("wayside.audio.with_front_end", lambda blob, _: blob)
    ensemble = fit_tables(clips, TrainOptions("paper"), rehearse=True).ensemble
    assert ensemble.bin_rows.sum() == 2 * 90
    assert ensemble.curve.rows == ensemble.held_out.rows == 30


def test_a_rare_class_that_is_mostly_missed_is_named_until_balance_finds_it():
    y = np.arange(600) % 14 == 0
    dataset = table(np.random.default_rng(0).normal(size=(600, 1)) + y[:, None], y)
    plain, balanced = (" ".join(train(dataset, TrainOptions(balance=b)).notes) for b in (0, 1))
    assert "recall is poor for 'van'" in plain
    assert "of 43). --balance" in plain
    assert "poor" not in balanced
    assert "Balanced accuracy" in balanced


def test_fitted_entries_learn_what_counts_cannot(monkeypatch):
    """Three in a row on a board of nine, which no table of pairs counts its way to."""
    x = np.random.default_rng(0).integers(0, 2, (1600, 9))
    board = x.reshape(-1, 3, 3)
    dataset = table(x * 1.0, board.all(axis=1).any(axis=1) | board.all(axis=2).any(axis=1))

    def error():
        ensemble = fit(dataset.take(np.arange(800)), rehearse=False)
        return np.mean(probabilities(ensemble, dataset.x).argmax(axis=1)[800:] != dataset.y[800:])

    fitted = error()
    monkeypatch.setattr(tuned, "fitted_entries", lambda tables, *_: tables)
    assert fitted < 0.7 * error()


def test_narrow_superparents_leave_the_other_attributes_finer_bins_within_the_cap():
    x = np.random.default_rng(0).normal(size=(200, 10))
    dataset = table(x, x[:, 0] > 0)
    wanted, cap = ranked_columns(dataset, 12), Cap("t", dataset.classes, 4200, 16)
    coarse = cap.with_room_for_spodes(wanted)
    columns, parents = cap.with_narrow_parents(wanted, coarse, range(10))
    assert [column.bins for column in columns] == [3] * len(parents) + [8] * (10 - len(parents))
    assert len(parents) > len(cap.affordable(coarse, range(10)))
    assert cap.holds(columns, parents)
    assert replace(cap, max_bytes=None).with_narrow_parents(wanted, wanted, range(10)) is None
