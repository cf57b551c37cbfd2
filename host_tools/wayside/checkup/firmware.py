"""Verdicts on MicroPython, the heap, and the installed node."""

from typing import Any

from wayside.checkup.findings import Finding
from wayside.checkup.probe import Probe
from wayside.checkup.sampling import table_sensors
from wayside.device import fit
from wayside.device.update import Survey
from wayside.errors import WaysideError
from wayside.settings import Installation
from wayside_node.engine.pool import DEFAULT
from wayside_node.settings import Settings
from wayside_sim.runtimes import ScriptError

FLASH = "Run `wayside flash` with this node.toml."
_TIMING_S = 240
_MOST_BUSY = 0.8  # of the processor, for sound alone


def judge_micropython(survey: Survey, node: Settings) -> Finding:
    version = ".".join(map(str, survey.version))
    measured = {"version": version, "machine": survey.machine, "frozen": survey.frozen}
    finding = Finding("MicroPython", "ok", f"{version} on {survey.machine}.", measured=measured)
    try:
        fit.check_board(survey, node.board)
    except WaysideError as error:
        finding.verdict, finding.problem, finding.cure = "fault", "unsuitable", str(error)
    return finding


def judge_heap(
    survey: Survey, installation: Installation, node: Settings, status: dict[str, Any]
) -> Finding:
    measured = {"heap_bytes": survey.heap_bytes, "free_bytes": status.get("free_heap")}
    free = f", {status['free_heap']:,} free beside the node" if "free_heap" in status else ""
    finding = Finding("heap", "ok", f"{survey.heap_bytes:,} bytes{free}.", measured=measured)
    try:
        fit.check_model(survey, installation.classifier.model, node)
    except WaysideError as error:
        finding.verdict, finding.problem, finding.cure = "fault", "too small", str(error)
    else:
        if status.get("paged"):
            finding.verdict, finding.problem = "warning", "paged"
            finding.detail += " The model's tables do not fit it, and are read from flash."
            finding.cure = "Train with a smaller --max-bytes."
    return finding


def judge_self_test(status: dict[str, Any], installation: Installation) -> Finding:
    """`status` is empty if no node runs."""
    part = "self-test"
    if not status:
        return Finding(part, "untested", "No node is running.", FLASH)
    if "safe_mode" in status:
        return Finding(part, "fault", str(status["safe_mode"]), FLASH, "safe mode", status)
    detail = f"Model {status['model']} passed on the {status['kernels']} kernels."
    if status["model"] != f"{installation.classifier.model.crc:08x}":
        detail += " It is not the model of node.toml."
        return Finding(part, "warning", detail, FLASH, "other model", status)
    if status["kernels"] == "plain":
        cure = "The fast ones failed or cannot run here. Try another MicroPython, and flash again."
        return Finding(part, "warning", detail, cure, "slow kernels", status)
    if status.get("last_error"):
        detail += f" The node's last error was {status['last_error']}"
    return Finding(part, "ok", detail, measured=status)


def check_speed(probe: Probe, installation: Installation, node: Settings) -> Finding:
    try:
        bench = probe.call("timings", bool(installation.sensing.audio), wait_s=_TIMING_S)
    except ScriptError as error:
        return Finding("speed", "untested", str(error).splitlines()[-1], FLASH)
    mhz, steps = bench["cpu_mhz"], bench["scheduler_cycles"]
    detail = f"Naive Bayes takes {bench['nb_cycles']:,} cycles"
    if step_cycles := steps.get(node.scheduler or DEFAULT):
        detail += f", a SPODE {step_cycles:,}"
    finding = Finding("speed", "ok", detail + ".", measured=bench)
    if not bench["paged"]:
        finding.settings = {
            ("board", "cycles", key): n for key, n in sorted(bench["cycles"].items())
        }
    if installation.sensing.audio:
        mhz = node.clock_hz // 1_000_000 or mhz
        busy = bench["audio_second_cycles"] / (mhz * 1e6)
        finding.detail = f"{detail}, and a microphone's features {busy:.0%} of {mhz} MHz."
        if busy > _MOST_BUSY:
            finding.verdict, finding.problem = "fault", "too slow"
            finding.cure = "Samples would be lost. Raise board.clock_hz, or use a faster board."
    return finding


def judge_user_sensors(
    probe: Probe, installation: Installation, node: Settings, flashed: bool
) -> list[Finding]:
    """Read each sensor of a table model that has attributes which no ADC pin gives."""
    wanted: dict[tuple[str, int], list[str]] = {}
    for name, source in table_sensors(installation).items():
        if name not in node.inputs:
            wanted.setdefault(source, []).append(name)
    findings = []
    for (sensor, warm_up_ms), names in wanted.items():
        part = f"sensor {sensor}" if sensor else "read_sensor"
        if not flashed:
            findings.append(Finding(part, "untested", "Its code is not installed.", FLASH))
            continue
        rails = [node.rails[sensor]] if sensor in node.rails else []
        values = probe.call("read_sensor", sensor, rails, warm_up_ms, wait_s=warm_up_ms / 1000)
        cure = "Check its wiring and read_sensor in wayside_user.py, or give it [inputs]."
        if isinstance(values, str):
            findings.append(Finding(part, "fault", f"{values}.", cure, "unread"))
        elif missing := [name for name in names if name not in values]:
            detail = f"It gave no {', '.join(missing)}."
            findings.append(Finding(part, "fault", detail, cure, "unread", values))
        else:
            detail = ", ".join(f"{name} = {values[name]}" for name in names) + "."
            findings.append(Finding(part, "ok", detail, measured=values))
    return findings
