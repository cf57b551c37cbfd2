from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write node.toml.")],
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your own model. It gets a node that can feed it."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="The table or recordings to draw simulated traffic from."
        ),
    ] = None,
    example: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="roadside (the default), solar, connected, sampling, analog, geophone, table, "
            "busy-road or quiet-road.",
        ),
    ] = None,
) -> None:
    """Write a commented node.toml that simulates and flashes as it stands.

    By default it is the node of bought parts: a Pico, two I2S microphones and a clock.
    """
    from wayside.cli import output
    from wayside.settings import init

    path = init(folder, model, data, example)
    output.say(f"Wrote {path}. Next: wayside simulate {path}")
    if "# lanes_m" in path.read_text(encoding="utf-8"):
        output.say("For speeds, put the distances to the two lanes in it, as lanes_m.")
