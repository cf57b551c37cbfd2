"""How fast `wayside count` runs from start to exit, against only decoding and resampling.

The recordings repeat two minutes of rendered road, in stereo. They need 1.4 GB of disk at most.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import soundfile
import soxr

from wayside_sim.sound.counts import MID_RAIL
from wayside_sim.sound.road import random_road

# Each recording's kind, rate, and files of two minutes joined or apart.
RECORDINGS = {
    "2 hours of WAV at 48 kHz": ("wav", 48_000, 60, 1),
    "1 hour of WAV at 8 kHz": ("wav", 8000, 30, 1),
    "8 such files": ("wav", 8000, 30, 8),
}
_DECODE = """
import sys, pathlib, soxr
from wayside.audio.decoding import open_sound
for path in pathlib.Path(sys.argv[1]).iterdir():
    with open_sound(path) as sound:
        resampler = soxr.ResampleStream(sound.rate_hz, 8000, 2)
        for piece in sound.pieces():
            resampler.resample_chunk(piece.samples)
"""


def measure(*arguments: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the peak megabytes of the largest process."""
    began_s, quiet = time.perf_counter(), subprocess.DEVNULL
    with subprocess.Popen([sys.executable, *arguments], stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - began_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def write(folder: str, title: str) -> None:
    kind, rate_hz, repeats, files = RECORDINGS[title]
    road = soxr.resample(random_road(120, 400).swing / MID_RAIL, 8000, rate_hz)
    first = Path(folder, f"20260504_000000.{kind}")
    with soundfile.SoundFile(first, "w", rate_hz, 2) as sound:
        for _ in range(repeats):
            sound.write(road)
    for hour in range(1, files):
        first.with_stem(f"20260504_{hour:02}0000").hardlink_to(first)


def main(titles: list[str]) -> None:
    print("| Recording | Decoding, s | Counting, s | Its CPU time, s | Largest process, MB |")
    print("|---|---|---|---|---|")
    for title in titles or RECORDINGS:
        with tempfile.TemporaryDirectory() as folder:
            # A child inherits its parent's peak memory, so another process does the rendering.
            writing = "import sys, benchmarks.count_speed as b; b.write(*sys.argv[1:])"
            subprocess.run([sys.executable, "-c", writing, folder, title], check=True)
            decoding_s = measure("-c", _DECODE, folder)[0]
            figures = decoding_s, *measure("-m", "wayside", "count", folder)
            print(f"| {title} | {' | '.join(f'{figure:.1f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
