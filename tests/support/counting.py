"""Short rendered roads for `count`, at full scale 1."""

import csv
import io
from functools import cache

import numpy as np

from wayside_sim.sound.road import Mover, Site, render
from wayside_sim.sound.synthetic import synthetic_voices

LANES = ("--lanes-m", "5,8.5")
SECONDS = 48
MOTIONS = tuple(
    (4.0 + 5 * at, ("right", "left")[at % 2], speed_kmh)
    for at, speed_kmh in enumerate((50, 45, 60, 55, 42, 50, 48, 62, 52))
)


@cache
def cars(**site):
    """The vehicles of MOTIONS."""
    voices = [voice for voice in synthetic_voices(12, 0) if voice.label == "car"]
    movers = [Mover(*motion, voices[at % len(voices)]) for at, motion in enumerate(MOTIONS)]
    return render(SECONDS, movers, site=Site(earshot_m=55, **site)).swing / 4096


def hiss(shape, rms, seed=0):
    return np.random.default_rng(seed).normal(0, rms, shape)


def rows(ran):
    assert ran.status == 0, ran.err
    return list(csv.DictReader(io.StringIO(ran.out)))


def column(table, name, kind=str):
    return [kind(row[name]) for row in table]
