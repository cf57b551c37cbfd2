"""Coverage over simulated surveys, each with its own classes, training set, model and traffic."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from tests.support.survey_trials import Score, labels_of, quickly_trained, surveyed
from wayside.dataset import Attribute, Dataset, Floats, Ints
from wayside.training import TrainOptions

_ATTRIBUTES = tuple(Attribute(f"a{i}") for i in range(5))
_APART = 3.0  # the mean distance between classes, in standard deviations
_SITE_SHIFT = 0.15  # of each attribute from site to site, likewise
_SITES, _ROWS_A_SITE = 18, 100


def _one(seed: int, method: str, vehicles: int, folder: Path, *scores: Score) -> None:
    """Training has its 3 or 4 classes in equal shares. On the road one of them is about 80%."""
    random = np.random.default_rng(seed)
    k, shift = 3 + seed % 2, _SITE_SHIFT * (seed // 2 % 2)
    centres = random.normal(size=(k, len(_ATTRIBUTES)))
    centres *= _APART / np.mean(
        [np.linalg.norm(centres[i] - centres[j]) for i in range(k) for j in range(i)]
    )

    def at_a_site(y: Ints) -> Floats:
        own = random.normal(size=len(_ATTRIBUTES)) * shift
        return (centres[y] + own + random.normal(size=(len(y), len(_ATTRIBUTES)))).round(2)

    def rows(x: Floats, y: Ints, groups: Ints | None = None) -> Dataset:
        return Dataset("simulated", _ATTRIBUTES, x, tuple("abcd"[:k]), y, groups)

    ys = random.integers(0, k, (_SITES, _ROWS_A_SITE))
    groups = np.repeat(np.arange(_SITES), _ROWS_A_SITE) if shift else None
    training = rows(np.vstack(list(map(at_a_site, ys))), ys.ravel(), groups)
    classifier = quickly_trained(training, TrainOptions(method))
    mix = random.permutation(random.dirichlet([16] + [4 / (k - 1)] * (k - 1)))
    truth = random.choice(k, vehicles, p=mix)
    labels = labels_of(classifier, rows(at_a_site(truth), truth))
    surveyed(folder, classifier, truth, labels, 0, random, *scores)


def measure(
    folder: Path,
    seeds: Iterable[int] = range(200, 400),
    method: str = "paper",
    vehicles: int = 5000,
) -> dict[str, Score]:
    """The estimator's constants were chosen on other seeds than these."""
    alike, unlike, both = Score(), Score(), Score()
    for seed in seeds:
        _one(seed, method, vehicles, folder, unlike if seed // 2 % 2 else alike, both)
    return {"all": both, "sites alike": alike, "sites that differ": unlike}
