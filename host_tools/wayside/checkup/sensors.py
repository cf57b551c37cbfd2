"""Verdicts on the sensors and the trigger, from what was heard."""

import math

from wayside.checkup import signals
from wayside.checkup.findings import Finding, Verdict
from wayside.checkup.sampling import GEOPHONE, PAIR, Heard, Wire, joined
from wayside.checkup.signals import FRAME_MS, FULL_SCALE, Quiet, volts
from wayside_node.audio.framing import RATE_HZ
from wayside_node.settings import Settings

_DEAD_COUNTS = 1.5  # rms, as the node judges it
_NOISY_COUNTS = 200  # rms, which leaves a vehicle 20 dB
_MOST_CLIPPED = 0.002
_LEAST_HEADROOM_COUNTS = 500
_SLOW_MS = 400  # in which a vehicle at 50 km/h goes 5 m
_SOUND_M_S = 343
_ALIKE = 0.9

Problem = tuple[Verdict, str, str, str]
"""A verdict, the problem's name, what was seen, and the cure."""


def _signal_problem(wire: Wire, quiet: Quiet, floats: bool, knocked: bool) -> Problem | None:
    wiring = f"Check its supply, its ground, and its wire to GP{wire.pin}."
    if floats:
        return "fault", "dead", f"Nothing drives GP{wire.pin}.", wiring
    if quiet.clipped > 0.99 and signals.at_rail(quiet.bias):
        verdict: Verdict = "fault" if wire.listens else "warning"
        return verdict, "dead", f"It is stuck at {volts(quiet.bias)} V.", wiring
    if quiet.drifts and wire.listens:
        seen = "It was still drifting seconds after it was powered."
        return "fault", "slow", seen, "Fit a smaller coupling capacitor, or leave it powered."
    if not wire.listens:
        return None
    if quiet.clipped > _MOST_CLIPPED:
        seen = f"{quiet.clipped:.1%} of its samples reach a rail, with nothing to hear."
        return "fault", "clipping", seen, "Lower its gain, and bias it to half of 3.3 V."
    if quiet.noise < _DEAD_COUNTS and not knocked:
        return "fault", "dead", "It gives a steady voltage and no sound.", wiring
    return None


def _settling_problem(wire: Wire, settling_ms: int) -> Problem | None:
    if settling_ms > wire.warm_up_ms + FRAME_MS:
        seen = f"The node waits only {wire.warm_up_ms} ms for it."
        return "fault", "slow", seen, "Take the warm_up_ms below, or fit a quicker part."
    if wire.listens and settling_ms > _SLOW_MS:
        seen = "The start of each vehicle is lost meanwhile."
        return "warning", "slow", seen, "An analog MEMS microphone settles sooner."
    return None


def _doubt(wire: Wire, quiet: Quiet, missed: bool, always_on: bool) -> Problem | None:
    if always_on:
        seen = f"It also works while GP{wire.rail_pin} is low, and so would drain the battery."
        return "warning", "always on", seen, "Power it from that pin, or remove its power_pin."
    if not wire.listens:
        return None
    if quiet.noise > _NOISY_COUNTS:
        cure = "If the room was quiet, lower its gain and shorten its wires."
        return "warning", "noisy", "That leaves little room for a vehicle.", cure
    if min(quiet.bias, FULL_SCALE - quiet.bias) < _LEAST_HEADROOM_COUNTS:
        return "warning", "off centre", "It will clip on one side.", "Bias it to half of 3.3 V."
    if quiet.noise < _DEAD_COUNTS:
        return "warning", "faint", "The node would take it for dead in quiet.", "Raise its gain."
    if missed:
        seen = f"No {'stamp' if wire.name == GEOPHONE else 'clap'} stood out of that noise."
        return "warning", "deaf", seen, "Try again, harder. Then check the sensor itself."
    return None


def judge_sensor(wire: Wire, heard: Heard, floats: bool) -> Finding:
    quiet, asked = heard.rest(wire.pin), heard.stamp if wire.name == GEOPHONE else heard.clap
    knocked = wire.listens and heard.knocked(wire.pin, asked)
    finding = Finding(
        wire.name,
        "ok",
        f"GP{wire.pin}: bias {volts(quiet.bias)} V, noise {quiet.noise:.1f} counts rms",
        measured={
            "pin": wire.pin,
            "bias_counts": round(quiet.bias),
            "noise_counts": round(quiet.noise, 1),
            "clipped_share": round(quiet.clipped, 4),
        },
    )
    if asked and wire.listens:
        peak = abs(joined(asked, wire.pin) - quiet.bias).max()
        finding.measured["peak_counts"] = round(peak)
    problem = _signal_problem(wire, quiet, floats, knocked)
    always_on = False
    if wire.rail_pin is not None and not problem:
        dark = Quiet.of(joined(heard.dark, wire.pin))
        always_on = abs(dark.bias - quiet.bias) < 32 and dark.noise >= max(
            quiet.noise / 2, _DEAD_COUNTS
        )
        blocks = heard.warming + heard.quiet
        ends_ms = [block.end_ms for block in blocks]
        settling_ms = signals.settling_ms([b.counts[wire.pin] for b in blocks], ends_ms, quiet)
        finding.measured["settling_ms"] = settling_ms
        if settling_ms is not None and not always_on:
            finding.detail += f", settled in {settling_ms} ms"
            problem = _settling_problem(wire, settling_ms)
            # A quarter more, since capacitors change with the cold.
            warm_up_ms = 10 * math.ceil(max(settling_ms, FRAME_MS) * 1.25 / 10)
            finding.settings["sensors", wire.sensor, "warm_up_ms"] = warm_up_ms
    finding.detail += "."
    problem = problem or _doubt(wire, quiet, bool(asked) and not knocked, always_on)
    return _with(finding, problem)


def _with(finding: Finding, problem: Problem | None) -> Finding:
    if problem:
        finding.verdict, finding.problem, seen, finding.cure = problem
        finding.detail = f"{finding.detail} {seen}".strip()
    return finding


def judge_pair(first: Wire, second: Wire, heard: Heard, spacing_m: float) -> Finding:
    """Whether two working microphones are two, and the right way round."""
    alike = signals.likeness(*(joined(heard.quiet, wire.pin) for wire in (first, second)))
    finding = Finding(PAIR, "ok", "", measured={"likeness": round(alike, 2)})
    pins = f"GP{first.pin} and GP{second.pin}"
    same: Problem = ("fault", "identical", f"{pins} carry one signal.", "Give each its own wire.")
    claps = [joined(heard.clap, wire.pin) for wire in (first, second)]
    onsets = [heard.rest(w.pin).knock_at(c) for w, c in zip((first, second), claps, strict=True)]
    if onsets[0] is None or onsets[1] is None:
        # Two microphones also share a room's hum, and only a clap would tell.
        unheard: Problem = ("untested", "", "No clap reached both.", "Run again, and clap.")
        return _with(finding, ("warning", *same[1:]) if alike > _ALIKE else unheard)
    due = spacing_m / _SOUND_M_S * RATE_HZ
    late, inverted = signals.delay(
        claps[0], claps[1], min(onsets[0], onsets[1]), round(2 * due) + 2
    )
    turns = list(heard.clap[0].counts)  # the one converter takes the pins in turn
    true_late = late + (turns.index(second.pin) - turns.index(first.pin)) / len(turns)
    path_m = abs(true_late) / RATE_HZ * _SOUND_M_S
    finding.measured |= {"delay_samples": round(true_late, 1), "path_m": round(path_m, 2)}
    if abs(late) <= 1:
        again: Problem = (
            "untested",
            "",
            "The clap reached both at once.",
            "Clap further to the left.",
        )
        return _with(finding, same if alike > _ALIKE else again)
    near = first if late > 0 else second
    finding.detail = f"The clap reached GP{near.pin} first, by {path_m:.2f} m."
    if inverted:
        return _with(
            finding, ("warning", "inverted", "One gave it upside down.", "Use two of one part.")
        )
    if late < 0:
        seen = "Every direction would be reversed."
        return _with(finding, ("fault", "swapped", seen, "Swap their wires."))
    if abs(true_late - due) > max(1.5, due / 4):
        cure = "Measure it, since speeds depend on it. Or else clap in line with both."
        return _with(finding, ("warning", "spacing", f"spacing_m is {spacing_m:g}.", cure))
    return finding


def judge_trigger(node: Settings, heard: Heard, floats: bool) -> Finding:
    edges = sum(block.trigger_edges for block in heard.quiet)
    rests_high = heard.quiet[-1].trigger_high
    fired = heard.trigger_moved(heard.clap + heard.stamp)
    finding = Finding(
        "trigger",
        "ok",
        f"GP{node.trigger_pin} rests {'high' if rests_high else 'low'}"
        + ", and fired" * (fired and not edges)
        + ".",
        measured={
            "rests_high": rests_high,
            "quiet_edges": edges,
            "fired": fired,
            "floats": floats,
        },
    )
    wiring = f"Check the wake circuit's supply, and its wire to GP{node.trigger_pin}."
    if edges:
        seen = f"It changed {edges} times in a quiet second, and would keep the node awake."
        return _with(
            finding,
            ("fault" if edges > 4 else "warning", "chattering", seen, "Raise its threshold."),
        )
    if rests_high == node.trigger_high:
        if fired:
            finding.settings["wake", "trigger_high"] = not rests_high
            seen = "node.toml expects it the other way up."
            return _with(finding, ("fault", "inverted", seen, "Take the trigger_high below."))
        cure = f"Raise its threshold. {wiring}"
        return _with(finding, ("fault", "stuck", "That is its active level.", cure))
    if fired:
        return finding
    if not heard.stamp:
        return _with(finding, ("untested", "", "It was not set off.", "Run again with --wait."))
    if floats:
        return _with(finding, ("fault", "dead", "It never fired, and nothing drives it.", wiring))
    return _with(finding, ("fault", "dead", "It never fired.", f"Lower its threshold. {wiring}"))
