from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from wayside.cli import missions
from wayside.cli import options as o
from wayside.errors import WaysideError
from wayside.saving import Output


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Sound files, videos or folders: one survey."),
    ],
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="M", help="For labels: a file, a ready model, or none. By default, road."
        ),
    ] = None,
    spacing_m: Annotated[
        float | None,
        typer.Option(metavar="X", help="Between the microphones. The sound shows it anyway."),
    ] = None,
    lanes_m: Annotated[
        str | None,
        typer.Option(metavar="R,L", help="To the lanes going right and left, for speeds."),
    ] = None,
    known_kmh: Annotated[
        str | None,
        typer.Option(
            metavar="T=V,...",
            help="Calibrate speeds by passes each way: their time_s and km/h, as 83=50,2:40=50.",
        ),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="When the first file began, as 2026-05-04T07:30+02:00. By default the files say.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="F.csv", help="Write the table here."),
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
    """Count the vehicles in recordings, with no board. Prints CSV, a row a vehicle."""
    import sys

    from wayside.audio.card import sources
    from wayside.cli import output
    from wayside.counting import CountOptions, read_truth, writing
    from wayside.counting.counter import count_sources
    from wayside.modelfile import load
    from wayside.shipped import model_path, shipped

    options = CountOptions(
        spacing_m,
        _lanes(lanes_m),
        tuple(o.listed(channels)),
        gain_db,
        _time(start) if start is not None else None,
        tuple(map(_known, o.listed(known_kmh))),
    )
    found = sources(paths)
    model = model_path(model) if model else shipped("models") / "road.wsm"
    inputs = [*(source.path for source in found), model, *filter(None, [truth])]
    page = Output(report, "count", force, inputs) if report else None
    table = Output(out, "count", force, inputs) if out else None
    _check_names(inputs, len(found), labels, [labels, report, out])
    classifier = None if str(model) == "none" else load(model)
    true = read_truth(truth, found[0].path if len(found) == 1 else "") if truth else None
    name = str(paths[0]) + f" and {len(paths) - 1:,} more" * (len(paths) > 1)
    with output.progress("Counting seconds") as progress:
        counted = count_sources(name, found, classifier, options, progress, bool(report))
    scores = None if true is None else counted.scores(true)
    if table:
        table.write(writing.as_csv(counted))
    if labels:
        _write_labels(labels, writing.as_labels(counted))
    if page:
        from wayside.reports.count import count_page

        page.write(count_page(counted, true).html())
    if as_json:  # after the files, since a reader that has seen enough ends the command
        output.say_json(writing.as_json(counted, scores))
    elif not table:
        sys.stdout.write(writing.as_csv(counted))
    for line in (*writing.findings(counted), writing.in_words(counted)):
        output.note(line)
    for name, value in writing.score_rows(scores) if scores else ():
        output.note(f"{name:<22}{value:>7}")


def _check_names(
    inputs: list[Path], files: int, labels: Path | None, outputs: list[Path | None]
) -> None:
    """Before the work, which may take an hour."""
    if labels and labels.resolve() in [path.resolve() for path in inputs]:
        raise WaysideError(f"{labels}: is an input too. Give the labels a name of their own.")
    if labels and files > 1:
        raise WaysideError(f"--labels: are for one file, and there are {files}. Count it alone.")
    named = [path.resolve() for path in outputs if path]
    if len(set(named)) < len(named):
        raise WaysideError("Give -o, --report and --labels a name each.")


def _known(text: str) -> tuple[float, float]:
    try:
        time, speed_kmh = text.split("=")
        parts = reversed(time.split(":"))
        return sum(float(part) * 60**at for at, part in enumerate(parts)), float(speed_kmh)
    except ValueError:
        raise WaysideError(
            f"--known-kmh {text}: give each pass's time from the start and its speed, as in "
            "83=50,2:40=50."
        ) from None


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
