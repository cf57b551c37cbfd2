"""A whole deployment: the firmware's own Node on a simulated board, road and battery."""

from wayside_sim.mission.outcome import Outcome
from wayside_sim.mission.running import run
from wayside_sim.mission.scenario import Draw, Examples, Rail, Scenario

__all__ = ["Draw", "Examples", "Outcome", "Rail", "Scenario", "run"]
