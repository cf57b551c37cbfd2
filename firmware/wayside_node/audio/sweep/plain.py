"""The sweep's kernels in plain Python. They are the specification of the others."""

from wayside_node.audio.framing import BLOCK
from wayside_node.audio.sweep import grid
from wayside_node.audio.sweep.grid import (
    COLUMN,
    FILTER,
    HALF_WINDOW,
    LAGGED,
    NEUTRAL,
    ORDER,
    PARTS,
    ROW,
    ROWS,
    WORD_BIAS,
)
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

NAME = "plain"
WORK_BYTES = const(2112)
_SECOND_SIGNS = const(1056)  # in `work`, with 32 zeros either side

NOISE_UNIT = const(48)  # what a row's mean deviation becomes in the map
LEAST_NOISE = const(30)  # added to that deviation, so that a row of nothing stays faint
MOST_SHOWN = const(80)  # a loud moment must not outvote the rest of a curve
BACKGROUND_SHARE = const(35)  # of 4096, for each row of the window: 0.4 of their mean in all
# Catmull and Rom's weights, of 128, for four lags about each quarter of a sample.
CUBIC = ((0, 128, 0, 0), (-9, 111, 29, -3), (-8, 72, 72, -8), (-3, 29, 111, -9))


def survey(block: "array[int]", work: bytearray, state: "array[int]") -> None:
    """Set LAGGED from the stretch of each microphone."""
    lanes = state[grid.LANES]
    for second in range(2):
        first = second * (lanes - 1) + grid.STRETCH_FIRST * lanes
        for lag in range(ORDER + 1):
            total = WORD_BIAS
            for n in range(grid.STRETCH - lag):
                at = first + n * lanes
                total += _step(block, at, lanes) * _step(block, at + lag * lanes, lanes)
            state[LAGGED + second * (ORDER + 1) + lag] = total


def _step(block: "array[int]", at: int, lanes: int) -> int:
    return max(-grid.MOST_STEP, min(grid.MOST_STEP, block[at] - block[at - lanes]))


def whiten(state: "array[int]") -> None:
    """Set FILTER to leave only what earlier steps do not predict, by Levinson's recursion.

    A flat spectrum gives a narrow ridge with weak side lobes, so a loud sound hides less.
    """
    second = LAGGED + ORDER + 1
    state[grid.ACTIVITY] = state[LAGGED] - WORD_BIAS
    state[grid.ACTIVITY + 1] = state[second] - WORD_BIAS
    shift = 0
    while (state[grid.ACTIVITY] + state[grid.ACTIVITY + 1]) >> shift >= 8192:
        shift += 1
    for lag in range(ORDER + 1):
        state[LAGGED + lag] = (state[LAGGED + lag] + state[second + lag] - 2 * WORD_BIAS) >> shift
    error = state[LAGGED] + (state[LAGGED] >> 6) + 1  # as if over noise 18 dB down
    for order in range(ORDER):
        missed = state[LAGGED + order + 1] << 10
        for k in range(order):
            missed += (state[FILTER + k] - WORD_BIAS) * state[LAGGED + order - k]
        share = max(-1000, min(1000, -missed // error))
        for k in range((order + 1) >> 1):
            early, late = state[FILTER + k], state[FILTER + order - 1 - k]
            state[FILTER + k] = early + (share * (late - WORD_BIAS) >> 10)
            state[FILTER + order - 1 - k] = late + (share * (early - WORD_BIAS) >> 10)
        state[FILTER + order] = WORD_BIAS + share
        error -= error * (share * share >> 10) >> 10


def signs(block: "array[int]", work: bytearray, state: "array[int]") -> None:
    """Keep in `work` whether each filtered step falls. No gain can change that."""
    lanes = state[grid.LANES]
    for second in range(2):
        for n in range(1, BLOCK):
            at = second * (lanes - 1) + n * lanes
            filtered = (block[at] - block[at - lanes]) << 10
            for k in range(min(ORDER, n - 1)):
                at -= lanes
                filtered += (state[FILTER + k] - WORD_BIAS) * (block[at] - block[at - lanes])
            work[second * _SECOND_SIGNS + n] = filtered < 0


def compare(work: bytearray, differing: "array[int]", state: "array[int]") -> None:
    """For each frame and lag, count the samples at which the two microphones' signs differ."""
    reach = state[grid.REACH]
    for frame in range(2):
        for lag in range(2 * reach + 1):
            count, other = 0, _SECOND_SIGNS + lag - reach
            for n in range(frame * grid.FRAME, (frame + 1) * grid.FRAME):
                count += work[n] ^ work[other + n]
            differing[frame * grid.MOST_LAGS + lag] = count


def scale(differing: "array[int]", frame: int, state: "array[int]") -> None:
    """Leave a frame's correlations in ROW, in units of their own mean deviation.

    That is how the threshold follows the noise: a faint sweep in a faint row counts in full.
    """
    lags, first = 2 * state[grid.REACH] + 1, frame * grid.MOST_LAGS
    total = most = 0
    least = grid.FRAME + 1
    for lag in range(lags):
        count = differing[first + lag]
        total += count
        most = max(most, count)
        if count < least:
            least, state[grid.RIDGE_LAG] = count, lag
    mean = 4 * total // lags
    state[grid.RIDGE], state[grid.TROUGH] = mean - 4 * least, max(0, 4 * most - 1024)
    deviation = 0
    for lag in range(lags):
        deviation += abs(mean - 4 * differing[first + lag])
    gain = (NOISE_UNIT << 10) // (deviation // lags + LEAST_NOISE)
    for lag in range(lags):
        shown = ((mean - 4 * differing[first + lag]) * gain + 512) >> 10
        state[ROW + lag] = NEUTRAL + max(-MOST_SHOWN, min(MOST_SHOWN, shown))


def paint(picture: bytearray, totals: "array[int]", state: "array[int]") -> None:
    """Make ROW the map's newest, and bring each column's background up to date."""
    span, window = state[grid.SPAN], 2 * HALF_WINDOW + 1
    newest = state[grid.NEWEST] = (state[grid.NEWEST] + 1) % ROWS
    for column in range(2 * span + 1):
        quarters = state[grid.FIRST] + column
        value = 64
        for k in range(4):
            value += CUBIC[quarters & 3][k] * state[ROW + (quarters >> 2) - 1 + k]
        at = column * COLUMN
        picture[at + 1 + newest] = value >> 7
        totals[column] += (value >> 7) - picture[at + 1 + (newest - window) % ROWS]
        excess = totals[column] - window * NEUTRAL
        picture[at] = NEUTRAL + ((excess * BACKGROUND_SHARE + 2048) >> 12)


def trace(picture: bytearray, curves: bytearray, sums: "array[int]", state: "array[int]") -> None:
    """Sum the map, less its background, along every part of every curve: right, then left."""
    part = 0
    for leftward in range(2):
        at = 0
        while curves[at]:
            total, row = grid.SUM_BIAS, state[grid.NEWEST] - curves[at + 1]
            for n in range(curves[at]):
                at += 2
                column = 2 * state[grid.SPAN] - curves[at] if leftward else curves[at]
                value = picture[column * COLUMN + 1 + (row + n) % ROWS]
                total += curves[at + 1] * (value - picture[column * COLUMN])
            at += 2
            sums[part] = total
            part += 1


def rank(sums: "array[int]", frame: int, state: "array[int]") -> None:
    """Score each direction by its best curve, and note in PEAKS if the score before was a peak.

    A sound that stands still lights only one or two parts of a curve. So the two weakest count
    for 7 twentieths each, the next two for 3, and the strongest for nothing.
    """
    for leftward in range(2):
        best = best_rate = 0
        for rate in range(len(grid.RATES)):
            total, strongest = 0, -grid.SUM_BIAS
            weakest = next_weakest = grid.SUM_BIAS
            for part in range(PARTS):
                value = sums[(leftward * len(grid.RATES) + rate) * PARTS + part]
                value -= grid.SUM_BIAS
                total += value
                strongest = max(strongest, value)
                next_weakest = min(next_weakest, max(weakest, value))
                weakest = min(weakest, value)
            score = (3 * (total - strongest) + 4 * (weakest + next_weakest)) >> 6
            if score > best:
                best, best_rate = score, rate
        last, peak = grid.HISTORY + 3 * leftward, grid.PEAKS + 3 * leftward
        if state[last + 2] and best <= state[last]:
            state[peak], state[peak + 1] = state[last], state[last + 1]
            state[peak + 2] = HALF_WINDOW + 2 - frame
        elif frame == 0:
            state[peak] = 0
        state[last + 2] = int(best > state[last])
        state[last], state[last + 1] = best, best_rate


def still(picture: bytearray, sines: bytes, state: "array[int]") -> int:
    """The strongest straight line across the middle of a curve, in 16ths of the map's units."""
    span, rate = state[grid.SPAN], state[grid.RATE]
    half, middle = min(HALF_WINDOW, 3072 // rate), state[grid.NEWEST] - state[grid.AGE]
    strongest = 0
    for column in range(span >> 2, 2 * span - (span >> 2) + 1, 2):
        total = weights = 0
        for row in range(-half, half + 1):
            sine = sines[(abs(row) * rate + 16) >> 5]
            weight = (65536 - sine * sine) >> 8
            total += weight * (picture[column * COLUMN + 1 + (middle + row) % ROWS] - NEUTRAL)
            weights += weight
        strongest = max(strongest, 16 * total // weights)
    return strongest


def fit(picture: bytearray, sines: bytes, state: "array[int]") -> int:
    """The mean of the map along the steep parts of two axles' curves, in 64ths."""
    span, rate = state[grid.SPAN], state[grid.RATE]
    middle = state[grid.NEWEST] - state[grid.AGE]
    total, weights = 0, 1
    for axle in range(2):
        for row in range(-HALF_WINDOW, HALF_WINDOW + 1):
            u = state[grid.FRONT_AXLE + axle] - grid.AXLE_BIAS + row * rate
            if abs(u) < 2048:
                sine = sines[(abs(u) + 16) >> 5]
                weight = (52480 - sine * sine) >> 8  # it has fallen to nothing at u = 2
                columns = (span * sine + 128) >> 8
                column = span + columns if (u < 0) != state[grid.LEFTWARD] else span - columns
                total += weight * picture[column * COLUMN + 1 + (middle + row) % ROWS]
                weights += weight
    return 64 * total // weights
