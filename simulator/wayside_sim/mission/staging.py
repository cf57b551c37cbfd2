"""The board and the score that suit a node: how it senses decides what passes it."""

from collections.abc import Iterator, Sequence
from itertools import takewhile, tee

from wayside_node.model import Model
from wayside_node.settings import Settings
from wayside_sim.mission.board import NEVER_US, SimBoard
from wayside_sim.mission.matching import MatchedScore
from wayside_sim.mission.replaying import ReplayingBoard
from wayside_sim.mission.roadside import RoadsideBoard
from wayside_sim.mission.scenario import Examples, Scenario
from wayside_sim.mission.score import Score
from wayside_sim.mission.supply import Supply
from wayside_sim.world.lanes import repeating, two_way
from wayside_sim.world.traffic import NO_VEHICLE, Passage, chooser, passages

_DAY_US = 86_400_000_000


def road_of(scenario: Scenario) -> Iterator[Passage]:
    """Everything that passes during the mission. It does not depend on what the node does."""
    examples, end_us = scenario.examples, round(scenario.days * _DAY_US)
    if examples.voices:
        road = two_way(scenario.road, examples.labels, scenario.mix, scenario.seed)
        if scenario.remember and not scenario.road.replay:
            road = repeating(road, scenario.seed)
    else:
        road = passages(scenario.road, examples.labels, scenario.mix, scenario.seed)
    return takewhile(lambda passage: passage.start_us < end_us, road)


def takes_samples(examples: Examples, settings: Settings) -> bool:
    """A table node on a timer watches a state, such as a room's, and no traffic."""
    return settings.wake == "timer" and bool(examples.readings)


def staged(
    scenario: Scenario, settings: Settings, model: Model, supply: Supply
) -> tuple[SimBoard, Score]:
    if takes_samples(scenario.examples, settings):
        board = SimBoard(scenario, supply, iter(()), lambda _: None)
        return board, _Samples(scenario, model.classes, board)
    if scenario.examples.voices:
        return _beside_a_road(scenario, settings, model, supply)
    score = Score(model.classes, scenario.examples.labels)
    return SimBoard(scenario, supply, road_of(scenario), score.passed), score


def _beside_a_road(
    scenario: Scenario, settings: Settings, model: Model, supply: Supply
) -> tuple[SimBoard, Score]:
    def arrived(passage: Passage) -> None:
        score.passed(passage)

    passages, sounds = tee(road_of(scenario))
    kind = ReplayingBoard if scenario.remember else RoadsideBoard
    board = kind(scenario, supply, passages, arrived, settings, model, sounds)
    labels = scenario.examples.labels
    score = MatchedScore(model.classes, labels, board.scene.mover, board.take_stamp_us)
    return board, score


class _Samples(Score):
    """Each reading is of a fresh example, and is scored as a vehicle would be."""

    def __init__(self, scenario: Scenario, classes: Sequence[str], board: SimBoard) -> None:
        super().__init__(classes, scenario.examples.labels)
        self._board = board
        self._choose = chooser(scenario.examples.labels, scenario.mix, scenario.seed)
        self._draw()

    def _draw(self) -> None:
        self._board.latest = Passage(self._board.now_us, NEVER_US, self._choose(NO_VEHICLE))

    def detected(self, number: int, passage: Passage) -> None:
        self.passed(passage)
        super().detected(number, passage)
        self._draw()
