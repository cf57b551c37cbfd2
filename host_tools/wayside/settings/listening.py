"""What a node's sensing costs, by arithmetic. Its governor starts from this, and then learns."""

import math

from wayside.settings.reader import Deployment
from wayside.settings.sensors import Sensing
from wayside_node.audio import framing, prices
from wayside_node.power.latch import CLOSING_MS
from wayside_node.power.schedule import GUARD_S
from wayside_node.settings import NO_PIN, Options, Settings
from wayside_sim.mission import Draw

_DAY_S = 86_400
_LINGER_S = 2.0  # after its trigger, unless a stop rule ends that early
_EARLY_LINGER_S = 0.8
_VEHICLE_S = 0.03  # awake, to find, classify and log one


def listening_mw(draw: Draw, audio: Options, node: Settings) -> float:
    """While the sensors run. The processor waits at its low clock, and works at the full one."""
    frames = framing.BLOCK // framing.FRAME
    cycles = prices.PASS_CYCLES + frames * (prices.FRAME_CYCLES + prices.SPECTRUM_CYCLES)
    if audio.second_microphone_pin != NO_PIN:
        cycles += prices.SIGN_CYCLES + prices.MAP_CYCLES + prices.I2S_CYCLES * audio.i2s
    working = min(1.0, cycles / (node.cpu_mhz * 1000 * framing.BLOCK_MS))
    sensors_mw = draw.standby_mw + sum(rail.on_mw for rail in draw.rails.values())
    return draw.idle_mw + working * (draw.awake_mw - draw.idle_mw) + sensors_mw


def _boot_mj(draw: Draw) -> float:
    return (draw.latching.boot_ms + CLOSING_MS) / 1000 * draw.awake_mw if draw.latching else 0.0


def sensing_mw(
    deployment: Deployment, draw: Draw, senses: Sensing, node: Settings, floor_mw: float
) -> float:
    """What full effort adds to the floor, on average."""
    traffic, audio = deployment.values.traffic, senses.audio
    triggers_per_s = (traffic.vehicles_per_day + traffic.false_triggers_per_day) / _DAY_S
    if node.wake == "timer":
        triggers_per_s = 1000 / node.poll_ms
    if not audio:
        return triggers_per_s * (min(senses.full_uj, node.sensor_uj) / 1000 + _boot_mj(draw))
    added_mw = listening_mw(draw, audio, node) - floor_mw
    work_mw = triggers_per_s * _VEHICLE_S * draw.awake_mw
    if node.wake == "always":
        return added_mw + work_mw
    wake_s = 2 * traffic.lead_s + (_LINGER_S if node.stop == "none" else _EARLY_LINGER_S)
    awake = -math.expm1(-triggers_per_s * wake_s)  # wakes overlap on a busy road
    # Between vehicles a latched node boots again or sleeps, whichever is cheaper.
    between_mw = min(triggers_per_s * _boot_mj(draw), draw.sleep_mw)
    return awake * added_mw + (1 - awake) * between_mw + work_mw


def stretch_mj(draw: Draw, audio: Options, node: Settings) -> float:
    """What it costs to begin and end a stretch of listening, whatever its length."""
    warm_up_mj = audio.warm_up_ms / 1000 * draw.awake_mw
    if node.wake == "always":
        return _boot_mj(draw) + warm_up_mj + 2 * GUARD_S * listening_mw(draw, audio, node)
    # It measures the noise floor. With a latch it must also wake at the end, to mute its trigger.
    return 2 * _boot_mj(draw) + warm_up_mj + 0.5 * listening_mw(draw, audio, node)
