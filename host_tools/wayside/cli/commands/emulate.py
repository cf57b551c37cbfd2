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
            metavar="RECORDING",
            help="Play a stereo recording once, from when the node starts to listen. A folder "
            "of clips, or `synthetic`, is made into traffic without end.",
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
            metavar="NODE.toml",
            help="Wire the board as here. By default it has the parts of `wayside init`.",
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

    from wayside import settings
    from wayside.cli import output
    from wayside.planning import wiring
    from wayside.planning.playing import Playing
    from wayside.planning.road import SYNTHETIC, Road
    from wayside_sim.runtimes import Pico

    board: Callable[..., Pico] = wiring.default_pico
    channels = wiring.USUAL_ADC_CHANNELS
    if node:
        installation = settings.installation(settings.load(node))
        board, channels = (
            partial(wiring.wired_pico, installation),
            wiring.adc_channels(installation),
        )
    road = recording = None
    if play and (play == SYNTHETIC or Path(play).is_dir()):
        road = Road(play, seed)
    elif play:
        recording = Playing(play, channels)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        board(flash=flash, uf2=uf2, serial_number=os.urandom(8)) as pico,
    ):
        if recording:
            recording.cue(pico)
        port = pico.serve(listen, speed, _UNPLUG_S if unplugged else None)
        print(port, flush=True)
        output.note(f"A virtual Pico is running. Give other commands --port {port}")
        for label in road.drive(pico) if road else ():
            output.note(f"Playing: {label}")
        for news in recording.drive(pico) if recording else ():
            output.note(news)
        while pico.status():  # which raises if the emulator dies
            time.sleep(0.5)
