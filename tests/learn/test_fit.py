"""What holds for both methods, and the paper's counts."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from tests.support.models import mixed_dataset
from wayside.dataset import Attribute, Dataset
from wayside.errors import WaysideError
from wayside.evaluation import evaluate
from wayside.learn import tuned
from wayside.learn.fit import METHODS, fit
from wayside.learn.reference import log_joints, probabilities
from wayside.modelfile import quantize

both_methods = pytest.mark.parametrize("method", METHODS)


def answers(ensemble, dataset):
    return probabilities(ensemble, dataset.columns_for(ensemble.attributes))


def with_identifier(dataset):
    names = Attribute("name", tuple(f"row {i}" for i in range(len(dataset))))
    x = np.column_stack([np.arange(len(dataset)), dataset.x])
    return replace(dataset, attributes=(names, *dataset.attributes), x=x)


def test_paper_is_equation_3_over_laplace_counts():
    dataset = mixed_dataset(rows=40, numeric=0, nominal=3, missing=0.2)
    x, y, values, classes = dataset.x, dataset.y, 4, 3
    asked = np.array([[1, 2, 3], [np.nan, 2, 2], [0, 1, 3], [np.nan] * 3])  # 0 never occurs

    def chance(rows, attribute, value):
        column = x[rows, attribute]
        return ((column == value).sum() + 1) / ((~np.isnan(column)).sum() + values)

    expected = np.zeros((len(asked), classes))
    for row, sums in zip(asked, expected, strict=True):
        known = np.flatnonzero(~np.isnan(row))
        for c in range(classes):
            prior = ((y == c).sum() + 1) / (len(y) + classes)
            sums[c] = prior * np.prod([chance(y == c, a, row[a]) for a in known])
            for p in (p for p in known if (x[:, p] == row[p]).any()):
                rows = (y == c) & (x[:, p] == row[p])
                prior = (rows.sum() + 1) / ((~np.isnan(x[:, p])).sum() + classes * values)
                sums[c] += prior * np.prod([chance(rows, a, row[a]) for a in known if a != p])
    found = probabilities(fit(dataset, "paper"), asked)
    assert found == pytest.approx(expected / expected.sum(axis=1, keepdims=True), abs=1e-12)


@both_methods
def test_neighbouring_floats_and_huge_values_are_cut_apart(method):
    low = 1 + 2**-52
    x = np.tile([[low, 1.6e308], [np.nextafter(low, 2), 1.7e308]], (20, 1))
    dataset = Dataset("t", (Attribute("a"), Attribute("b")), x, ("p", "q"), np.arange(40) % 2)
    for column, cuts in zip(x.T, fit(dataset, method).cuts, strict=True):
        assert column[0] <= cuts.item() < column[1]


@both_methods
@pytest.mark.parametrize("entry_bits", [8, 16])
@pytest.mark.parametrize("max_bytes", [400, 700, 1500, 4000])
def test_a_capped_model_fits_and_says_what_it_gave_up(method, entry_bits, max_bytes):
    dataset = mixed_dataset(rows=900, numeric=9)
    ensemble = fit(dataset, method, max_bytes, entry_bits, rehearse=False)
    assert max_bytes / 3 < len(quantize(ensemble, dataset, entry_bits)) <= max_bytes
    told = " ".join(ensemble.given_up)
    assert f"room for {len(ensemble.spodes)} of 12 SPODEs" in told
    assert ("Left out" in told) == (len(ensemble.attributes) < 12)
    assert (answers(ensemble, dataset).argmax(axis=1) == dataset.y).mean() > 0.5


@both_methods
def test_a_cap_that_does_not_bite_changes_nothing(method):
    dataset = mixed_dataset()
    capped = fit(dataset, method, 1_000_000)
    assert capped.given_up == ()
    assert quantize(capped, dataset) == quantize(fit(dataset, method), dataset)


@both_methods
def test_a_tight_cap_keeps_the_attribute_that_matters(method):
    dataset = mixed_dataset(rows=600, numeric=12, nominal=0)
    dataset.x[:] = np.random.default_rng(0).normal(size=dataset.x.shape)
    dataset.x[:, 7] += 5 * dataset.y
    ensemble = fit(dataset, method, 480)
    assert Attribute("n7") in ensemble.attributes
    assert len(ensemble.attributes) < 12


@both_methods
def test_an_identifier_goes_before_anything_else(method):
    dataset = with_identifier(mixed_dataset(rows=3000))
    ensemble = fit(dataset, method, 139_264)
    assert ensemble.attributes == dataset.attributes[1:]
    assert "Left out 'name'" in ensemble.given_up[0]


def test_uncapped_paper_keeps_an_identifier_and_skips_its_spode_on_new_rows():
    dataset = with_identifier(mixed_dataset(missing=0))
    joints = log_joints(fit(dataset.take(np.arange(200)), "paper"), dataset.x)
    assert np.isfinite(joints[:200]).all()
    assert np.isinf(joints[200:, 1]).all()


def test_a_model_too_large_for_memory_is_refused_before_it_is_counted():
    with pytest.raises(WaysideError, match=r"--max-bytes.*'name' has 20,000 bins"):
        fit(with_identifier(mixed_dataset(rows=20_000)), "paper")


@both_methods
def test_rare_values_of_a_wide_attribute_give_way(method):
    random = np.random.default_rng(0)
    codes = np.where(random.random(6000) < 0.5, random.integers(0, 4, 6000), np.arange(6000) % 500)
    wide = Attribute("site", tuple(f"s{i}" for i in range(500)))
    dataset = Dataset("t", (wide,), codes[:, None].astype(float), ("a", "b"), codes % 2)
    ensemble = fit(dataset, method, 1500)
    assert ensemble.attributes[0].levels[:4] == ("s0", "s1", "s2", "s3")
    assert "The rarer values of 'site' count as missing." in ensemble.given_up
    assert (answers(ensemble, dataset).argmax(axis=1) == dataset.y)[codes < 4].all()


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({}, {"method": "tune"}, "Did you mean 'tuned'"),
        ({}, {"max_bytes": 100}, "Raise --max-bytes"),
        ({}, {"method": "paper", "balance": True}, "Use --method tuned"),
        ({}, {"seed": -1}, "not negative"),
        ({"y": np.zeros(300, int)}, {}, "at least two classes"),
        ({"attributes": (), "x": np.zeros((300, 0))}, {}, "no attribute"),
    ],
)
def test_what_cannot_be_learned_is_explained(change, arguments, message):
    with pytest.raises(WaysideError, match=message):
        fit(replace(mixed_dataset(), **change), **arguments)


@pytest.mark.filterwarnings("error")
@settings(max_examples=120)
@given(
    method=st.sampled_from(METHODS),
    rows=st.integers(2, 25),
    numeric=st.integers(0, 3),
    nominal=st.integers(0, 2),
    missing=st.sampled_from([0, 0.5, 0.95, 1]),
    groups=st.sampled_from([0, 1, 2, 5]),
    max_bytes=st.sampled_from([None, 450, 900]),
    priced=st.booleans(),
)
def test_any_small_table_gives_a_model(
    method, rows, numeric, nominal, missing, groups, max_bytes, priced
):
    dataset = mixed_dataset(rows, rows, numeric + (not nominal), nominal, 4, missing)
    if groups:
        dataset = replace(dataset, groups=np.arange(rows) % groups)
    costs = {"n0": 3.0, "k0": 1.0} if priced else None
    balance = priced and method == "tuned"
    ensemble = fit(dataset, method, max_bytes, costs=costs, balance=balance, rehearse=True)
    assert answers(ensemble, dataset).sum(axis=1) == pytest.approx(1)
    assert len(quantize(ensemble, dataset)) <= (max_bytes or np.inf)


def test_a_fit_and_folds_side_by_side_have_one_blas_thread_and_give_the_rest_back(monkeypatch):
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def watched(*arguments, **options):
        ensemble = fit_tuned(*arguments, **options)
        seen.append(blas_threads())
        return ensemble

    seen, fit_tuned = [], tuned.fit_tuned
    monkeypatch.setattr(tuned, "fit_tuned", watched)
    with threadpool_limits(2, "blas"):
        fit(mixed_dataset(), rehearse=False)
        evaluate(mixed_dataset(), fold_count=3)
        assert (seen, blas_threads()) == ([{1}] * len(seen), {2})
    assert len(seen) >= 4
