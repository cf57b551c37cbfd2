"""Schedulers and members of the user's own."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestClassifier

from tests.support.models import mixed_dataset
from wayside.errors import WaysideError
from wayside.learn.anytime import Histories
from wayside.learn.fit import fit
from wayside.learn.folds import folds
from wayside.learn.reference import estimator_probabilities, probabilities
from wayside.learn.schedulers import refine_pool, schedule
from wayside.study import Members, StudyOptions, compare, summary, trees

DATASET = mixed_dataset(rows=90)
OPTIONS = StudyOptions(steps=(10,), folds=3)


def top_two(histories):
    ranked = np.sort(histories.probabilities, axis=2)
    return ranked[:, :, -1] - ranked[:, :, -2]


def test_a_function_schedules_as_the_rule_that_it_restates():
    ensemble = fit(DATASET, "paper")
    ours, mmif = (refine_pool(ensemble, DATASET.x, rule, 40) for rule in (top_two, "mmif"))
    assert ours.order.tolist() == mmif.order.tolist()
    study = compare([DATASET], replace(OPTIONS, schedulers=("mmif", top_two, "random")))
    told = json.loads(json.dumps(study.as_json()))
    assert told["options"]["schedulers"] == ["mmif", "top_two", "random"]
    rmse = told["tables"][0]["rmse"]
    assert rmse["top_two"] == rmse["mmif"] != rmse["random"]


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"schedulers": [lambda h: h.margin[:, 0]]}, "for each row and state"),
        ({"schedulers": [lambda h: None]}, "for each row and state"),
        ({"schedulers": [lambda h: h.margin * np.nan]}, "gave NaN"),
        ({"schedulers": [lambda h: h.margin, lambda h: h.done]}, "Give each a name"),
        ({"schedulers": [top_two], "integers": True}, "only in floats"),
    ],
)
def test_a_wrong_function_is_explained(changes, said):
    with pytest.raises(WaysideError, match=said):
        compare([DATASET], replace(OPTIONS, **changes))


def test_random_draws_evenly_whatever_came_before():
    pools = np.random.default_rng(0).normal(size=(900, 3, 6, 3))
    pairs = [schedule(Histories.of(pool), "random")[:2] @ [3, 1] for pool in pools]
    assert stats.chisquare(np.bincount(pairs, minlength=9)).pvalue > 0.001


def test_each_estimators_probabilities_are_those_of_it_alone():
    ensemble = fit(DATASET, "paper")
    each = estimator_probabilities(ensemble, DATASET.x)
    assert each[:, 0] == pytest.approx(probabilities(replace(ensemble, spodes=()), DATASET.x))
    spode = ensemble.spodes[1]
    skipped = np.isnan(DATASET.x[:, spode.parent])
    assert skipped.any()
    assert np.isnan(each[skipped, 2]).all()
    alone = replace(ensemble, spodes=(spode,), prior_log2=ensemble.prior_log2 - 500)
    assert each[~skipped, 2] == pytest.approx(probabilities(alone, DATASET.x[~skipped]))


def test_a_forests_curve_runs_from_its_first_tree_to_its_own_answer():
    forest = RandomForestClassifier(9, min_samples_leaf=7, random_state=0)
    study = compare([DATASET], OPTIONS, members=trees(forest))
    wrong = np.zeros(2)
    for train, test in folds(DATASET, 3):
        forest.fit(DATASET.x[train], DATASET.y[train])
        for place, model in enumerate((forest.estimators_[0], forest)):
            wrong[place] += (model.predict(DATASET.x[test]) != DATASET.y[test]).sum()
    assert study.ends("error") == pytest.approx(wrong / len(DATASET))
    assert "a forest of 9 trees" in summary.setting(study.only(["rr"]))


def test_wrong_members_are_explained():
    labels = Members("my votes", 2, lambda training, tested: tested.y)
    with pytest.raises(WaysideError, match="my votes must give probabilities"):
        compare([DATASET], OPTIONS, members=labels)
    with pytest.raises(WaysideError, match="Leave those out"):
        compare([DATASET], replace(OPTIONS, integers=True), members=labels)
    with pytest.raises(WaysideError, match="build `Members`"):
        trees("forest")
