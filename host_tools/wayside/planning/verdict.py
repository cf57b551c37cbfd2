"""A simulated mission in words, for the terminal and the report alike."""

from dataclasses import dataclass

from wayside.planning.simulation import Simulation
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
    detail = "No vehicle passed." if simulation.unit == "vehicle" else "It took no sample."
    if outcome.vehicles:
        detail = (
            f"Of {outcome.vehicles:,} {simulation.unit}s it classified "
            f"{outcome.classified:,}, and {outcome.correct:,} of those rightly "
            f"({percent(outcome.correct, outcome.classified)})."
        )
        others = (
            ("was unsure of", outcome.count("unsure")),
            ("took for background", outcome.count("background")),
            ("only counted", outcome.count("counted")),
            ("missed", outcome.count("missed")),
            ("counted twice", outcome.counted_twice),
        )
        if rest := [f"{what} {count:,}" for what, count in others if count]:
            detail += f" It {', '.join(rest)}."
    if outcome.false_detections:
        detail += f" It reported {outcome.false_detections:,} that were not there."
    if outcome.counted_twice > 0.02 * outcome.vehicles:
        detail += " To count each once, raise wake.holdoff_ms."
    directions, speed_error, _ = outcome.motion
    if directions is not None:
        detail += f" {directions:.1%} of its directions were right."
    if speed_error is not None:
        detail += f" Its median error of speed was {speed_error:.0%}."
    if outcome.vehicles or outcome.logged:
        detail += f" Its log holds {outcome.logged:,}."
    if outcome.logged < 0.99 * sum(outcome.reported):
        detail += (
            " A reset loses what came since the last flush (log.flush_s), and nothing is written"
            " below log.cutoff_mv."
        )
    return Verdict(headline, detail)
