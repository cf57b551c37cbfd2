"""A rendered road with a count that has known mistakes, and `wayside review` in a browser."""

import csv
import shutil
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import av
import numpy as np
import soundfile

from tests.support import unavailable
from wayside_sim.sound.road import Mover, Site, render
from wayside_sim.sound.synthetic import synthetic_voices

SECONDS = 300
FALSE_S = (31.0, 150.0)


def write_road(folder):
    """30 vehicles, of which 10 are heavy, and a minute of silence.

    The count misses three, calls all but two light, and adds those of FALSE_S.
    """
    voices = {voice.label: voice for voice in synthetic_voices(8, 0)}
    times_s = 8 + 7.5 * np.arange(30) + np.random.default_rng(0).uniform(-2, 2, 30)
    times_s[15:] += 60
    truth = [
        (round(time_s, 2), ("right", "left")[n % 2], "light" if n % 3 else "heavy")
        for n, time_s in enumerate(times_s.tolist())
    ]
    movers = [
        Mover(time_s, way, 50, voices["truck" if label == "heavy" else "car"])
        for time_s, way, label in truth
    ]
    swing = render(SECONDS, movers, (), Site(earshot_m=50)).swing
    soundfile.write(folder / "road.wav", swing / 2048, 8000, "FLOAT")
    rows = [
        (time_s, way, 50, label if n in (0, 27) else "light", 55 + n if label == "heavy" else 95)
        for n, (time_s, way, label) in enumerate(truth)
        if n not in (5, 10, 20)
    ]
    rows += [(time_s, "right", 50, "light", 50) for time_s in FALSE_S]
    write_table(folder / "count.csv", "time_s,direction,speed_kmh,label,confidence", sorted(rows))
    return SimpleNamespace(table=folder / "count.csv", sound=folder / "road.wav", truth=truth)


def write_table(path, header, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return path


def read_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_video(path, sound, pictures):
    """A picture a second, as RGB arrays, and stereo sound at 8 kHz."""
    with av.open(str(path), "w") as file:
        video, audio = file.add_stream("mpeg4", 1), file.add_stream("aac", 8000, layout="stereo")
        video.height, video.width = pictures[0].shape[:2]
        for picture in pictures:
            file.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound.T, "f4"), "fltp", "stereo")
        frame.rate, frame.pts = 8000, 0
        file.mux([*video.encode(), *audio.encode(frame), *audio.encode()])
    return path


@contextmanager
def serving(*arguments):
    """Yields the address. On leaving, the server is killed with no warning."""
    line = [sys.executable, "-m", "wayside", "review", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or unavailable("chromium is not on the PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as b:
        yield b


def settled(page):
    """Wait until every key has been saved and drawn."""
    page.wait_for_selector("body[aria-busy=false]")
