from pathlib import Path
from typing import Annotated

import typer

from wayside.cli import options as o


def command(
    model: o.Model,
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write into.")
    ],
    arch: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="The processor, as mpy-cross names it: armv6m for every Pico, xtensawin for an "
            "ESP32, x64 for the unix port. `any` runs everywhere, slowly.",
        ),
    ] = "armv6m",
    force: o.Force = False,
) -> None:
    """Write a model and the classifier alone, for a MicroPython program of your own."""
    from wayside.cli import output
    from wayside.device.library import export
    from wayside.modelfile import load

    files = export(load(model), folder, model.name, arch, force)
    output.say(f"{folder}: {len(files)} files, {sum(map(len, files.values())):,} bytes.")
    output.say("Copy all that it holds to the board's root. Then, on the board:")
    output.say("    from wayside_node.predict import Predictor")
    output.say(f"    Predictor({model.name!r}).predict(values)")
