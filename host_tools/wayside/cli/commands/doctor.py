from pathlib import Path
from typing import Annotated

import typer


def command(
    install: Annotated[
        list[str] | None,
        typer.Option(metavar="RUNTIME", help="Fetch `micropython` or `pico`. May be repeated."),
    ] = None,
    uf2: Annotated[
        Path | None, typer.Option(help="Install this MicroPython image for the emulated Pico.")
    ] = None,
    image_source: Annotated[
        str,
        typer.Option(
            help="Where the Pico's image comes from if none is cached: `download`, `debian` "
            "(built from Debian's packages), or `auto` for the first that works."
        ),
    ] = "auto",
) -> None:
    """Say what is missing on this computer, and fetch a runtime."""
    from wayside.cli import output
    from wayside.doctor import examine
    from wayside.errors import CheckFailed
    from wayside_sim import runtimes

    for runtime in dict.fromkeys([*(install or []), *(["pico"] if uf2 else [])]):
        output.note(f"Installing the runtime {runtime}.")
        runtimes.install(runtime, uf2, image_source, output.note)
    findings = examine()
    output.say_table(("Part", "State", "Detail"), findings, align="<<<")
    broken = [finding.part for finding in findings if finding.state == "broken"]
    if broken:
        raise CheckFailed(f"{', '.join(broken)}: see above.")
