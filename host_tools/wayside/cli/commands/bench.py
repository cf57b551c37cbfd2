from pathlib import Path
from typing import Annotated

import typer

from wayside.cli import options as o


def command(
    model: Annotated[
        Path | None,
        typer.Argument(
            metavar="[MODEL]", help="By default, one of 32 attributes of 4 bins and 4 classes."
        ),
    ] = None,
    port: Annotated[
        str | None, typer.Option(help="Time the board on this port, with its installed model.")
    ] = None,
    pool: Annotated[int, typer.Option(help="Vehicles in the pool.")] = 16,
    kernels: Annotated[
        str | None,
        typer.Option(metavar="thumb|viper|plain", help="By default, the fastest that works."),
    ] = None,
    as_json: o.AsJson = False,
) -> None:
    """Count cycles and RAM on the emulated Pico, or time a board."""
    from wayside.bench import bench, bench_board
    from wayside.cli import output
    from wayside.errors import WaysideError, warn
    from wayside.modelfile import load
    from wayside_node.engine.selftest import FASTEST_FIRST

    names = (kernels,) if kernels else FASTEST_FIRST
    classifier = load(model) if model else None
    if port:
        if kernels or pool != 16:
            raise WaysideError(
                "A node times its own kernels on a pool of 16. Leave out --kernels and --pool."
            )
        found = bench_board(port)
        if classifier and found["model"] != f"{classifier.model.crc:08x}":
            warn(f"{port}: its installed model was timed, which is not {model}. Flash that first.")
    else:
        found = bench(classifier, pool, names)
    if as_json:
        output.say_json(found)
        return
    work = {
        "Raw readings to NB's label": found["nb_cycles"],
        "  with the ledger and a place in the queue": found["admit_cycles"],
        **{f"A whole step, {name}": n for name, n in sorted(found["scheduler_cycles"].items())},
        "A second of 8 kHz audio": found["audio_second_cycles"],
    }
    output.say(f"On {found['on']}: {found['kernels']} kernels, a pool of {pool}.")
    if found["paged"]:
        output.say("For want of RAM, each step read its row from flash.")
    output.say_table(
        ("Work", "Cycles", f"us at {found['cpu_mhz']} MHz"),
        ((name, f"{n:,}", f"{n / found['cpu_mhz']:,.1f}") for name, n in work.items() if n),
    )
    output.say(
        f"A running node with this model takes {found['heap_bytes']:,} bytes of heap, "
        f"and leaves {found['heap_free_bytes']:,}."
    )
    if port:
        output.say(
            "\nTo price work as this board does it, put this in node.toml:\n\n[board.cycles]"
        )
        for name, cycles in sorted(found["cycles"].items()):
            output.say(f"{name} = {cycles}")
