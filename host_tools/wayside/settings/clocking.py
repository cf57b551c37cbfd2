"""A board's power against its clock, from the points in its profile."""

from bisect import bisect_left

from wayside.settings.profiles import OVERRIDDEN, Profile
from wayside_node.settings import Settings


def at_clock(board: Profile, clock_hz: int) -> None:
    """Move the profile's power along the line between its points, or beyond the last two."""
    if not clock_hz or "slower" not in board.values:
        return
    own = [board["clock_mhz"], board["awake_mw"], board["idle_mw"]]
    points = [*board["slower"], own]
    mhz = max(clock_hz / 1e6, points[0][0])
    above = min(max(bisect_left([point[0] for point in points], mhz), 1), len(points) - 1)
    low, high = points[above - 1 : above + 1]
    share = (mhz - low[0]) / (high[0] - low[0])
    for column, key in enumerate(("awake_mw", "idle_mw"), 1):
        if board.origins[key] != OVERRIDDEN and mhz != own[0]:
            board.values[key] = round(low[column] + share * (high[column] - low[column]), 1)
            board.origins[key] = f"at {mhz:g} MHz, from the profile's figures at other clocks"


def slow_down(board: Profile, node: Settings) -> None:
    """Have a listening node wait for its sound at the lowest clock that the profile knows."""
    if "slower" not in board.values:
        return
    mhz, _, idle_mw = board["slower"][0]
    node.slow_hz = round(mhz * 1e6)
    if board.origins["idle_mw"] != OVERRIDDEN:
        board.values["idle_mw"], board.origins["idle_mw"] = idle_mw, board.origins["slower"]
