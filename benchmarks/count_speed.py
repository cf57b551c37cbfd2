"""How fast `wayside count` runs, in CPU time from start to exit, and its peak memory.

The recordings repeat two minutes of rendered road, in stereo. The longest needs 1.2 GB of disk.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

from wayside_sim.sound.counts import MID_RAIL
from wayside_sim.sound.road import random_road

# Each recording's kind, rate and minutes.
RECORDINGS = (("wav", 8000, 60), ("wav", 8000, 600), ("flac", 48_000, 20), ("mp3", 44_100, 20))
_OPTIONS = ("--model", "synthetic-passes", "--spacing-m", "0.3", "--lanes-m", "5,8.5")


def measure(path: Path) -> tuple[float, float, int]:
    """CPU seconds, peak megabytes, and the vehicles counted."""
    command = [sys.executable, "-m", "wayside", "count", str(path), *_OPTIONS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        rows = len(process.stdout.readlines()) - 1
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, rows


def write(folder: str) -> None:
    road = random_road(120, 400).swing / MID_RAIL
    for kind, rate_hz, minutes in RECORDINGS:
        seconds = np.array_split(soxr.resample(road, 8000, rate_hz), 120)
        with soundfile.SoundFile(Path(folder, f"{minutes}.{kind}"), "w", rate_hz, 2) as sound:
            for second in seconds * (minutes // 2):
                sound.write(second)


def main() -> None:
    print("| Recording | Vehicles | Times real time | Peak memory, MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        # A child inherits its parent's peak memory, so another process does the rendering.
        writing = "import sys, benchmarks.count_speed as b; b.write(sys.argv[1])"
        subprocess.run([sys.executable, "-c", writing, folder], check=True)
        for kind, rate_hz, minutes in RECORDINGS:
            cpu_s, peak_mb, rows = measure(Path(folder, f"{minutes}.{kind}"))
            title = f"{minutes} min of {kind.upper()} at {rate_hz / 1000:g} kHz"
            print(
                f"| {title} | {rows:,} | {60 * minutes / cpu_s:.0f} | {peak_mb:.0f} |", flush=True
            )


if __name__ == "__main__":
    main()
