"""A simulated mission in words, for the terminal and the report alike."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from wayside.planning.precision import ALL_THE_TIME, day_error, mission_day_error
from wayside.planning.shopping import DARK_DAYS, Panel, Shopping, shopping
from wayside.planning.simulation import Simulation
from wayside.settings import Deployment, Installation
from wayside.settings.power import DAY_S
from wayside_node.store.reader import read_log
from wayside_sim.mission import Outcome

USE_TITLES = {
    "sleep": "board asleep",
    "awake": "waking and reporting",
    "listen": "listening",
    "sensors": "sensors, and waiting for them",
    "features": "computing attributes",
    "decide": "deciding to stop",
    "nb": "naive Bayes",
    "spodes": "SPODEs",
    "flash": "flash",
    "user": "your callback",
    "radio": "Wi-Fi",
    "standby": "wake circuit and standby",
    "isolation": "USB isolation",
    "resistance": "battery's resistance",
    "self_discharge": "self-discharge",
}


@dataclass(frozen=True)
class Verdict:
    headline: str
    detail: str


def percent(part: float, whole: float) -> str:
    if not whole:
        return "-"
    return "<0.1%" if 0 < part / whole < 0.0005 else f"{part / whole:.1%}"


def joules(energy_j: float) -> str:
    """Three digits, with the prefix that suits them."""
    for scale, unit in ((1e3, "kJ"), (1, "J"), (1e-3, "mJ")):
        if energy_j >= scale * 0.9995:
            return f"{energy_j / scale:.3g} {unit}"
    return f"{energy_j * 1e6:.3g} uJ"


def energy_rows(outcome: Outcome) -> list[tuple[str, float]]:
    """Each use that took anything, dearest first."""
    uses = sorted(outcome.energy_j.items(), key=lambda use: -use[1])
    return [(USE_TITLES[use], energy_j) for use, energy_j in uses if energy_j > 0]


def _share_of_time(share: float, bound: str) -> str:
    if share >= ALL_THE_TIME:
        return "all the time"
    return f"for {bound}{share:.{int(share < 0.095)}%} of the time"


def error_of(error: float) -> str:
    return f"±{error:.{int(error < 0.095)}%}"


def _listening(share: float, error: float | None, bound: str = "") -> str:
    if share >= ALL_THE_TIME or error is None:
        return _share_of_time(share, bound)
    return f"{_share_of_time(share, bound)}, which gives a day's total to {error_of(error)}"


def verdict(simulation: Simulation, outcome: Outcome) -> Verdict:
    days, pack = outcome.mission_days, simulation.installation.power.pack
    if outcome.survived:
        headline = (
            f"Lasts the {days:g} days on {pack}, with {outcome.charge_left:.0%} charge left."
        )
    else:
        how = "Shuts down" if outcome.ended_by == "shutdown" else "Browns out"
        headline = f"{how}: alive for {outcome.days_alive:.1f} of the {days:g} days on {pack}."
    if simulation.installation.impossible:
        headline = f"Impossible. {headline}"
    if simulation.listens:
        share = outcome.heard_share * days / outcome.days_alive if outcome.days_alive else 0
        when = "It" if outcome.survived else "Until then it"
        headline += f" {when} listens {_listening(share, mission_day_error(outcome))}."
    if not outcome.vehicles:
        sentences = [
            "No vehicle passed." if simulation.unit == "vehicle" else "It took no sample."
        ]
    else:
        sentences = [*(_heard(outcome) if simulation.listens else _sensed(simulation, outcome))]
    return Verdict(headline, " ".join([*sentences, *_besides(outcome)]))


def found_heard(outcome: Outcome) -> int:
    """One that passed just outside a stretch can be dated inside it, but is no extra find."""
    return min(outcome.found_heard, outcome.vehicles_heard)


def _heard(outcome: Outcome) -> Iterator[str]:
    heard, found = outcome.vehicles_heard, found_heard(outcome)
    some = "all" if 0 < heard == outcome.vehicles else f"{heard:,}"
    yield f"Of {outcome.vehicles:,} vehicles, {some} passed while it listened."
    if not heard:
        return
    false = f"{outcome.false_detections:,}" if outcome.false_detections else "none"
    yield f"It found {percent(found, heard)} of those, and reported {false} that were not there."
    if abs(bias := (found + outcome.false_detections) / heard - 1) >= 0.005:
        yield f"So its counts are {abs(bias):.0%} {'high' if bias > 0 else 'low'}."
    right = percent(outcome.correct, outcome.classified)
    yield f"It classified {outcome.classified:,}, and {right} of those rightly."


def _sensed(simulation: Simulation, outcome: Outcome) -> Iterator[str]:
    yield (
        f"Of {outcome.vehicles:,} {simulation.unit}s it classified {outcome.classified:,}, and "
        f"{outcome.correct:,} of those rightly ({percent(outcome.correct, outcome.classified)})."
    )
    others = (
        ("was unsure of", outcome.count("unsure")),
        ("took for background", outcome.count("background")),
        ("only counted", outcome.count("counted")),
        ("missed", outcome.count("missed")),
        ("counted twice", outcome.counted_twice),
    )
    if rest := [f"{what} {count:,}" for what, count in others if count]:
        yield f"It {', '.join(rest)}."
    if outcome.false_detections:
        yield f"It reported {outcome.false_detections:,} that were not there."
    if outcome.counted_twice > 0.02 * outcome.vehicles:
        yield "To count each once, raise wake.holdoff_ms."


def _besides(outcome: Outcome) -> Iterator[str]:
    directions, speed_error, _ = outcome.motion
    if directions is not None:
        yield f"{directions:.1%} of its directions were right."
    if speed_error is not None:
        yield f"Its median error of speed was {speed_error:.0%}."
    if outcome.vehicles or outcome.logged:
        yield f"Its log holds {outcome.logged:,}."
    if outcome.logged < 0.99 * sum(outcome.reported):
        yield (
            "A reset loses what came since the last flush (log.flush_s), and nothing is written "
            "below log.cutoff_mv."
        )
    singly = sum(record["kind"] == "vehicle" for record in read_log(outcome.files))
    if singly < 0.99 * outcome.logged:
        yield f"The last {singly:,} are there singly, and the rest as totals."


def _full(installed: Installation) -> str:
    return "Full listening" if installed.sensing.audio else "Full effort"


def _panel(panel: Panel) -> str:
    return f"a {panel.watts:g} W panel with {panel.store.pack}"


def needs(installed: Installation, found: Shopping) -> str:
    """The sentence above `shopping_rows`."""
    days = installed.mission_days
    energy = joules(found.mean_mw / 1000 * days * DAY_S)
    said = (
        f"{_full(installed)} at {installed.vehicles_per_day:,g} vehicles a day draws "
        f"{found.mean_mw:.3g} mW, or {energy} in {days:g} days."
    )
    if not found.packs:
        said += " No pack of a sensible size gives that alone."
    if panel := found.panel:
        said += (
            f" The panel is for {panel.sun_hours:g} kWh/m2 a day in winter "
            f"(solar.winter_sun_hours), and its pack for {DARK_DAYS} dark days."
        )
    return said


def shopping_rows(found: Shopping) -> list[tuple[str, str]]:
    """What to buy, and its lines for node.toml."""
    options = [(str(choice.pack), choice.settings) for choice in found.packs]
    options += [(_panel(found.panel), found.panel.settings)] if found.panel else []
    return [
        (title, ", ".join(f"{key} = {json.dumps(value)}" for key, value in settings.items()))
        for title, settings in options
    ]


def one_line(deployment: Deployment, installed: Installation) -> str:
    """What arithmetic expects of a listening node, for `flash`."""
    power, share = installed.power, installed.share
    rate = f"at {installed.vehicles_per_day:,g} vehicles a day"
    said = f"On {power.pack}, {rate}, it will listen "
    # The share rises if the battery's voltage shows that its reserve is really there.
    said += _listening(share, day_error(installed.vehicles_per_day, share), "at least ")
    if not deployment.values.governor.enabled:
        drain_w = (power.full_mw + power.unmetered_mw - power.sunlight_mw) / 1000
        usable_j = power.delivered_j(power.brown_out_charge())
        if usable_j < drain_w * installed.mission_days * DAY_S:
            said += f", but for only {usable_j / drain_w / DAY_S:.1f} days"
            share = 0
    if share >= ALL_THE_TIME:
        return f"{said}."
    found = shopping(deployment, installed)
    options = [str(choice.pack) for choice in found.packs[:2]]
    if panel := found.panel:
        options.append(f"{_panel(panel)} at {panel.sun_hours:g} kWh/m2 a day")
    return f"{said}. {_full(installed)} needs {', or '.join(options)}." if options else f"{said}."
