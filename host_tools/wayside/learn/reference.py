"""The ensemble's answers in float64. It shares no arithmetic with the node."""

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.learn.binning import bin_codes, chunks
from wayside.learn.ensemble import Ensemble


def log_joints(ensemble: Ensemble, x: Floats) -> Floats:
    """Rows by estimators by classes: log2 of NB's joint, then of each SPODE's.

    A SPODE whose superparent is missing from a row, or was never seen in training, has -inf.
    """
    all_codes = bin_codes(x, ensemble.cuts, ensemble.bins)
    total, classes = ensemble.nb_log2.shape
    nb_log2 = np.vstack([ensemble.nb_log2, np.zeros(classes)])
    seen = np.append(ensemble.bin_rows > 0, False)
    first_bins = ensemble.first_bins
    joints = np.empty((len(x), 1 + len(ensemble.spodes), classes))
    for rows in chunks(len(x), x.shape[1] * classes):
        codes = all_codes[:, rows].astype(np.intp)
        joints[rows, 0] = ensemble.prior_log2 + nb_log2.take(codes, axis=0).sum(axis=0)
        missing = codes == total
        for place, spode in enumerate(ensemble.spodes, start=1):
            first, usable = first_bins[spode.parent], seen[codes[spode.parent]]
            value = np.where(usable, codes[spode.parent] - first, 0)
            # A missing value reads the superparent's own entry, which is zero.
            entries = np.where(missing, first, codes) + value * total
            terms = spode.table_log2.reshape(-1, classes).take(entries, axis=0)
            joint = spode.prior_log2[value] + terms.sum(axis=0)
            joints[rows, place] = np.where(usable[:, None], joint, -np.inf)
    return joints


def normalised(log2: Floats) -> Floats:
    """Probabilities along the last axis."""
    weights = np.exp2(log2 - log2.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def calibrated(ensemble: Ensemble, sums_log2: Floats, spodes: Ints) -> Floats:
    """The probabilities to report for sums of joints that hold `spodes` SPODEs each."""
    if ensemble.sharpness is not None:
        sums_log2 = sums_log2 * ensemble.sharpness[spodes][..., None]
    return normalised(sums_log2)


def probabilities(ensemble: Ensemble, x: Floats) -> Floats:
    """Rows by classes, after NB and every SPODE: Eq. 3 of Hui, Yang and Webb (2009)."""
    classes = len(ensemble.classes)
    answer = np.empty((len(x), classes))
    for rows in chunks(len(x), (1 + len(ensemble.spodes)) * classes, cells=1 << 22):
        joints = log_joints(ensemble, x[rows])
        top = joints.max(axis=1)
        sums_log2 = top + np.log2(np.exp2(joints - top[:, None]).sum(axis=1))
        answer[rows] = calibrated(ensemble, sums_log2, np.isfinite(joints[:, 1:, 0]).sum(axis=1))
    return answer
