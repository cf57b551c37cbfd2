"""The ensemble's answers in float64. It shares no arithmetic with the node."""

import numpy as np
from scipy.sparse import csr_array

from wayside.dataset import Floats, Ints
from wayside.learn.binning import bin_codes, chunks
from wayside.learn.ensemble import Ensemble


def log_joints(ensemble: Ensemble, x: Floats) -> Floats:
    """Rows by estimators by classes: log2 of NB's joint, then of each SPODE's.

    A SPODE whose superparent is missing from a row, or was never seen in training, has -inf.
    """
    all_codes = bin_codes(x, ensemble.cuts, ensemble.bins)
    total, classes = ensemble.nb_log2.shape
    seen, first_bins = np.append(ensemble.bin_rows > 0, False), ensemble.first_bins
    joints = np.empty((1 + len(ensemble.spodes), len(x), classes))
    for rows in chunks(len(x), x.shape[1]):
        codes = all_codes[:, rows].T
        known = codes < total
        bins, counts = codes[known].astype(np.intp), known.sum(axis=1)
        starts, ones = np.append(0, counts.cumsum()), np.ones(len(bins))
        chosen = csr_array((ones, bins, starts), shape=(len(codes), total))
        joints[0, rows] = ensemble.prior_log2 + chosen @ ensemble.nb_log2
        for place, spode in enumerate(ensemble.spodes, start=1):
            usable = seen[codes[:, spode.parent]]
            value = np.where(usable, codes[:, spode.parent] - first_bins[spode.parent], 0)
            table = spode.table_log2.reshape(-1, classes)
            entries = bins + (value * total).repeat(counts)
            joint = csr_array((ones, entries, starts), shape=(len(codes), len(table))) @ table
            joint += spode.prior_log2[value]
            joint[~usable] = -np.inf
            joints[place, rows] = joint
    return joints.swapaxes(0, 1)


def normalised(log2: Floats) -> Floats:
    """Probabilities along the last axis."""
    weights = np.exp2(log2 - log2.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def estimator_probabilities(ensemble: Ensemble, x: Floats) -> Floats:
    """Rows by estimators by classes: what NB says alone, then each SPODE. NaN if it is skipped."""
    with np.errstate(invalid="ignore"):
        return normalised(log_joints(ensemble, x))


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
        spodes = np.isfinite(joints[:, 1:, 0]).sum(axis=1)
        joints -= top[:, None]
        sums_log2 = top + np.log2(np.exp2(joints, out=joints).sum(axis=1))
        answer[rows] = calibrated(ensemble, sums_log2, spodes)
    return answer
