"""Rebuilds the README's picture: the first page of a survey of synthetic traffic.

    python -m benchmarks.survey.first_page [FOLDER]

It needs Chromium and pdftoppm. FOLDER keeps the table, the page and its PDF.
"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from tests.support import ROOT
from tests.support.fortnights import CHANGE, fortnight
from tests.support.printing import pictures_of, print_to_pdf
from wayside import cli

PICTURE = ROOT / "docs" / "report.png"
_DPI = 90
_COLOURS = 64


def first_page(folder: Path) -> None:
    table, page = folder / "mill-lane.csv", folder / "survey.html"
    fortnight(seed=1, a_day=3000, drop_kmh=4).to_csv(table, index=False)
    line = ["report", table, "-o", page, "--speed-limit", 50, "--change", CHANGE]
    line += ["--title", "Mill Lane: did the new crossing slow the traffic?"]
    line += ["--place", "An invented road, with synthetic traffic", "--author", "Wayside"]
    line += ["--direction-name", "right=Northbound", "--direction-name", "left=Southbound"]
    if status := cli.run(list(map(str, line))):
        sys.exit(status)
    with Image.open(pictures_of(print_to_pdf(page), _DPI)[0]) as picture:
        picture.quantize(_COLOURS, Image.Quantize.FASTOCTREE).save(PICTURE, optimize=True)
    print(f"Wrote {PICTURE}, of {PICTURE.stat().st_size // 1024} KB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        first_page(Path(sys.argv[1] if sys.argv[1:] else scratch))
