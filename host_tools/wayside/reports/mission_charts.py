"""The charts of a simulated mission."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from math import ceil
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from wayside.planning.efforts import Trial, accuracy, vehicle_j
from wayside.planning.precision import heard_between
from wayside.planning.verdict import energy_rows, joules, percent
from wayside.reports import charts
from wayside.settings.power import DAY_S
from wayside_node.energy.effort import STAGE_NAMES
from wayside_sim.mission import Outcome
from wayside_sim.mission.outcome import Story

_MOST_BARS = 180
_STAGE_COLOURS = ("#ffffff", "#dcecf7", "#fdeec8", "#f7d4bd", "#d9d9d9")


def draw_charge(axes: Any, outcome: Outcome, ungoverned: Outcome | None) -> None:
    days, charge = zip(*(moment[:2] for moment in outcome.timeline), strict=True)
    stages = set()
    for stage, run in groupby(pairwise(outcome.timeline), key=lambda pair: pair[1].stage):
        pairs = list(run)
        stages.add(stage)
        if stage:
            axes.axvspan(pairs[0][0].day, pairs[-1][1].day, color=_STAGE_COLOURS[stage], lw=0)
    axes.plot(days, charge, label="governed" if ungoverned else "charge", lw=2)
    if ungoverned:
        axes.plot(
            *zip(*(m[:2] for m in ungoverned.timeline), strict=True), "--", label="full effort"
        )
    handles = axes.get_legend_handles_labels()[0]
    handles += [
        Patch(color=_STAGE_COLOURS[stage], label=f"stage: {STAGE_NAMES[stage]}")
        for stage in sorted(stages - {0})
    ]
    if len(handles) > 1:
        axes.legend(handles=handles, fontsize="small")
    axes.set(xlim=(0, outcome.mission_days), ylim=(0, 1.03), xlabel="day", ylabel="charge")
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def battery(outcome: Outcome, ungoverned: Outcome | None) -> Figure:
    drawn, (left, right) = charts.figure(1, 2, width_ratios=(3, 2))
    draw_charge(left, outcome, ungoverned)
    for run, style in ((outcome, "-"), (ungoverned, "--")):
        if run:
            right.plot([m.day for m in run.timeline], [m.volts for m in run.timeline], style)
    right.set(xlim=(0, outcome.mission_days), xlabel="day", ylabel="volts, awake")
    return drawn


def heard(outcome: Outcome) -> Figure:
    drawn, axes = charts.figure(height_in=2)
    edges_days = np.linspace(
        0, outcome.mission_days, min(_MOST_BARS, ceil(outcome.mission_days)) + 1
    )
    shares = heard_between(outcome, edges_days * DAY_S)
    axes.stairs(shares, edges_days, fill=True)
    top = min(1.03, 1.3 * shares.max() or 1)
    axes.set(xlim=(0, outcome.mission_days), ylim=(0, top), xlabel="day", ylabel="time heard")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return drawn


def draw_energy(axes: Any, outcome: Outcome) -> None:
    uses, used_j = zip(*reversed(energy_rows(outcome)), strict=True)
    bars = axes.barh(uses, used_j)
    axes.bar_label(
        bars, [f"{joules(j)}, {percent(j, sum(used_j))}" for j in used_j], padding=4, size="small"
    )
    axes.set(xlim=(0, max(used_j) * 1.3), xticks=[])
    axes.spines["bottom"].set_visible(False)
    axes.grid(False)


def energy(outcome: Outcome) -> Figure:
    drawn, axes = charts.figure(height_in=0.4 + 0.26 * len(energy_rows(outcome)))
    draw_energy(axes, outcome)
    return drawn


def draw_efforts(axes: Any, trials: Sequence[Trial], outcome: Outcome) -> None:
    ladder = [trial for trial in trials if not trial.stops_early]
    for trial in ladder:
        # Beside the steep part of the line, and above the level part, clear of the mission's star.
        offset = (
            (7, -5) if trial in ladder[:2] else (-30, 9) if trial is not ladder[-1] else (-4, -15)
        )
        axes.annotate(
            charts.label(trial.title),
            (trial.vehicle_j, trial.accuracy),
            offset,
            textcoords="offset points",
            size="small",
        )
    axes.plot(
        [t.vehicle_j for t in ladder], [t.accuracy for t in ladder], "o-", label="fixed efforts"
    )
    for trial, marker in zip((t for t in trials if t.stops_early), "s^", strict=False):
        axes.plot(trial.vehicle_j, trial.accuracy, marker, label=trial.title)
    if outcome.classified:
        axes.plot(vehicle_j(outcome), accuracy(outcome), "k*", ms=13, label="this mission")
    axes.set(xlabel="energy a vehicle", ylabel="accuracy")
    axes.margins(0.12)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: joules(value) if value else "0"))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    # Above the plot, since a point may fall anywhere in it.
    axes.legend(
        fontsize="small",
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=4,
        frameon=False,
        columnspacing=0.8,
        handletextpad=0.2,
        handlelength=1.5,
    )


def efforts(trials: Sequence[Trial], outcome: Outcome) -> Figure:
    drawn, axes = charts.figure()
    draw_efforts(axes, trials, outcome)
    return drawn


def story(told: Story, classes: Sequence[str]) -> Figure:
    """Each vehicle's belief in its true class. A dot marks each step that went to it."""
    drawn, axes = charts.figure()
    for slot, truth in enumerate(told.truths):
        mine = [(at, step) for at, step in enumerate(told.steps, 1) if step.slot == slot]
        if truth < 0 or not mine:
            continue
        at = [at for at, _ in mine]
        belief = [step.probabilities[truth] for _, step in mine]
        name = f"{slot + 1}: {charts.label(classes[truth])}"
        (line,) = axes.step(
            [*at, len(told.steps) + 1], [*belief, belief[-1]], where="post", label=name
        )
        axes.plot(at[1:], belief[1:], ".", color=line.get_color())
        axes.plot(at[0], belief[0], "D", color=line.get_color())
    axes.set(ylim=(-0.04, 1.04), xlabel="step", ylabel="probability of the true class")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    drawn.legend(loc="outside right upper", fontsize="small", title="vehicle")
    return drawn
