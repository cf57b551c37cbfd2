"""Coverage over simulated surveys. The tests run a few of the same."""

from tests.support.simulated_surveys import measure

__all__ = ["measure"]
