import numpy as np
import pytest
from scipy import stats

from wayside.study.statistics import Friedman, Record, mean_ranks


def test_the_papers_ranks_give_the_papers_statistics():
    found = Friedman.of(np.array([4.2083, 3.725, 2.9917, 4.675, 4.625, 4.4, 3.375]), 60)
    figures = found.f, found.critical_f, found.critical_difference
    assert figures == pytest.approx((5.87, 2.12, 1.16), abs=0.005)
    assert "1.16 apart differ significantly" in str(found)


def test_friedman_follows_from_scipys_chi_square():
    scores = np.random.default_rng(0).random((12, 5))
    chi2 = stats.friedmanchisquare(*scores.T).statistic
    found = Friedman.of(mean_ranks(scores), 12)
    assert found.f == pytest.approx(11 * chi2 / (12 * 4 - chi2))
    assert "no significant difference" in str(found)


def test_tables_that_all_agree_or_all_tie_divide_by_nothing():
    assert Friedman.of(np.array([1.0, 2, 3]), 4).p == 0
    assert Friedman.of(np.array([2.0, 2, 2]), 4).p == 1


def test_rounding_noise_is_a_tie():
    scores = np.array([[0.1 + 0.2, 0.3, 0.5], [0.2, 0.1, 0.3]])
    assert mean_ranks(scores).tolist() == [1.75, 1.25, 3]
    assert Record.of(scores[:, 0], scores[:, 1]) == Record(0, 1, 1)


@pytest.mark.parametrize("record", ["24/10/26*", "22/11/27*", "28/14/18*", "28/20/12", "0/0/60"])
def test_the_sign_test_marks_the_records_that_the_paper_does(record):
    assert str(Record(*map(int, record.rstrip("*").split("/")))) == record
