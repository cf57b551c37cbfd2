"""`count` on the rendered busy road, and then `report` with its first half as the audit."""

import contextlib
import io
import json
from pathlib import Path

import pandas as pd

from benchmarks import DATA
from wayside import cli
from wayside.audio import AudioOptions, load_recordings
from wayside.cli.output import say_table
from wayside.training import train

_HALF_S = 600
_MIDNIGHT = pd.Timestamp("2024-05-07")


def wayside(*line: object) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as said:
        if cli.run(list(map(str, line))):
            raise SystemExit(1)
    return said.getvalue()


def measure(folder: Path) -> None:
    """The recording is dated so that its second half is a day of its own."""
    grilstad, model = DATA / "vehicles/grilstad", folder / "odd.wsm"
    clips = load_recordings(grilstad, "half_hour", AudioOptions(gain_db=9.5))
    half_hour = pd.read_csv(grilstad / "clips.csv").sort_values("file").half_hour.to_numpy()
    train(clips.take(half_hour % 2 == 1)).classifier.save(model)
    start = _MIDNIGHT - pd.Timedelta(seconds=_HALF_S)
    line = ("count", DATA / "roads/busy.flac", "--model", model, "--spacing-m", 0.3)
    counted = wayside(*line, "--lanes-m", "4,7.5", "--start", start.isoformat())
    (folder / "busy.csv").write_text(counted)

    truth = pd.read_csv(DATA / "roads/busy.csv").rename(columns={"size": "label"})
    truth[truth.time_s < _HALF_S].to_csv(folder / "audit.csv", index=False)
    report = ("report", folder / "busy.csv", "--audit", folder / "audit.csv", "--model", model)
    (site,) = json.loads(wayside(*report, "--from", _MIDNIGHT.date(), "--json"))["sites"]
    passed = truth.label[truth.time_s >= _HALF_S]
    found = [("all", len(passed), site["vehicles"], site["estimated_total"])]
    found += [
        (name, (passed == name).sum(), site["counts"].get(name, 0), estimate)
        for name, estimate in site["estimates"].items()
    ]
    say_table(
        ("second half", "passed", "counted", "estimate", "low", "high"),
        [(*row, *estimate.values()) for *row, estimate in found],
    )
