"""Measuring each vehicle against the median of its own road and lane, whatever their order."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wayside.dataset import Floats
from wayside.modelfile import Classifier
from wayside.modelfile.classifier import Readings
from wayside_node.audio.channel import LEVEL, LOUDNESS, SWEPT
from wayside_node.audio.front_end import FrontEnd
from wayside_node.audio.reference import SETTLED, check_section
from wayside_node.model import MISSING


def against_road(
    classifier: Classifier,
    readings: Readings,
    directions: Sequence[str | None] | None = None,
    gains_db: ArrayLike = 0,
) -> Readings | None:
    """One road's readings as the model takes them, or None if they are too few to show the road.

    `gains_db` is what each vehicle's sound was amplified by. A model that does not measure against
    the road takes its readings as they are.
    """
    if not classifier.against_road:
        return readings
    check_section(classifier.model)
    codes = np.array(list(FrontEnd(classifier.model).codes))
    readings = np.reshape(readings, (-1, len(codes)))
    heard = (readings != MISSING).all(axis=1)
    if heard.sum() < SETTLED:
        return None
    lanes = (
        [each or None for each in directions] if directions is not None else [None] * len(heard)
    )
    x = without_gain(readings, codes, gains_db)
    x -= references(x, lanes, heard)
    x[:, codes == SWEPT] = [[lane is not None] for lane in lanes]
    return np.where(heard[:, None], x, MISSING).astype(np.int32)


def without_gain(rows: ArrayLike, codes: ArrayLike, gains_db: ArrayLike) -> Floats:
    """The rows that the sound would have given before it was amplified."""
    follows_gain = np.isin(np.asarray(codes) & 63, (LEVEL, LOUDNESS))
    gains_cdb = np.rint(100 * np.asarray(gains_db, float)).reshape(-1, 1)
    return np.asarray(rows, float) - gains_cdb * follows_gain


def references(x: Floats, lanes: Sequence[Hashable], usual: NDArray[np.bool_]) -> Floats:
    """For each row, the median of the `usual` rows of its lane, to a whole number.

    As on a node, a row with no lane, or whose lane has too few, gets the median of them all.
    """
    found = np.tile(np.median(x[usual], axis=0), (len(x), 1))
    for lane in set(lanes) - {None}:
        own = np.array([each == lane for each in lanes])
        if np.sum(own & usual) >= SETTLED:
            found[own] = np.median(x[own & usual], axis=0)
    return np.floor(found)
