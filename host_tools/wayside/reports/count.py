"""A counted recording as a page: what the detector saw, with the vehicles on it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator
from scipy.ndimage import uniform_filter1d

from wayside.counting import Count, Counted
from wayside.counting.maps import STRIP_S, SoundMap
from wayside.counting.writing import clock, findings, in_words, score_rows
from wayside.reports import charts
from wayside.reports.page import Page
from wayside_sim.scoring import LEFT, RIGHT, Crossing, match

_COLOURS = {RIGHT: charts.COLOURS[0], LEFT: charts.COLOURS[1], None: charts.COLOURS[2]}
_ARROWS = {RIGHT: "→", LEFT: "←", None: ""}
_GREY = "#777777"
_INTERVALS_S = (60, 300, 900, 3600, 86_400)
_MOST_BARS = 100
_CAPTION_S = 3.0  # about how much of a strip one caption covers


def count_page(counted: Count, truth: Sequence[Crossing] | None = None) -> Page:
    """`counted` must have been made with `maps=True`."""
    setup = counted.setup
    microphones = "One microphone"
    if setup.spacing_m:
        microphones = f"Two microphones, {setup.spacing_m:.2f} m apart"
    page = Page(Path(counted.recording).name, f"{microphones}; gain {setup.gain_db:g} dB")
    page.verdict(in_words(counted))
    for line in (*findings(counted), *counted.cautions):
        page.text(line)
    if truth is not None:
        page.figures((value, name) for name, value in score_rows(counted.scores(truth)))
    if counted.duration_s > 5 * STRIP_S:
        page.chart(*_over_time(counted))
    page.heading("The sound map")
    if setup.spacing_m:
        page.text(
            "The map is dark where the two microphones hear the same sound with that delay. A "
            "vehicle draws an S, and passes where it crosses the middle. A sound that stands "
            "still draws a level line. Above each vehicle are its direction, km/h and label."
        )
    else:
        page.text("With one microphone the map is the level, and a vehicle is a peak.")
    if truth is not None:
        page.text("A dot is a true vehicle that was found. A cross is one that was missed.")
    if len(counted.maps) * STRIP_S < counted.heard_s - 1:
        page.text(f"These are {len(counted.maps)} minutes at even intervals.")
    times_s = [one.time_s for one in truth or ()]
    found = {true for true, _ in match(times_s, [one.time_s for one in counted.vehicles])}
    marks = [(time_s, index in found) for index, time_s in enumerate(times_s)]
    for sound_map in counted.maps:
        page.chart(*strip(counted, sound_map, marks))
    return page


def _over_time(counted: Count) -> tuple[Any, str]:
    fitting = (s for s in _INTERVALS_S if counted.duration_s <= _MOST_BARS * s)
    interval_s = next(fitting, _INTERVALS_S[-1])
    drawn, axes = charts.figure(height_in=2.2)
    ways = [way for way in _COLOURS if any(one.direction == way for one in counted.vehicles)]
    if ways:
        axes.hist(
            [[one.time_s for one in counted.vehicles if one.direction == way] for way in ways],
            np.arange(0, counted.duration_s + interval_s, interval_s),
            stacked=True,
            rwidth=0.85,
            color=[_COLOURS[way] for way in ways],
            label=[way or "no direction" for way in ways],
        )
        drawn.legend(loc="outside upper right", ncols=3, frameon=False)
    axes.set(ylabel="vehicles", xlim=(0, counted.duration_s))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.xaxis.set_major_locator(
        MultipleLocator(interval_s * -(-counted.duration_s // interval_s // 8))
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: clock(seconds)))
    return drawn, f"Vehicles in each {interval_s // 60} min of the recording."


def strip(counted: Count, sound_map: SoundMap, marks: list[tuple[float, bool]]) -> tuple[Any, str]:
    drawn, axes = charts.figure(height_in=2.3)
    rows, start_s = sound_map.rows.astype(float), sound_map.start_s
    first_s = start_s // STRIP_S * STRIP_S
    last_s = first_s + min(STRIP_S, counted.duration_s)
    end_s = start_s + len(rows) * sound_map.frame_s
    if rows.shape[1] > 1:
        delays_ms = sound_map.delays_ms
        half_ms = (delays_ms[1] - delays_ms[0]) / 2
        rows = uniform_filter1d(rows, 3, axis=0)
        axes.imshow(
            rows.T,
            cmap="Greys",
            vmin=0,
            vmax=max(1, np.percentile(rows, 99.5)),
            aspect="auto",
            origin="lower",
            interpolation="none",
            extent=(start_s, end_s, delays_ms[0] - half_ms, delays_ms[-1] + half_ms),
        )
        axes.set_ylabel("delay, ms")
    else:
        axes.plot(np.linspace(start_s, end_s, len(rows)), rows[:, 0] / 100, color="black", lw=0.8)
        axes.set_ylabel("level, dB")
    shown = [
        one for one in counted.vehicles + counted.background if first_s <= one.time_s < last_s
    ]
    free_s = [-np.inf] * 3  # captions that would overlap go on the line above
    for one in sorted(shown, key=lambda one: one.time_s):
        line = next((i for i, s in enumerate(free_s) if s <= one.time_s), np.argmin(free_s))
        free_s[line] = one.time_s + _CAPTION_S * (1 + bool(one.label)) * (last_s - first_s) / 60
        _mark(axes, one, int(line), _GREY if one in counted.background else None)
    for time_s, found in marks:
        if first_s <= time_s < last_s:
            style = {"marker": "o", "color": "black"} if found else {"marker": "X", "color": "red"}
            axes.plot(time_s, 0, transform=axes.get_xaxis_transform(), clip_on=False, **style)
    axes.grid(False)
    axes.set_xlim(first_s, last_s)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: clock(seconds)))
    axes.xaxis.set_major_locator(MaxNLocator(12, steps=[1, 2, 5, 10], integer=True))
    return drawn, f"From {clock(first_s)} to {clock(min(last_s, counted.duration_s))}."


def _mark(axes: Any, one: Counted, line: int, colour: str | None) -> None:
    colour = colour or _COLOURS[one.direction]
    speed = f"{one.speed_kmh:.0f}" if one.speed_kmh else ""
    caption = " ".join(
        filter(None, (_ARROWS[one.direction], speed, charts.label(one.label or "")))
    )
    axes.axvline(one.time_s, color=colour, lw=1)
    axes.annotate(
        caption,
        (one.time_s, 1),
        (0, 3 + 10 * line),
        axes.get_xaxis_transform(),
        "offset points",
        ha="center",
        color=colour,
        fontsize=8,
    )
