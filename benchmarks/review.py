"""How soon `wayside review` shows a day's recording, and how long a key then takes."""

import resource
import sys
import tempfile
import time
from pathlib import Path

import soundfile

from tests.support.reviews import SECONDS, chromium, serving, settled, write_road, write_table

TARGET_S = 2.0
DAY_S = 86_400
KEYS = 20


def main() -> None:
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        road = write_road(folder)
        part = soundfile.read(road.sound)[0]
        part = (part * 32_767).clip(-32_767, 32_767).astype("i2")
        with soundfile.SoundFile(folder / "day.wav", "w", 8000, 2, "PCM_16") as day:
            for _ in range(0, DAY_S, SECONDS):
                day.write(part)
        rows = [
            (round(start_s + time_s, 2), way, label, 90)
            for start_s in range(0, DAY_S, SECONDS)
            for time_s, way, label in road.truth
        ]
        table = write_table(folder / "day.csv", "time_s,direction,label,confidence", rows)
        page = browser.new_page()

        def shown() -> None:
            settled(page)
            page.evaluate("document.getElementById('map').decode()")

        for keys in (0, KEYS):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            began_s = time.perf_counter()
            with serving(table, folder / "day.wav") as address:
                page.goto(address)
                shown()
                open_s = time.perf_counter() - began_s
                for _ in range(keys):
                    page.keyboard.press("Enter")
                    shown()
                keys_s = time.perf_counter() - began_s - open_s
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            cpu_s = sum(after[:2]) - sum(before[:2])
            print(
                f"{len(rows):,} vehicles: from the command to the map in {open_s:.2f} s, and "
                f"{keys} keys in {keys_s:.2f} s. The server took {cpu_s:.2f} processor seconds."
            )
    sys.exit(open_s > TARGET_S)


if __name__ == "__main__":
    main()
