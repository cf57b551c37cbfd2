"""From a float64 ensemble to the integers of a model file."""

import struct

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Dataset, Floats, Ints
from wayside.errors import WaysideError
from wayside.learn.ensemble import Ensemble
from wayside.learn.size import GOLDEN_VECTORS, size_bytes
from wayside.modelfile.classifier import Classifier
from wayside.modelfile.sections import assemble, pack_names
from wayside.twin import Twin
from wayside_node.engine.workspace import BIT
from wayside_node.model import MAX_READING, MISSING, layout

_WIDE_UNIT = 16  # 1/256 bit
_WIDE_MOST = 16383  # so that any four entries fit a lane
_MAX_SCALE = 100


def quantize(ensemble: Ensemble, dataset: Dataset, entry_bits: int = 16) -> bytes:
    """The model file of `ensemble`.

    `dataset` is its training data, which gives each attribute's decimals and the golden vectors.
    """
    if entry_bits not in (8, 16):
        raise WaysideError(f"entries of {entry_bits} bits: choose 8 or 16.")
    orders, seen = _seen_first(ensemble)
    _check_limits(ensemble, [seen[spode.parent] for spode in ensemble.spodes], dataset, entry_bits)
    costs = _costs(ensemble, orders, seen)
    unit = _WIDE_UNIT if entry_bits == 16 else int(np.clip(np.ceil(costs.max() / 255), 1, 512))
    entries = np.minimum(np.rint(costs / unit), _WIDE_MOST if entry_bits == 16 else 255)

    described, edges, levels = b"", b"", []
    for attribute, cuts, order, count in zip(
        ensemble.attributes, ensemble.cuts, orders, seen, strict=True
    ):
        scale = 0
        if cuts is None:
            levels += [(attribute.levels or ())[index] for index in order]
        else:
            scale = _decimal_scale(dataset.columns_for([attribute])[:, 0], cuts)
            tops = np.floor(np.clip(cuts * 10.0**scale + 1e-6, -MAX_READING, MAX_READING - 1))
            edges += tops.astype("<i4").tobytes()
        described += struct.pack(layout.ATTRIBUTE, cuts is None, scale, len(order), count)

    shape = len(ensemble.attributes), len(ensemble.classes), len(ensemble.spodes)
    lane_terms = _lane_terms(entries, ensemble.bins)
    sections = {
        b"HEAD": struct.pack(layout.HEAD, *shape, entry_bits, unit, lane_terms),
        b"CLAS": pack_names(ensemble.classes),
        b"NAME": pack_names(attribute.name for attribute in ensemble.attributes),
        b"LEVL": pack_names(levels),
        b"ATTR": described,
        b"EDGE": edges,
        b"PRNT": np.array([spode.parent for spode in ensemble.spodes], "<u2").tobytes(),
        b"TABL": _pack_entries(entries, entry_bits),
    }
    if ensemble.sharpness is not None:
        sharpness = np.clip(np.rint(ensemble.sharpness * 256), 1, 4095)
        sections[b"CALB"] = sharpness.astype("<u2").tobytes()
    sections[b"GOLD"] = _golden_vectors(Classifier(assemble(sections)), dataset)
    return assemble(sections)


def _check_limits(ensemble: Ensemble, rows: list[int], dataset: Dataset, entry_bits: int) -> None:
    size = size_bytes(ensemble.attributes, ensemble.classes, ensemble.bins, rows, entry_bits)
    for what, count, most, cure in (
        ("attributes", len(ensemble.attributes), layout.MAX_ATTRIBUTES, "Use --ignore."),
        ("classes", len(ensemble.classes), layout.MAX_CLASSES, "Check --target."),
        ("SPODEs", len(ensemble.spodes), layout.MAX_SPODES, "Use --max-bytes."),
        ("bins", ensemble.bins.sum(), layout.MAX_BINS, "Leave ID columns out with --ignore."),
        ("bytes", size, layout.MAX_FILE_BYTES, "Use --max-bytes."),
    ):
        if count > most:
            raise WaysideError(
                f"{dataset.source}: the model would have {count:,} {what}, and the limit is "
                f"{most:,}. {cure}"
            )


def _seen_first(ensemble: Ensemble) -> tuple[list[Ints], list[int]]:
    """Each attribute's bins in the file's order, and how many can be a superparent's value."""
    orders: list[Ints] = []
    counts = []
    for cuts, first, bins in zip(ensemble.cuts, ensemble.first_bins, ensemble.bins, strict=True):
        seen = ensemble.bin_rows[first : first + bins] > 0
        if cuts is None:
            orders.append(np.argsort(~seen, kind="stable"))
            counts.append(int(seen.sum()))
        else:
            orders.append(np.arange(bins))
            counts.append(int(bins) if seen.any() else 0)
    return orders, counts


def _costs(ensemble: Ensemble, orders: list[Ints], seen: list[int]) -> NDArray[np.float32]:
    """Rows by entries by classes, in 4096ths of a bit, none negative."""
    firsts = ensemble.first_bins
    columns = np.concatenate([first + order for first, order in zip(firsts, orders, strict=True)])
    rows = 1 + sum(seen[spode.parent] for spode in ensemble.spodes)
    log2 = np.zeros((rows, layout.FIRST_BIN_ENTRY + len(columns), len(ensemble.classes)), "f4")
    priors, terms = log2[:, layout.PRIOR_ENTRY], log2[:, layout.FIRST_BIN_ENTRY :]
    priors[0], terms[0] = ensemble.prior_log2, ensemble.nb_log2[columns]
    row = 1
    for spode in ensemble.spodes:
        values = orders[spode.parent][: seen[spode.parent]]
        priors[row : row + len(values)] = spode.prior_log2[values]
        terms[row : row + len(values)] = spode.table_log2[values].take(columns, axis=1)
        row += len(values)
    # Every estimator adds a prior and the same bins, so a shift that all rows share cancels.
    priors -= priors.max()
    terms -= terms.max(axis=0).max(axis=1, keepdims=True)
    log2 *= -BIT
    return log2


def _lane_terms(entries: NDArray[np.float32], bins: Ints) -> int:
    """The longest run of terms, in the kernels' order, that cannot overflow a 16-bit lane."""
    highest = entries.max(axis=0).max(axis=1)
    by_attribute = np.split(highest[layout.FIRST_BIN_ENTRY :], np.cumsum(bins)[:-1])
    worst = [*(part.max(initial=0) for part in by_attribute), highest[layout.PRIOR_ENTRY]]
    run = (len(worst) + 3) // 4 * 4
    while np.add.reduceat(worst, np.arange(0, len(worst), run)).max() > 65535:
        run -= 4
    return run


def _pack_entries(entries: NDArray[np.float32], entry_bits: int) -> bytes:
    if entry_bits == 8:
        return entries.astype("u1").tobytes()
    return np.pad(entries.astype("<u2"), ((0, 0), (0, 0), (0, entries.shape[2] % 2))).tobytes()


def _decimal_scale(column: Floats, cuts: Floats) -> int:
    """The fewest decimals that keep the column's values whole, or as many as its cuts can hold."""
    values = column[np.isfinite(column)]
    reach = np.abs(cuts).max(initial=0) or np.abs(values).max(initial=0) or 1
    room = np.floor(np.log10(MAX_READING - 1) - np.log10(reach))
    most = int(np.clip(room, -_MAX_SCALE, _MAX_SCALE))
    scale = min(0, most)
    for sample in (values[:1000], values):  # the first pass spares a long column most of the work
        while scale < most and not _whole(sample, scale):
            scale += 1
    return scale


def _whole(values: Floats, scale: int) -> bool:
    with np.errstate(over="ignore"):
        product = values * 10.0**scale
    return bool((np.abs(product - np.rint(product)) <= 1e-12 * np.abs(product)).all())


def _golden_vectors(classifier: Classifier, dataset: Dataset) -> bytes:
    rows = np.linspace(0, len(dataset) - 1, GOLDEN_VECTORS).astype(int)
    readings = classifier.readings_of(dataset.take(rows))
    readings[-1, ::2] = MISSING
    twin = Twin(classifier.model)
    vectors = np.hstack([readings, twin.nb_costs(readings), twin.costs(readings)])
    return vectors.astype("<i4").tobytes()
