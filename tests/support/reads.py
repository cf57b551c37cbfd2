"""Small models with read plans."""

from functools import cache

from tests.support import ROOT
from tests.support.models import mixed_dataset
from wayside.acquire.costs import read_costs
from wayside.acquire.orders import compile_tree
from wayside.acquire.planning import read_section
from wayside.acquire.policies import AdaptiveDualGreedy, Problem
from wayside.acquire.prices import Prices
from wayside.acquire.scores import Scores
from wayside.modelfile import Classifier, with_sections
from wayside.training import TrainOptions, train
from wayside_node.sensing.costs import load_costs

COSTS = ROOT / "tests/samples/costs-1.toml"


@cache
def planned(seed=0, classes=3, entry_bits=16, costs=True):
    """A classifier and its rows' readings. With `costs`, it has two sensors."""
    dataset = mixed_dataset(seed, classes=classes)
    sheet = read_costs(COSTS) if costs else None
    options = TrainOptions(method="paper", entry_bits=entry_bits, costs=sheet)
    classifier = train(dataset, options).classifier
    return classifier, classifier.readings_of(dataset)


def problem_of(classifier, readings):
    scores = Scores(classifier)
    values = scores.values(readings)
    prices = Prices.of(load_costs(classifier.model))
    return Problem(scores.naive_bayes(), scores.frequencies(values), prices), values


def with_tree(classifier, readings, words, policy=AdaptiveDualGreedy):
    problem, values = problem_of(classifier, readings)
    order = list(range(values.shape[1]))
    section = read_section(order, order, compile_tree(policy(problem), values, words))
    return Classifier(with_sections(classifier.blob, {b"READ": section}))
