"""Verdicts on the supply, the battery, the latch and the real-time clock."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from wayside.checkup.findings import Finding
from wayside.checkup.probe import Probe
from wayside.checkup.signals import FULL_SCALE
from wayside.device.link import BoardLost
from wayside.errors import WaysideError
from wayside.settings import Installation
from wayside_node.power.chips import Chip, open_chip
from wayside_node.settings import NO_PIN, Settings

_VSYS_PIN, _VBUS_PIN, _RADIO_SELECT_PIN = 29, 24, 25
_USB_V = (4.1, 5.3)  # 4.4 to 5.5 V, less the board's diode
_MARGIN = 0.05  # for the ADC, whose reference is the 3.3 V rail
_REPLUG_S = 120
_MOST_CLOCK_ERROR_S = 60
_ALARM_S = 2


def _supply_pin(probe: Probe, node: Settings) -> int:
    if node.supply_pin != NO_PIN or node.board == "portable":
        return node.supply_pin
    if node.board.endswith("_w"):
        probe.call("drive", [_RADIO_SELECT_PIN], True)  # which connects the divider
    return _VSYS_PIN


def _volts(counts: int, node: Settings) -> float:
    return round(counts * node.supply_full_scale_mv / FULL_SCALE / 1000, 2)


def check_supply(probe: Probe, installation: Installation, node: Settings) -> Finding:
    """With every sensor powered, so that a short on a rail shows."""
    pin = _supply_pin(probe, node)
    rails = sorted(set(node.rails.values()))
    levels = probe.call("drive", rails, True)
    volts = _volts(probe.call("level", pin), node) if pin != NO_PIN else None
    probe.call("drive", rails, False)
    measured = {"volts": volts}
    if shorted := [f"GP{rail}" for rail, high in zip(rails, levels, strict=True) if not high]:
        cure = "Look for a short to ground. A part of over a few mA needs a load switch."
        return Finding(
            "supply", "fault", f"{', '.join(shorted)} cannot rise.", cure, "short", measured
        )
    if volts is None:
        return Finding("supply", "untested", "No pin measures it.", "Set board.supply_pin.")
    if pin != _VSYS_PIN:
        return _judge_battery("supply", volts, installation, node)
    if _USB_V[0] <= volts <= _USB_V[1]:
        return Finding("supply", "ok", f"VSYS is {volts} V on USB.", measured=measured)
    detail = f"VSYS is {volts} V on USB, where about 4.7 V is usual."
    cure = "Unplug it now. Check that the battery is isolated from USB, and look for a short."
    return Finding(
        "supply", "fault", detail, cure, "low" if volts < _USB_V[0] else "high", measured
    )


def _judge_battery(part: str, pin_v: float, installation: Installation, node: Settings) -> Finding:
    volts = round(pin_v + node.supply_drop_mv / 1000, 2)
    full_v, half_v = (installation.power.terminal_v(charge) for charge in (1, 0.5))
    detail = f"The battery gives {volts} V; a new one of node.toml's gives {full_v:.2f} V."
    finding = Finding(
        part, "ok", detail, measured={"volts": volts, "full_volts": round(full_v, 2)}
    )
    if volts * 1000 <= node.cutoff_mv:
        finding.verdict, finding.problem = "fault", "flat"
        finding.cure = "The node would write no log. Fit new cells, or correct [battery]."
    elif volts > full_v * (1 + 2 * _MARGIN):
        finding.verdict, finding.problem = "warning", "other battery"
        finding.cure = "Correct [battery], which the governor goes by."
    elif volts < half_v * (1 - _MARGIN):
        finding.verdict, finding.problem = "warning", "weak"
        finding.cure = "Fit new cells, or correct [battery]."
    return finding


def _come_back(probe: Probe) -> Any:
    """The probe's notes, once the board is plugged in again."""
    deadline_s = time.monotonic() + _REPLUG_S
    while True:
        probe.board.close()
        try:
            return probe.call("take_notes")
        except WaysideError:  # the port is away, or briefly busy or not yet ours
            if time.monotonic() > deadline_s:
                raise
            time.sleep(0.5)


def _pins(pin: int) -> list[int]:
    return [pin] * (pin != NO_PIN)


def check_on_battery(
    probe: Probe,
    installation: Installation,
    node: Settings,
    wait_s: float,
    ask: Callable[[str], None],
) -> list[Finding]:
    """USB hides both the battery and the latch, so the user has to pull the cable."""
    if node.board == "portable" and node.hold_pin == NO_PIN:
        return []
    hold, holds = f"GP{node.hold_pin}", _pins(node.hold_pin)
    if not all(probe.call("drive", holds, True)):
        return [Finding("latch", "fault", f"{hold} cannot rise.", "Look for a short.", "short")]
    parts = ["battery", "latch"] if holds else ["battery"]

    def untested(
        why: str, cure: str = "Run again, and pull the cable when asked."
    ) -> list[Finding]:
        return [Finding(part, "untested", why, cure) for part in parts]

    if node.board == "portable":
        return untested("This board cannot sense USB.", "Pull the cable, and watch it work.")
    if not wait_s:
        return untested("It can be tried only without USB.")
    probe.call("take_notes")  # of a run that was given up
    vbus_pin = NO_PIN if node.board.endswith("_w") else _VBUS_PIN
    pins = (vbus_pin, _supply_pin(probe, node), holds, _pins(node.mute_pin))
    ask("With the battery in, pull the USB cable. Wait ten seconds, and plug it in again.")
    try:
        probe.call("on_battery", round(wait_s * 1000), *pins, wait_s=wait_s)
        return untested("The cable was not pulled.")
    except BoardLost:
        notes = _come_back(probe)
    if notes is None:
        cure = "Check the cells, and their way to VSYS."
        cure += f" Check the wire from {hold} to the latch." * len(holds)
        return [Finding(parts[-1], "fault", "The board went off without USB.", cure, "no power")]
    if notes["early"]:
        return untested("The cable came back too soon.")
    findings = [_judge_battery("battery", _volts(notes["counts"], node), installation, node)]
    if notes["stayed_on"]:
        cure = "Look for a way round the latch to VSYS, or a clock's INT that is stuck low."
        findings.append(Finding("latch", "fault", f"It stayed on with {hold} low.", cure, "stuck"))
    elif holds:
        findings.append(Finding("latch", "ok", f"{hold} held the board on, and let it go off."))
    return findings


class _Bus:
    """The board's I2C bus, for the firmware's own drivers to use from here."""

    def __init__(self, probe: Probe, node: Settings) -> None:
        self._probe, self._pins = probe, (node.sda_pin, node.scl_pin)

    def _transfer(self, address: int, register: int, data: int | list[int]) -> bytes:
        answer = self._probe.call("i2c", *self._pins, address, register, data)
        if answer is None:
            raise OSError
        return bytes(answer)

    def readfrom_mem(self, address: int, register: int, count: int) -> bytes:
        return self._transfer(address, register, count)

    def writeto_mem(self, address: int, register: int, data: bytes) -> None:
        self._transfer(address, register, list(data))


def _try_clock(chip: Chip, probe: Probe) -> Finding:
    before_s = chip.read()
    error_s = round(before_s - time.time()) if before_s else None
    if not before_s:
        chip.set(round(time.time()))
    started_s = chip.read()
    chip.wake_at(started_s + _ALARM_S)
    probe.call("pause", 1000 * _ALARM_S + 200)
    ended_s, alarmed = chip.read(), chip.alarmed()
    chip.cancel()
    measured = {"error_s": error_s, "ticked_s": ended_s - started_s, "alarmed": alarmed}
    if not started_s or ended_s <= started_s:
        return Finding(
            "clock", "fault", "It does not tick.", "Check its crystal.", "stopped", measured
        )
    if not alarmed:
        cure = "Check that rtc.chip names this part."
        return Finding("clock", "fault", "Its alarm did not go off.", cure, "no alarm", measured)
    shown = datetime.fromtimestamp(ended_s, UTC)
    detail = f"It shows {shown:%Y-%m-%d %H:%M:%S} UTC, and its alarm works."
    if error_s is None:
        cure = "If it was set before, replace its cell."
        return Finding(
            "clock", "warning", f"It had no time, and was set. {detail}", cure, "unset", measured
        )
    if abs(error_s) > _MOST_CLOCK_ERROR_S:
        detail += f" It is {error_s:+,} s from this computer's."
        return Finding("clock", "warning", detail, "`wayside flash` sets it.", "wrong", measured)
    return Finding("clock", "ok", detail, measured=measured)


def check_clock(probe: Probe, node: Settings) -> Finding:
    chip = open_chip(node.rtc, _Bus(probe, node))
    try:
        return _try_clock(chip, probe)
    except OSError:
        detail = f"No {node.rtc} answers at {chip.address:#x}."
        cure = f"Check its supply, SDA on GP{node.sda_pin}, SCL on GP{node.scl_pin}, and rtc.chip."
        return Finding("clock", "fault", detail, cure, "absent")


def kept_time(probe: Probe, node: Settings, clock: Finding) -> Finding:
    """The clock's finding again, now that the board may have been off."""
    try:
        if clock.verdict == "fault" or open_chip(node.rtc, _Bus(probe, node)).read():
            return clock
    except OSError:
        pass
    detail = "It lost the time while the board was off."
    return Finding("clock", "fault", detail, "Replace its cell.", "no cell", clock.measured)
