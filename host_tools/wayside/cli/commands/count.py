from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from wayside.cli import missions
from wayside.cli import options as o
from wayside.errors import WaysideError
from wayside.saving import Output


def command(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="A WAV, FLAC, MP3 or OGG file.")
    ],
    model: Annotated[
        Path | None,
        typer.Option(metavar="M", help="A model's file, or a ready one's name, for labels."),
    ] = None,
    spacing_m: Annotated[
        float | None,
        typer.Option(
            metavar="X", help="Between the microphones. By default, judged from the sound."
        ),
    ] = None,
    lanes_m: Annotated[
        str | None,
        typer.Option(metavar="R,L", help="To the lanes going right and left, for speeds."),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="When the recording began, as 2026-05-04T07:30+02:00."),
    ] = None,
    channels: Annotated[
        str | None,
        typer.Option(metavar="S,S", help="What each channel holds: microphone, geophone, or -."),
    ] = None,
    gain_db: Annotated[
        float | None,
        typer.Option(help="From file to ADC counts. By default, judged by the level and model."),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="F.txt", help="Also write Audacity labels, for `record --from`."),
    ] = None,
    truth: Annotated[
        Path | None, typer.Option(metavar="F", help="Score the count against these true times.")
    ] = None,
    report: missions.Report = None,
    as_json: o.AsJson = False,
    force: o.Force = False,
) -> None:
    """Count the vehicles in a recording, with no board. Prints CSV, a row a vehicle."""
    import sys
    from dataclasses import asdict

    from wayside.cli import output
    from wayside.counting import CountOptions, count, read_truth, writing
    from wayside.modelfile import load
    from wayside.shipped import model_path

    options = CountOptions(spacing_m, _lanes(lanes_m), tuple(o.listed(channels)), gain_db)
    began = _time(start) if start is not None else None
    page = Output(report, "count", force, (recording, model, truth)) if report else None
    if labels and labels.resolve() in [
        path.resolve() for path in (recording, model, truth) if path
    ]:
        raise WaysideError(f"{labels}: is an input too. Give the labels a name of their own.")
    classifier = load(model_path(model)) if model else None
    true = read_truth(truth, recording) if truth else None
    with output.progress("Counting seconds") as progress:
        counted = count(recording, classifier, options, progress, maps=report is not None)
    scores = None if true is None else counted.scores(true)
    if labels:
        _write_labels(labels, writing.as_labels(counted))
    if page:
        from wayside.reports.count import count_page

        page.write(count_page(counted, true).html())
    if as_json:
        output.say_json(
            {
                "version": 1,
                "duration_s": counted.duration_s,
                **asdict(counted.setup),
                "vehicles": writing.records(counted, began),
                "background": len(counted.background),
                "scores": scores and scores.summary(),
            }
        )
    else:
        sys.stdout.write(writing.as_csv(counted, began))
    output.note(writing.in_words(counted))
    for name, value in writing.score_rows(scores) if scores else ():
        output.note(f"{name:<22}{value:>7}")


def _lanes(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        right_m, left_m = map(float, text.split(","))
    except ValueError:
        raise WaysideError(
            f"--lanes-m {text}: give the metres to the lane going right and to the lane going "
            "left, as in 5,8.5. On a single track, give the same twice."
        ) from None
    return right_m, left_m


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        raise WaysideError(
            f"--start {text}: write the year first, as in 2026-05-04T07:30, or with the offset "
            "from UTC, as in 2026-05-04T07:30+02:00."
        ) from None


def _write_labels(path: Path, text: str) -> None:
    """The file that is there may hold an evening's corrections."""
    from itertools import count

    from wayside.cli import output
    from wayside_sim.files import write_atomically

    if path.is_file() and path.read_bytes() not in (b"", text.encode()):
        names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
        kept = next(name for name in names if not name.exists())
        write_atomically(kept, path.read_bytes())
        output.note(f"Kept the earlier {path} as {kept}.")
    write_atomically(path, text)
