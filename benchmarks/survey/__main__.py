"""`python -m benchmarks.survey simulated|street|misses|road|sampled|heavy|million`."""

import importlib
import sys
import tempfile
from pathlib import Path

from tests.support.survey_trials import HEADER
from wayside.cli.output import say_table

_ALL = ("simulated", "street", "misses", "road", "sampled", "heavy", "million")

if __name__ == "__main__":
    for name in sys.argv[1:] or _ALL:
        with tempfile.TemporaryDirectory() as folder:
            scores = importlib.import_module(f"benchmarks.survey.{name}").measure(Path(folder))
        if scores:
            say_table(HEADER, [score.row(title) for title, score in scores.items()])
