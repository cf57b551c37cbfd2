"""Checking a wired board against its node.toml, for `wayside doctor --board`."""

from collections.abc import Callable
from contextlib import closing, suppress
from itertools import islice
from typing import Any

import numpy as np

from wayside.checkup import firmware, i2s, power, sampling, sensors
from wayside.checkup.findings import Checkup, Finding
from wayside.checkup.geometry import check_geometry
from wayside.checkup.probe import DARK_BLOCKS, Probe
from wayside.device.console import Console, NoNode
from wayside.device.maintenance import await_node, stopped
from wayside.device.ports import find_port
from wayside.device.update import Survey, launcher_source
from wayside.settings import Installation
from wayside_node.audio.framing import blocks_in
from wayside_node.settings import NO_PIN, Settings, parse_settings

__all__ = ["Checkup", "Finding", "check_board"]

_ANSWER_S = 10
_FLOATING_COUNTS = 1000  # between pulled down and pulled up


def _floating(probe: Probe, wires: list[sampling.Wire]) -> set[int]:
    """The pins that nothing drives. Only an RP2's ADC is known to read a pulled pin."""
    if not probe.adc:
        return set()
    rails = sorted({wire.rail_pin for wire in wires if wire.rail_pin is not None})
    probe.call("drive", rails, True)
    pulled = {wire.pin: probe.call("pulled", wire.pin, True) for wire in wires}
    probe.call("drive", rails, False)
    return {
        pin for pin, (down, up) in pulled.items() if up > 3900 and up - down > _FLOATING_COUNTS
    }


def _analog_geometry(
    probe: Probe,
    node: Settings,
    pair: list[sampling.Wire],
    wait_s: float,
    ask: Callable[[str], None],
) -> Finding:
    pins, rails = [wire.pin for wire in pair], list(node.rails.values())
    with closing(probe.watch(pins, rails, NO_PIN, "none")) as blocks:
        warm = islice(blocks, DARK_BLOCKS + blocks_in(node.audio.warm_up_ms), None)
        lanes = (np.column_stack([block.counts[pin] for pin in pins]) for block in warm)
        return check_geometry(lanes, node.audio, wait_s, ask)


def _check_sensors(
    probe: Probe,
    node: Settings,
    wires: list[sampling.Wire],
    wait_s: float,
    ask: Callable[[str], None],
) -> list[Finding]:
    trigger_pin = sampling.trigger_pin_of(node)
    if not wires and trigger_pin == NO_PIN:
        return []
    heard = sampling.listen(probe, node, wires, wait_s, ask)
    floating = _floating(probe, wires)
    findings = [sensors.judge_sensor(wire, heard, wire.pin in floating) for wire in wires]
    both_work = not {finding.problem for finding in findings[:2]} & {"dead", "clipping"}
    if wires[1:] and wires[1].name == sampling.SECOND_MICROPHONE and both_work:
        spacing_m = node.audio.spacing_mm / 1000
        findings.insert(2, sensors.judge_pair(wires[0], wires[1], heard, spacing_m))
        if wait_s and findings[2].verdict != "fault":
            findings.insert(3, _analog_geometry(probe, node, wires[:2], wait_s, ask))
    if trigger_pin != NO_PIN:
        floats = probe.call("pulled", trigger_pin, False) == [0, 1]
        findings.append(sensors.judge_trigger(node, heard, floats))
    return findings


def _check_wiring(
    probe: Probe,
    installation: Installation,
    flashed: bool,
    wait_s: float,
    ask: Callable[[str], None],
) -> list[Finding]:
    node = parse_settings(installation.settings)
    findings = [power.check_supply(probe, installation, node)]
    if node.audio.i2s:
        findings += i2s.check_microphones(probe.board.repl, node, wait_s, ask)
    findings += _check_sensors(probe, node, sampling.wires_of(installation, node), wait_s, ask)
    if not installation.sensing.audio:
        findings += firmware.judge_user_sensors(probe, installation, node, flashed)
    clock = power.check_clock(probe, node) if node.rtc else None
    findings += power.check_on_battery(probe, installation, node, wait_s, ask)
    return findings + ([power.kept_time(probe, node, clock)] if clock else [])


def _started(port: str) -> dict[str, Any]:
    """The status of the board's node, which is started if it was stopped. Empty if it has none."""
    with suppress(NoNode), Console(port) as console:
        console.write(b"\x02\r\n")  # a prompt answers this at once
        return console.ask("status", "status", _ANSWER_S)
    with stopped(port) as board:
        installed = Survey.of(board).main.startswith(launcher_source().partition(b".")[0])
    with suppress(NoNode):
        return await_node(port) if installed else {}
    return {}


def check_board(
    installation: Installation,
    port: str | None = None,
    *,
    wait_s: float = 20,
    ask: Callable[[str], None] = lambda _: None,
) -> Checkup:
    """Check the board, and leave its node running if it has one.

    `ask` tells the user to clap, walk past, stamp or pull the cable. Each has `wait_s`.
    """
    port, node = find_port(port), parse_settings(installation.settings)
    status = _started(port)
    with stopped(port) as board:
        survey = Survey.of(board)
        findings = [firmware.judge_micropython(survey, node)]
        if findings[0].verdict != "fault":  # on another board the pins may do other things
            findings.append(firmware.judge_heap(survey, installation, node, status))
            findings.append(firmware.judge_self_test(status, installation))
            probe = Probe(board, survey.machine)
            findings += _check_wiring(probe, installation, bool(status), wait_s, ask)
            if status:  # last, since it fills the heap
                findings.append(firmware.check_speed(probe, installation, node))
    if status:
        await_node(port)
    return Checkup(findings)
