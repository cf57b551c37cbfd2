from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ROOT
from tests.support.models import mixed_dataset, paper_model
from wayside.errors import WaysideError
from wayside.learn.curve import MOST_BYTES, TAG, Curve, read_curve
from wayside.learn.fit import fit
from wayside.modelfile import Classifier, with_sections

SAMPLE = (ROOT / "tests/samples/curve-v1.bin").read_bytes()


@cache
def bare_model():
    return paper_model(mixed_dataset())[1]


def read(section):
    return read_curve(Classifier(with_sections(bare_model().blob, {TAG: section}, False)).model)


def test_version_1_is_still_read_and_written():
    curve = read(SAMPLE)
    assert curve == Curve((0, 0.25, 4), (0.7, 0.75, 0.8125), pool=16, rows=1200)
    assert curve.pack() == SAMPLE
    assert [curve.accuracy_at(steps) for steps in (0.125, 100)] == pytest.approx([0.725, 0.8125])


def test_a_model_may_have_no_curve():
    assert read_curve(bare_model().model) is None


def test_the_longest_curve_fits_its_room():
    curve = fit(mixed_dataset(numeric=40), "paper", rehearse=True).curve
    assert (curve.steps[0], curve.steps[-1], curve.rows) == (0, 43, 300)
    assert len(curve.pack()) == MOST_BYTES
    assert read(curve.pack()).accuracy == pytest.approx(curve.accuracy, abs=1e-4)


def test_a_newer_curve_is_refused_by_name():
    with pytest.raises(WaysideError, match=r"version 2.*Upgrade"):
        read(b"\2" + SAMPLE[1:])


@given(st.integers(0, len(SAMPLE)), st.binary(max_size=9))
def test_a_damaged_curve_is_refused_or_usable(kept, noise):
    try:
        curve = read(SAMPLE[:kept] + noise)
    except WaysideError:
        return
    assert 0 <= curve.accuracy_at(1) <= 1
