from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write node.toml.")],
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your model, in place of the synthetic one."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="The table or recordings to draw simulated traffic from."
        ),
    ] = None,
    example: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A shipped example: busy-road or quiet-road."),
    ] = None,
) -> None:
    """Write a commented node.toml that simulates and flashes as it stands."""
    from wayside.cli import output
    from wayside.errors import WaysideError
    from wayside.settings import init, init_example

    if example and (model or data):
        raise WaysideError("An --example has its own model and data. Leave out one or the other.")
    path = init_example(folder, example) if example else init(folder, model, data)
    output.say(f"Wrote {path}. Next: wayside simulate {path}")
