"""When a table's counter was running. A table does not say, so its long silences have to."""

import numpy as np

from wayside.dataset import Floats
from wayside.survey.traffic import PERIOD, Rows, Traffic
from wayside.tables.times import DAY_S, HOUR_S, Mask

_LONG_S = 12 * HOUR_S
_SHORT_S = 900
# How many vehicles must have been due in a silence for it to be a gap. Convoys and quiet Sundays
# make a lull far likelier than chance alone would.
_DUE_IF_LONG = 20
_DUE_IF_SHORT = 50
_OTHER_DAYS_S = DAY_S * np.array([day for day in range(-7, 8) if day])


def running_periods(traffic: Traffic, continuous: bool = False) -> Rows:
    """From the first vehicle to the last, but for the silences that no lull would explain."""
    time_s = traffic.vehicles["time_s"]
    breaks = np.flatnonzero(_gaps(time_s)) if not continuous else np.array([], int)
    periods = np.zeros(len(breaks) + 1, PERIOD)
    periods["start_s"] = time_s[np.append(0, breaks + 1)]
    if traffic.origin_s is not None and 0 <= time_s[0] - traffic.origin_s < _SHORT_S:
        periods["start_s"][0] = traffic.origin_s
    periods["length_s"] = time_s[np.append(breaks, -1)] - periods["start_s"] + 0.001
    return periods


def _gaps(time_s: Floats) -> Mask:
    """For each vehicle but the last, whether a gap in the data follows it."""
    silence_s = np.diff(time_s)
    long = silence_s >= _LONG_S
    others_s = silence_s.clip(max=_LONG_S).sum()
    gaps = long & (silence_s * len(time_s) >= _DUE_IF_LONG * others_s)
    session = np.append(0, np.cumsum(gaps))

    def passed(start_s: Floats, end_s: Floats) -> Floats:
        """How many passed in each span. NaN if the counter was not running all through it."""
        first, end = np.searchsorted(time_s, start_s), np.searchsorted(time_s, end_s)
        inside = (first > 0) & (end < len(time_s))
        whole = inside & (session[first - 1] == session[np.minimum(end, len(time_s) - 1)])
        return np.where(whole, end - first, np.nan)

    (doubted,) = np.nonzero((silence_s >= _SHORT_S) & ~gaps)
    start_s, end_s = time_s[doubted], time_s[doubted + 1]
    on_other_days = passed(start_s[:, None] + _OTHER_DAYS_S, end_s[:, None] + _OTHER_DAYS_S)
    # With no other day to go by, the quieter of the hours on either side has to do.
    before = doubted + 1 - np.searchsorted(time_s, start_s - HOUR_S)
    after = np.searchsorted(time_s, end_s + HOUR_S) - doubted - 1
    due = np.minimum(before, after) * silence_s[doubted] / HOUR_S
    compared = ~np.isnan(on_other_days).all(axis=1)
    if compared.any():
        due[compared] = np.nanmedian(on_other_days[compared], axis=1)
    gaps[doubted] = due >= _DUE_IF_SHORT
    return gaps
