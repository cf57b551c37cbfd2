from pathlib import Path
from typing import Annotated

import typer

from wayside.cli import options as o


def command(
    out: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.uf2", help="Where to write the image.")
    ] = Path("wayside.uf2"),
    board: Annotated[str, typer.Option(help="pico, pico_w or pico2.")] = "pico",
    micropython: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A MicroPython checkout. Without it, Debian's source."),
    ] = None,
    force: o.Force = False,
) -> None:
    """Build a MicroPython image with the firmware frozen in, for more RAM and a faster start."""
    from wayside.cli import output
    from wayside.device import freeze
    from wayside.errors import WaysideError
    from wayside.saving import Output

    if out.suffix.lower() != ".uf2":
        raise WaysideError(f"{out}: a board takes only a .uf2 file. Give a name that ends so.")
    image = Output(out, "freeze", force)
    image.write(freeze.frozen_image(board, micropython, output.note))
    output.say(f"Wrote {out}, with the firmware {freeze.fingerprint()}.")
    output.say(
        "Plug the board in with BOOTSEL held, copy the file to it, then run `wayside flash`."
    )
