"""Coverage on the street clips, where a site is a third of the recordists, unseen in training."""

from pathlib import Path

import numpy as np

from benchmarks import DATA
from tests.support.survey_trials import Score, labels_of, quickly_trained, surveyed
from wayside.audio import load_recordings
from wayside.learn.folds import folds
from wayside.training import TrainOptions

_SEEDS = range(2)
_SURVEYS_A_SITE = 10
_VEHICLES = 2000
_AUDITED = 100


def measure(folder: Path) -> dict[str, Score]:
    """Each survey draws a mix in which one class is about 80%, and the site's clips to suit."""
    clips = load_recordings(DATA / "vehicles/street", "recordist")
    random, without, audited = np.random.default_rng(0), Score(), Score()
    for known, unseen in (split for seed in _SEEDS for split in folds(clips, 3, seed)):
        classifier, site = quickly_trained(clips.take(known), TrainOptions()), clips.take(unseen)
        labels = labels_of(classifier, site)
        for _ in range(_SURVEYS_A_SITE):
            weights = (random.permutation(random.dirichlet([16, 2, 2])) / np.bincount(site.y))[
                site.y
            ]
            passed = random.choice(len(site), _VEHICLES, p=weights / weights.sum())
            for count, score in ((0, without), (_AUDITED, audited)):
                surveyed(folder, classifier, site.y[passed], labels[passed], count, random, score)
    return {"no audit": without, f"an audit of {_AUDITED}": audited}
