"""What `tuned` adds, each on data where the right answer is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tests.support.models import mixed_dataset
from wayside.dataset import Attribute, Dataset
from wayside.evaluation import evaluate
from wayside.learn import weights
from wayside.learn.fit import fit
from wayside.learn.ordering import by_worth
from wayside.learn.reference import probabilities
from wayside.tables import load_dataset
from wayside.training import TrainOptions


def halves(x, y):
    attributes = tuple(Attribute(f"a{i}") for i in range(x.shape[1]))
    dataset = Dataset("t", attributes, x, ("no", "yes"), y.astype(int))
    return dataset.take(np.arange(len(y)) % 2 == 0), dataset.take(np.arange(len(y)) % 2 == 1)


def shifted(shifts, rows=6000, share=0.5):
    """Independent unit Gaussians, whose means lie `shifts` apart for the two classes."""
    random = np.random.default_rng(0)
    y = random.random(rows) < share
    return random.normal(size=(rows, len(shifts))) + np.outer(y - 0.5, shifts), y


def chance_of_yes(ensemble, dataset):
    return probabilities(ensemble, dataset.columns_for(ensemble.attributes))[:, 1]


def accuracy(ensemble, dataset):
    return np.mean((chance_of_yes(ensemble, dataset) > 0.5) == dataset.y)


def test_copies_of_one_attribute_do_not_outvote_another():
    x, y = shifted([1, 1.5])
    training, testing = halves(x[:, [0] * 8 + [1]], y)
    tuned = fit(training)
    best = stats.norm.cdf(np.hypot(1, 1.5) / 2)
    assert accuracy(tuned, testing) > best - 0.02
    assert accuracy(replace(fit(training, "paper"), spodes=()), testing) < best - 0.05
    true_chance = stats.logistic.cdf(testing.x[:, -2:] @ [1, 1.5])
    assert np.abs(chance_of_yes(tuned, testing) - true_chance).mean() < 0.04


def test_unread_attributes_leave_what_the_others_say():
    training, testing = halves(*shifted([1, 1.5, 1], share=0.3))
    tuned = fit(training)
    testing.x[:, 1:] = np.nan
    true_chance = stats.logistic.cdf(testing.x[:, 0] + np.log(0.3 / 0.7))
    assert np.abs(chance_of_yes(tuned, testing) - true_chance).mean() < 0.05
    testing.x[:] = np.nan
    assert chance_of_yes(tuned, testing) == pytest.approx(0.3, abs=0.06)


def test_the_first_spode_is_one_that_sees_an_interaction():
    x = np.random.default_rng(0).normal(size=(4000, 6))
    training, testing = halves(x, x[:, 2] * x[:, 4] > 0)
    tuned = fit(training)
    assert tuned.spodes[0].parent in (2, 4)
    assert accuracy(replace(tuned, spodes=tuned.spodes[:1]), testing) > 0.9
    assert tuned.curve.accuracy_at(0) == pytest.approx(0.5, abs=0.05)
    assert tuned.curve.accuracy_at(99) == pytest.approx(accuracy(tuned, testing), abs=0.03)


def test_the_papers_spodes_can_be_ordered_by_worth_too():
    dataset = mixed_dataset(rows=900, numeric=0, nominal=6, missing=0)
    dataset.x[:] = np.random.default_rng(0).integers(1, 4, dataset.x.shape)
    dataset.y[:] = (dataset.x[:, 3] + dataset.x[:, 5]) % 3
    paper = fit(dataset, "paper")
    ordered = by_worth(paper, dataset)
    assert {spode.parent for spode in ordered.spodes[:2]} == {3, 5}
    assert probabilities(ordered, dataset.x) == pytest.approx(probabilities(paper, dataset.x))


def test_noise_is_not_mistaken_for_knowledge():
    training, testing = halves(*shifted([0] * 40, rows=400))
    tuned = fit(training)
    assert accuracy(tuned, training) > 0.7  # which the curve must not believe
    assert max(tuned.curve.accuracy) < 0.62

    def boldness(ensemble):
        return np.abs(chance_of_yes(ensemble, testing) - 0.5).mean()

    assert boldness(tuned) < 0.6 * boldness(replace(tuned, sharpness=None))


def test_the_curve_holds_out_whole_groups():
    random = np.random.default_rng(0)
    groups = np.arange(1600) // 20
    x = random.normal(size=(80, 12))[groups] + random.normal(size=(1600, 12)) / 100
    training, _ = halves(x, groups % 2)
    assert fit(training).curve.accuracy[-1] > 0.9
    assert fit(replace(training, groups=groups[::2])).curve.accuracy[-1] < 0.7


def test_balance_finds_the_rare_class():
    training, testing = halves(*shifted([1.5], share=0.05))
    plain, balanced = (
        chance_of_yes(fit(training, balance=b), testing) > 0.5 for b in (False, True)
    )
    rare = testing.y == 1
    assert plain[rare].mean() < 0.3
    recalls = balanced[rare].mean(), 1 - balanced[~rare].mean()
    assert recalls == pytest.approx([stats.norm.cdf(0.75)] * 2, abs=0.08)


@pytest.mark.parametrize(("dear", "cheap"), [("a0", "a1"), ("a1", "a0")])
def test_of_two_attributes_that_say_the_same_the_dear_one_goes(dear, cheap):
    x, y = shifted([1.5, 1.5, 0])
    training, _ = halves(x[:, [0, 0, 1, 2]], y)
    tuned = fit(training, costs={dear: 100, cheap: 1, "a2": 100, "a3": 100})
    assert [attribute.name for attribute in tuned.attributes] == [cheap, "a2"]
    assert tuned.given_up == (f"Left out '{dear}', 'a3', not worth the cost of reading.",)


def test_slopes_agree_with_finite_differences(monkeypatch):
    checked = []
    minimize = weights.minimize

    def checking(objective, start, **options):
        point, direction = np.random.default_rng(0).normal(size=(2, len(start)))
        rise = objective(point + direction / 50)[0] - objective(point - direction / 50)[0]
        checked.append((rise * 25, objective(point)[1] @ direction))
        return minimize(objective, start, **options)

    monkeypatch.setattr(weights, "minimize", checking)
    fit(mixed_dataset(), rehearse=False)
    measured, claimed = zip(*checked, strict=True)
    assert len(checked) == 5
    assert measured == pytest.approx(claimed, rel=0.01, abs=0.02)


def test_skipping_the_rehearsal_changes_no_table():
    quick, whole = (fit(mixed_dataset(), rehearse=r, spodes=3) for r in (False, None))
    assert quick.curve is None
    assert np.array_equal(quick.spodes[-1].table_log2, whole.spodes[-1].table_log2)


def test_four_kilobytes_beat_the_whole_paper_ensemble_on_the_street(data):
    unused = ["freesound_id", "licence", "second"]
    street = load_dataset(data / "vehicles/street_frames.csv", None, unused, "recordist")
    small = evaluate(street, TrainOptions("tuned", 4096), 3)
    assert small.model_bytes <= 4096
    assert small.accuracy > evaluate(street, TrainOptions("paper", None), 3).accuracy + 0.015
