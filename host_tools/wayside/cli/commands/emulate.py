from pathlib import Path
from typing import Annotated

import typer

from wayside.cli.options import Seed

_UNPLUG_S = 10


def command(
    flash: Annotated[
        Path | None, typer.Option(help="Keep the board's flash in this file, from run to run.")
    ] = None,
    uf2: Annotated[
        Path | None, typer.Option(help="Run this MicroPython image, not the installed one.")
    ] = None,
    play: Annotated[
        str | None,
        typer.Option(
            metavar="DIR", help="Play a folder of recordings as traffic, or `synthetic`."
        ),
    ] = None,
    listen: Annotated[
        int, typer.Option(min=0, max=65535, help="The loopback port's number. 0 takes a free one.")
    ] = 0,
    speed: Annotated[
        float, typer.Option(min=0.1, max=1000, help="Run at most this many times real time.")
    ] = 1,
    seed: Seed = 0,
    node: Annotated[
        Path | None,
        typer.Option(
            metavar="NODE.toml", help="Wire the battery, rails, latch and clock as here."
        ),
    ] = None,
    unplugged: Annotated[
        bool,
        typer.Option("--unplugged", help="Run on the battery while no program has the port open."),
    ] = False,
) -> None:
    """Start a virtual Pico, until Ctrl-C. The first line of output is its port."""
    import os
    import signal
    import time
    from collections.abc import Callable
    from contextlib import suppress
    from functools import partial

    from wayside.cli import output
    from wayside_sim.runtimes import Pico

    board: Callable[..., Pico] = Pico
    if node:
        from wayside import settings
        from wayside.planning.wiring import wired_pico

        board = partial(wired_pico, settings.installation(settings.load(node)))
    road = None
    if play:
        from wayside.planning.road import Road

        road = Road(play, seed)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        board(flash=flash, uf2=uf2, serial_number=os.urandom(8)) as pico,
    ):
        port = pico.serve(listen, speed, _UNPLUG_S if unplugged else None)
        print(port, flush=True)
        output.note(f"A virtual Pico is running. Give other commands --port {port}")
        for label in road.drive(pico) if road else ():
            output.note(f"Playing: {label}")
        while pico.status():  # which raises if the emulator dies
            time.sleep(0.5)
