"""The simulator's clock against the emulated Pico's."""

import pytest

from benchmarks.awake_time import compare, deployments
from tests.support.runtimes import require


@pytest.mark.pico
def test_predicted_time_awake_is_within_a_tenth_of_the_emulated_picos(tmp_path):
    require("pico")
    vehicles, predicted_s, counted_s = compare(deployments(tmp_path)["the cheapest of them"], 2)
    assert counted_s > 0.31 * vehicles > 0
    assert predicted_s == pytest.approx(counted_s, rel=0.1)
