"""Two microphones' spacing, measured as `count` does it, from a noise that is carried past."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import islice

import numpy as np

from wayside.audio.geometry import Geometry, measure_geometry
from wayside.checkup.findings import Finding
from wayside.checkup.signals import Samples
from wayside_node.audio.framing import blocks_in
from wayside_node.settings import Options
from wayside_node.settings_check import RANGES

_PART = "geometry"
_AGAIN = "Run again with --wait 40, and walk briskly, three metres past them each way."
_MOST_OFFSET_ERROR_US = 90  # an ADC takes its second pin 62 us late, which the node allows for


def check_geometry(
    blocks: Iterator[Samples], options: Options, wait_s: float, ask: Callable[[str], None]
) -> Finding:
    """`blocks` are samples by the two microphones."""
    ask(
        f"Play white noise on a phone. For {wait_s:g} s, carry it to and fro a metre in front of "
        "the microphones, three metres each way. Passing traffic will do as well."
    )
    pair = np.vstack(list(islice(blocks, blocks_in(round(1000 * wait_s)))))
    return judge_geometry(measure_geometry(pair - pair.mean(axis=0)), options)


def judge_geometry(geometry: Geometry | None, options: Options) -> Finding:
    if geometry is None:
        return Finding(_PART, "untested", "Nothing swept past.", _AGAIN)
    measured = asdict(geometry)
    if not geometry.clear:
        detail = "Too little swept past to measure it by."
        return Finding(_PART, "untested", detail, _AGAIN, measured=measured)
    detail = f"{geometry.sweeps} passes put the microphones {geometry.spacing_m:.2f} m apart."
    finding = Finding(_PART, "ok", detail, measured=measured)
    wrong: dict[str, float] = {}
    if not geometry.fits(options.spacing_mm / 1000):
        wrong["spacing_m"] = round(geometry.spacing_m, 2)
    if abs(geometry.offset_us - options.channel_offset_us) > _MOST_OFFSET_ERROR_US:
        finding.detail += f" The second is {geometry.offset_us} us late."
        wrong["channel_offset_us"] = geometry.offset_us
    least_mm, most_mm = RANGES["spacing_mm"]
    if not least_mm <= 1000 * geometry.spacing_m <= most_mm:
        finding.verdict, finding.problem = "fault", "spacing"
        finding.cure = "Mount them 0.3 m apart, in a line along the road."
    elif not geometry.supports_speeds:
        finding.verdict, finding.problem = "warning", "turned"
        finding.detail += f" They are turned {abs(geometry.turn_deg):.0f} degrees from the path."
        finding.cure = "Put their line along the road, or the speeds will be wrong."
    elif wrong:
        finding.verdict, finding.problem = "warning", "spacing"
        finding.cure = "Speeds depend on it. Take the lines under [audio] below."
        finding.settings = {("audio", key): value for key, value in wrong.items()}
    return finding
