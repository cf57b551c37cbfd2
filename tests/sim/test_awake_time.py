"""The simulator's clock against the emulated Pico's."""

import pytest

from tests.support.awake_time import compare, deployments
from tests.support.runtimes import require


@pytest.mark.pico
@pytest.mark.parametrize(
    ("node", "convoys", "least_s"),
    [("the cheapest of them", 2, 0.31), ("bare ADC reads, with no costs stated", 6, 0.01)],
)
def test_predicted_time_awake_is_within_a_tenth_of_the_emulated_picos(
    tmp_path, node, convoys, least_s
):
    require("pico")
    vehicles, predicted_s, counted_s = compare(deployments(tmp_path)[node], convoys)
    assert counted_s > least_s * vehicles > 0
    assert predicted_s == pytest.approx(counted_s, rel=0.1)
