"""What a board is told of its real-time clock and its power latch."""

from typing import TYPE_CHECKING

from wayside.modelfile import Classifier
from wayside.settings import schema
from wayside.settings.profiles import OVERRIDDEN, Profile, profile
from wayside.settings.reader import Deployment
from wayside.settings.sensors import Sensing
from wayside_node.audio.framing import blocks_in
from wayside_node.audio.front_end import FrontEnd
from wayside_node.settings import NO_PIN, Settings
from wayside_node.settings_check import RANGES

if TYPE_CHECKING:
    from wayside.settings.power import Power

# From power to the first step of a wake on the emulated Pico, with stock MicroPython and with a
# frozen image. `python -m benchmarks.latch_board boots` measures them. A stock Pico cannot hold
# the sweep beside a latch, so that figure is assumed, for a Pico 2.
BOOT_MS = {"table": (1640, 410), "passes": (2370, 580), "sweep": (2800, 790)}
# A block takes 2 KB for each pin. More would leave a stock Pico so little heap that it boots
# slowly, and a frozen one needs no more.
_STOCK_BLOCKS_IN_ALL = 14
_FROZEN_BLOCKS_EACH = 9
_HEARTBEAT_S = 3600  # each measures the noise floor, and a wake may be hours from the last
_LEAST_WASTE_MW = 0.25
_WASTE_MARGIN = 3  # over what the expected false triggers cost


def kind_of(senses: Sensing) -> str:
    """A key of BOOT_MS."""
    if not senses.audio:
        return "table"
    return "passes" if senses.audio.second_microphone_pin == NO_PIN else "sweep"


def latch_profile(deployment: Deployment, senses: Sensing) -> Profile:
    stated, always = deployment.values.latch, deployment.values.wake.mode == "always"
    latch = profile("latch", "timer" if always else "reference", stated.given())
    latch.values["boot_ms"] = stated.boot_ms or BOOT_MS[kind_of(senses)][stated.frozen]
    emulated = f"on the emulated Pico, with {'a frozen' if stated.frozen else 'the stock'} image"
    latch.origins["boot_ms"] = OVERRIDDEN if stated.boot_ms else emulated
    return latch


def fit_clock(rtc: schema.Rtc, node: Settings) -> None:
    if rtc.chip:
        node.rtc, node.sda_pin, node.scl_pin = rtc.chip, rtc.sda_pin, rtc.scl_pin
        node.crystal_ff = round(rtc.crystal_pf * 1000)


def fit_latch(
    deployment: Deployment, model: Classifier, senses: Sensing, supply: "Power", node: Settings
) -> None:
    values, latching = deployment.values, supply.draw.latching
    stated = values.latch
    assert latching
    if kind_of(senses) == "sweep" and node.board == "pico" and not stated.frozen:
        raise deployment.refusal(
            "latch.enabled",
            "with two microphones needs more RAM than stock MicroPython leaves a Pico. Install "
            "the image of `wayside freeze`, and set latch.frozen = true.",
            "audio.second_microphone_pin",
        )
    node.hold_pin, node.check_s = stated.hold_pin, stated.check_s
    if stated.mute_pin is not None:
        node.mute_pin = stated.mute_pin
    if values.log.heartbeat_s is None:
        node.heartbeat_s = _HEARTBEAT_S
    node.off_uw = deployment.fitted("off_uw", latching.off_mw * 1000, "latch.off_mw")
    wake_mj = (latching.boot_ms + 1000) / 1000 * supply.draw.awake_mw
    expected_mw = values.traffic.false_triggers_per_day * wake_mj / 86_400
    waste_mw = stated.waste_mw or max(_LEAST_WASTE_MW, _WASTE_MARGIN * expected_mw)
    node.waste_uw = min(round(waste_mw * 1000), RANGES["waste_uw"][1])
    if senses.audio and not senses.audio.i2s and node.wake == "pin" and stated.backlog_ms != 0:
        channels = FrontEnd(model.model).channels
        node.backlog_pins = list(senses.audio.stream_pins([each.sensor for each in channels]))
        stock_blocks = _STOCK_BLOCKS_IN_ALL // len(node.backlog_pins)
        node.backlog_blocks = _FROZEN_BLOCKS_EACH if stated.frozen else stock_blocks
        if stated.backlog_ms:
            node.backlog_blocks = blocks_in(stated.backlog_ms) + 1  # one is always being filled
