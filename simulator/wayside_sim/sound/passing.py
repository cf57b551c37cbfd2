"""Synthetic vehicles as a roadside node hears them go by: to train on, and to count."""

import numpy as np

from wayside_node.audio.framing import BLOCK
from wayside_sim.scoring import LEFT, RIGHT
from wayside_sim.sound.cnossos import cnossos_voices
from wayside_sim.sound.counts import Counts, to_counts
from wayside_sim.sound.road import SPEED_SPREAD, Mover, Rendered, Site, Still, pass_by, render
from wayside_sim.sound.synthetic import BACKGROUND, quiet, synthetic_voices, weather

USUAL_KMH = 50.0
_HALF_CLIP = 16 * BLOCK
# When each passes, which way, and how fast. They follow within 2 s, and two pairs cross.
_CONVOY = (
    (6.0, RIGHT, 48), (8.0, RIGHT, 50), (10.2, RIGHT, 46), (11.4, LEFT, 56),
    (13.5, LEFT, 52), (14.6, RIGHT, 42), (17.0, LEFT, 45), (19.2, LEFT, 47),
    (22.4, RIGHT, 51), (25.0, RIGHT, 49), (27.5, LEFT, 53), (30.0, RIGHT, 44),
)  # fmt: skip


def passing_clips(
    count: int, seed: int = 0, background: bool = False
) -> tuple[list[Counts], list[str]]:
    """As `synthetic_clips`, but each is the four seconds about a passing on the rendered road."""
    random = np.random.default_rng([seed, 2])
    others = count // 5 if background else 0
    swings, labels = [], []
    for voice in synthetic_voices(count - others, seed):
        speed_kmh = USUAL_KMH * voice.pace * random.lognormal(0, SPEED_SPREAD)
        lane_m = random.uniform(4, 10)
        mover, site = Mover(0, RIGHT, speed_kmh, voice), Site(lanes_m=(lane_m, lane_m))
        swings.append(pass_by(mover, site, _HALF_CLIP, _HALF_CLIP, microphones=1, geophone=True))
        labels.append(voice.label)
    swings += [weather(2 * _HALF_CLIP, random).astype(np.float32) for _ in range(others)]
    clips = [to_counts(swing + quiet(len(swing), random)) for swing in swings]
    return clips, labels + [BACKGROUND] * others


def two_way_convoy(seed: int = 0) -> Rendered:
    """Twelve vehicles in 24 s, two of them heavy, and then a noise from the verge."""
    random = np.random.default_rng([seed, 3])
    voices = cnossos_voices(len(_CONVOY), seed, heavy_share=1 / 6)
    movers = [Mover(*motion, voice) for motion, voice in zip(_CONVOY, voices, strict=True)]
    noise = weather(24 * BLOCK, random)[:, 0]
    return render(40, movers, [Still(34, 120 * noise / noise.std(), 4, 6)], seed=seed)
