"""Draws docs/convoy.png: the first minute of the demo's recording, as `count` maps it."""

import tempfile
from pathlib import Path

from wayside.counting import CountOptions, count
from wayside.modelfile import load
from wayside.planning.demo import READY_MODEL, SITE, write_recording
from wayside.reports import charts
from wayside.reports.count import strip
from wayside.shipped import model_path
from wayside_sim.files import write_atomically


def main() -> None:
    options = CountOptions(SITE.spacing_m, SITE.lanes_m)
    with tempfile.TemporaryDirectory() as folder:
        write_recording(recording := Path(folder, "road.wav"))
        counted = count(recording, load(model_path(Path(READY_MODEL))), options, maps=True)
    drawn, _ = strip(counted, counted.maps[0], [])
    write_atomically(Path(__file__).parents[1] / "docs/convoy.png", charts.render(drawn, "png"))


if __name__ == "__main__":
    main()
