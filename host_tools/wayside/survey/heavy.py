"""Which classes are heavy vehicles, and how far the model `road` may be out about their share."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from wayside.dataset import Floats
from wayside.survey.by_model import LEAST_VEHICLES, Draws, Unsupported
from wayside.survey.traffic import UNSURE, Traffic
from wayside.survey.unmixing import DRAWS
from wayside.tables.table import fold

_HEAVY = re.compile(
    r"(heavy|large)( (goods )?vehicles?)?|hgvs?|ogv ?[12]?"
    r"|trucks?|lorry|lorries|bus(es)?|coach(es)?"
)
# From road to road, measuring against the road finds from a sixth to nearly all of the heavy
# vehicles, and calls up to a twelfth of the light ones heavy. Each has a beta's weights.
_FOUND, _FOUND_WEIGHTS = (0.15, 0.98), (1.9, 1.2)
_MOST_MISTAKEN, _MISTAKEN_WEIGHTS = 0.08, (0.8, 1.8)
_MOST_HEAVY = 0.5  # beyond which the road's usual vehicle is heavy, and it cannot work at all
# It calls about 2% of a road of cars heavy. Far fewer may mean that a rumble masks the bass, and
# then its labels say nothing. How likely that is, and what it may hide, are assumed.
_MASKED_BELOW, _MASKED_CHANCE, _MOST_MASKED = 0.01, 0.3, 0.2
_BASIS = (
    "With no audit, the intervals by class allow for a road on which the model 'road' finds few "
    "of the heavy vehicles, or mistakes some light ones. An audit would narrow them."
)


def heavy_among(classes: Sequence[str]) -> tuple[str, ...]:
    """Those whose names say so. A numbered class does not, as the schemes differ."""
    return tuple(name for name in classes if _HEAVY.fullmatch(fold(name).replace("_", " ")))


def by_road(traffic: Traffic, passed: Floats, random: Generator) -> Draws:
    """Draws of how many passed in all, shared out between heavy and light."""
    told = traffic.outcomes(traffic.vehicles)[:UNSURE]
    if told.sum() < LEAST_VEHICLES:
        raise Unsupported(f"Fewer than {LEAST_VEHICLES} vehicles were classified.")
    heavy = told[np.isin(traffic.classes, heavy_among(traffic.classes))].sum()
    called = random.beta(heavy + 0.5, told.sum() - heavy + 0.5, DRAWS)
    found = np.interp(random.beta(*_FOUND_WEIGHTS, DRAWS), (0, 1), _FOUND)
    # If it calls few heavy, it cannot be mistaking many: at most, all of those few.
    mistaken = random.beta(*_MISTAKEN_WEIGHTS, DRAWS) * np.minimum(_MOST_MISTAKEN, 1.5 * called)
    share = ((called - mistaken) / (found - mistaken)).clip(0, np.maximum(_MOST_HEAVY, called))
    masked = (called < _MASKED_BELOW) & (random.random(DRAWS) < _MASKED_CHANCE)
    share = np.where(masked, random.uniform(0, _MOST_MASKED, DRAWS), share)
    counts = passed[:, None] * np.column_stack([share, 1 - share])
    as_told = np.array([heavy, told.sum() - heavy]) / told.sum()
    return Draws(("heavy", "light"), counts, _BASIS, best_mix=as_told)
