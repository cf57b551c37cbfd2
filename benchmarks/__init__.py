"""The measurements behind docs/figures. Run one with `python -m benchmarks.NAME`."""

import os
from pathlib import Path

DATA = Path(os.environ.get("WAYSIDE_DATA", Path(__file__).resolve().parents[2] / "shared/data"))
