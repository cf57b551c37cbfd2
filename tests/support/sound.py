"""Small sound models, roads and folders."""

from functools import cache

import numpy as np
import soundfile

from wayside import audio
from wayside.audio.recordings import from_clips
from wayside.training import TrainOptions, train
from wayside_node.audio.framing import BLOCK, SENSORS
from wayside_sim.sound import synthetic_background, synthetic_clips, to_counts
from wayside_sim.sound.counts import to_swing

TRIGGER_DB = 24


@cache
def clips():
    """Clips and labels that no model below was trained on."""
    return synthetic_clips(12, seed=99)


@cache
def sound_model(sensors=SENSORS):
    made, labels = synthetic_clips(150, seed=1, background=True)
    options = audio.AudioOptions(sensors)
    swings = (to_swing(clip[:, options.sensors]) for clip in made)
    recordings = from_clips("synthetic", swings, labels, options)
    return train(recordings, TrainOptions("paper", 60_000, disagreement=0.1)).classifier


def road(vehicles, gap_blocks=32):
    """The vehicles over a quiet road, each after a gap; and the block where each begins."""
    blocks = sum(len(vehicle) // BLOCK + gap_blocks for vehicle in vehicles) + gap_blocks
    swing, starts, at = to_swing(synthetic_background(blocks)), [], 0
    for vehicle in vehicles:
        starts.append(at // BLOCK + gap_blocks)
        at = starts[-1] * BLOCK + len(vehicle)
        swing[starts[-1] * BLOCK : at] = to_swing(vehicle)
    return to_counts(swing), starts


def tone(hz, seconds=1.0, rate_hz=8000, level=0.25):
    return level * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate_hz)) / rate_hz)


def write_sound(path, samples, rate_hz=8000, subtype="PCM_16"):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate_hz, subtype)
    return path


def write_folder(folder, count=12, seed=1):
    """Two-channel clips in a subfolder a class, with a clips.csv of three outings."""
    lines = ["file,outing"]
    for number, (clip, label) in enumerate(zip(*synthetic_clips(count, seed), strict=True)):
        name = f"{label}/{number:02}.wav"
        write_sound(folder / name, to_swing(clip).astype(np.int16) * 16)
        lines.append(f"{name},day {number % 3}")
    (folder / "clips.csv").write_text("\n".join(lines))
    return folder
