from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.models import extreme_model, mixed_dataset, paper_model
from wayside.dataset import Attribute, Dataset
from wayside.learn import reference
from wayside.learn.binning import bin_codes
from wayside.modelfile import Classifier, quantize
from wayside.twin import Twin
from wayside_node.engine.workspace import CERTAIN


def one_column(values):
    y = (np.argsort(np.argsort(values)) * 4 // len(values)) % 2
    return Dataset("column", (Attribute("a"),), np.array(values)[:, None], ("x", "y"), y)


@settings(max_examples=60)
@given(st.integers(-30, 30), st.integers(-(10**6), 10**6), st.integers(0, 999))
def test_readings_of_any_magnitude_fall_in_the_bins_of_their_decimals(power, offset, seed):
    digits = np.random.default_rng(seed).choice(500, 200, replace=False) + offset
    dataset = one_column([float(f"{number}e{power}") for number in digits])
    ensemble, classifier = paper_model(dataset)
    assert ensemble.bins[0] == 4
    x = np.vstack([dataset.x, [[-1e300], [1e300]]])
    readings = classifier.readings(x)
    expected = bin_codes(x, ensemble.cuts, ensemble.bins)[0].tolist()
    assert Twin(classifier.model).bins(readings)[:, 0].tolist() == expected
    assert [classifier.model.bin_of(0, reading) for reading in readings[:, 0]] == expected


def test_whole_numbers_are_their_own_readings():
    _, classifier = paper_model(one_column(np.arange(-100.0, 100)))
    assert classifier.readings(np.array([[-7.0], [4095]])).tolist() == [[-7], [4095]]


@pytest.mark.parametrize(("entry_bits", "error"), [(16, 0.003), (8, 0.04)])
def test_terms_need_not_be_normalised_or_negative(entry_bits, error):
    dataset = mixed_dataset()
    ensemble, _ = paper_model(dataset)
    spodes = tuple(replace(s, prior_log2=s.prior_log2 + s.parent / 2) for s in ensemble.spodes)
    sharpness = np.linspace(1, 0.5, len(spodes) + 1)
    ensemble = replace(
        ensemble, nb_log2=ensemble.nb_log2 / 2 + 1, spodes=spodes, sharpness=sharpness
    )
    classifier = Classifier(quantize(ensemble, dataset, entry_bits))
    twin = Twin(classifier.model)
    found = twin.probabilities(*twin.answer(classifier.readings_of(dataset))) / CERTAIN
    expected = reference.probabilities(ensemble, dataset.columns_for(ensemble.attributes))
    assert np.abs(found - expected).max() < error


def test_lanes_are_unpacked_as_late_as_is_safe():
    assert paper_model(mixed_dataset())[1].model.lane_terms == 8
    assert extreme_model(40, 3, 2)[1].model.lane_terms == 4
