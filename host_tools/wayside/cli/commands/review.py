from pathlib import Path
from typing import Annotated

import typer

from wayside.cli import options as o


def command(
    vehicles: Annotated[
        Path, typer.Argument(metavar="VEHICLES.csv", help="What `wayside count` printed.")
    ],
    recordings: Annotated[
        list[Path], typer.Argument(metavar="RECORDING...", help="The files or folders it counted.")
    ],
    audit: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="AUDIT.csv", help="By default, VEHICLES-audit.csv beside it."
        ),
    ] = None,
    clips: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="For `train`. By default, AUDIT-clips beside it."),
    ] = None,
    classes: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="For the keys 1 to 9. By default, the table's."),
    ] = None,
    channels: Annotated[
        str | None, typer.Option(metavar="S,S", help="As you gave them to `count`.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65_535, help="By default, a free one.")] = 0,
) -> None:
    """Check a count by ear and eye, on a local page. Prints the page's address.

    In order of time, it makes an audit for `report --audit`. Most doubtful first, it makes clips
    for `train`. Every key is saved, and the same command resumes. Ctrl-C ends it.

    \b
    wayside review road-count.csv road.wav -o audit.csv
    """
    import sys
    import threading
    import webbrowser

    from filelock import FileLock, Timeout
    from threadpoolctl import threadpool_limits

    from wayside.cli import output
    from wayside.errors import WaysideError
    from wayside.recording.collection import check_class
    from wayside.review import server
    from wayside.review.media import Media
    from wayside.review.session import Review, decisions_file
    from wayside.review.vehicles import read_counted
    from wayside.review.view import progress

    audit = audit or vehicles.with_name(f"{vehicles.stem}-audit.csv")
    if audit.suffix.lower() != ".csv" or audit.is_dir() or audit.resolve() == vehicles.resolve():
        raise WaysideError(f"-o {audit}: give the audit a name of its own that ends in .csv.")
    for name in o.listed(classes):
        check_class(name, "--classes")
    clips = clips or audit.with_name(f"{audit.stem}-clips")
    counted = read_counted(vehicles, recordings)
    try:
        lock = FileLock(audit.with_name(f".{decisions_file(audit).name}.lock")).acquire(0)
    except Timeout:
        raise WaysideError(
            f"{audit}: another `wayside review` has it open. Use that one's page, or end it."
        ) from None
    with lock, threadpool_limits(1):  # more threads would only spin
        review = Review(counted, audit, clips, o.listed(classes), o.listed(channels))
        app = server.application(review, Media(counted, o.listed(channels)))
        listening, address = server.listening(app, port)
        print(address, flush=True)
        if sys.stdout.isatty():
            output.note("Open that address in a browser. Ctrl-C ends the review.")
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        listening.serve_forever()
    output.note("\n".join(progress(review)))
