"""Small seeded models and rows."""

import numpy as np

from wayside.dataset import Attribute, Dataset
from wayside.learn.ensemble import Ensemble, Spode
from wayside.learn.fit import fit
from wayside.modelfile import Classifier, quantize


def mixed_dataset(seed=0, rows=300, numeric=4, nominal=3, classes=3, missing=0.1):
    """Correlated columns with missing values, and one nominal value that never occurs."""
    random = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    centres = random.normal(size=(classes, numeric + nominal))
    x = centres[y] + random.normal(size=(rows, 1)) * 0.7 + random.normal(size=centres[y].shape)
    x[:, :numeric] = x[:, :numeric].round(2)
    x[:, numeric:] = 1 + np.digitize(x[:, numeric:], [-0.5, 0.5])
    x[random.random(x.shape) < missing] = np.nan
    attributes = [Attribute(f"n{i}") for i in range(numeric)]
    attributes += [Attribute(f"k{i}", ("never", "low", "mid", "high")) for i in range(nominal)]
    return Dataset("mixed", tuple(attributes), x, tuple(f"c{i}" for i in range(classes)), y)


def paper_model(dataset, entry_bits=16, max_bytes=None):
    ensemble = fit(dataset, "paper", max_bytes, entry_bits)
    return ensemble, Classifier(quantize(ensemble, dataset, entry_bits))


def extreme_model(attributes, classes, spodes, entry_bits=16, seed=0):
    """Two-valued attributes whose every entry is the least or the most that a file can hold."""
    random = np.random.default_rng(seed)
    described = tuple(Attribute(f"a{i}", ("no", "yes")) for i in range(attributes))
    names = tuple(f"c{i}" for i in range(classes))

    def terms(*shape):
        log2 = np.where(random.random((*shape, classes)) < 0.5, -100.0, 0.0)
        log2[..., 0], log2[..., -1] = -100.0, log2[..., 1]  # one hopeless class, and a tie
        return log2

    ensemble = Ensemble(
        "paper",
        described,
        names,
        (None,) * attributes,
        np.ones(2 * attributes, int),
        terms(),
        terms(2 * attributes),
        tuple(Spode(p, terms(2), terms(2, 2 * attributes)) for p in range(spodes)),
    )
    x = random.integers(0, 2, (6, attributes)).astype(float)
    dataset = Dataset("extreme", described, x, names, np.arange(6) % classes)
    return dataset, Classifier(quantize(ensemble, dataset, entry_bits))
