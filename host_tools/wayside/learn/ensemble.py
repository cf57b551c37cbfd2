"""A trained ensemble in float64: naive Bayes and its SPODEs, as tables of log2 terms."""

from dataclasses import dataclass

import numpy as np

from wayside.dataset import Attribute, Floats, Ints
from wayside.learn.curve import Curve


@dataclass(frozen=True, eq=False)
class Spode:
    """Its joint is `prior_log2[v]` plus `table_log2[v, b]` for each bin `b` that a row holds."""

    parent: int
    """The superparent, as an index into the ensemble's attributes. `v` is its bin."""
    prior_log2: Floats
    """Superparent bins by classes."""
    table_log2: Floats
    """Superparent bins by all bins by classes. The superparent's own bins hold zero."""


@dataclass(frozen=True)
class HeldOut:
    """How models that were trained without some rows answered them."""

    accuracy: tuple[float, ...]
    """With no SPODE, with one, and so on to all that were fitted, kept or not."""
    rows: int
    balanced: bool
    """Whether every class counted the same."""


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Terms need not be normalised, or even negative. A missing value adds nothing."""

    method: str
    attributes: tuple[Attribute, ...]
    classes: tuple[str, ...]
    cuts: tuple[Floats | None, ...]
    """Each numeric attribute's rising cuts. A value equal to a cut falls in the lower bin."""
    bin_rows: Ints
    """Training rows in each bin, all attributes end to end. A superparent needs at least one."""
    prior_log2: Floats
    nb_log2: Floats
    """All bins by classes."""
    spodes: tuple[Spode, ...]
    """In the order that they run."""
    sharpness: Floats | None = None
    """Calibration: after j SPODEs, reported probabilities are raised to `sharpness[j]`."""
    given_up: tuple[str, ...] = ()
    """What the size cap cost, in sentences for the user."""
    curve: Curve | None = None
    """Accuracy on held-out rows against steps, if it was measured."""
    held_out: HeldOut | None = None

    @property
    def bins(self) -> Ints:
        """How many bins each attribute has."""
        return np.array(
            [
                len(attribute.levels or ()) if cuts is None else len(cuts) + 1
                for attribute, cuts in zip(self.attributes, self.cuts, strict=True)
            ],
            dtype=np.intp,
        )

    @property
    def first_bins(self) -> Ints:
        """Where each attribute's bins start among all bins."""
        return np.cumsum(self.bins) - self.bins
