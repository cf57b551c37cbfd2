"""Clips saved as tables of samples, as geophones' loggers write them."""

import warnings
from pathlib import Path

import numpy as np

from wayside.audio.folder import INDEX, stated_rate_hz
from wayside.dataset import Floats
from wayside.errors import WaysideError, WaysideWarning
from wayside.tables import read_table


def read_trace(path: Path) -> tuple[Floats, int]:
    """Samples by channels about zero, and their rate. A first column of times is no channel."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*no header was found", WaysideWarning)
        table = read_table(path)
    first, *others = table.columns
    timed = others and (first.time or (np.diff(first.numbers) > 0).all())
    channels = others if timed else table.columns
    samples = np.column_stack([table.numbers(column) for column in channels])
    for row, channel in np.argwhere(np.isnan(samples))[:1]:
        raise WaysideError(
            f"{table.place(channels[channel], row)}: a sample is missing. Fill it in, or cut the "
            "trace there."
        )
    rate_hz = stated_rate_hz(path)
    if not rate_hz:
        raise WaysideError(
            f"{path}: a trace does not state its rate. Put a {INDEX} beside the class folders, "
            "with a column rate_hz: two lines, such as rate_hz and 500, are enough."
        )
    return samples - samples.mean(axis=0), rate_hz
