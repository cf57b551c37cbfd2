from pathlib import Path
from typing import Annotated

import typer

from wayside.cli.options import Force, Port


def command(
    node: Annotated[Path, typer.Argument(metavar="NODE.toml", help="The node's settings.")],
    port: Port = None,
    name: Annotated[
        str | None, typer.Option(help="This node's name, so that many can share one node.toml.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override a setting. May be repeated."),
    ] = None,
    new_battery: Annotated[
        bool,
        typer.Option("--new-battery", help="Count the energy and the mission's days from zero."),
    ] = False,
    in_place: Annotated[
        bool,
        typer.Option("--in-place", help="Delete the old firmware first if both do not fit."),
    ] = False,
    short_log: Annotated[
        bool,
        typer.Option("--short-log", help="Install even if no room is left for the mission's log."),
    ] = False,
    uf2: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="First copy this MicroPython to a board in its boot loader. --port may name "
            "its drive.",
        ),
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Use no board: write the files that go with mip."),
    ] = None,
    force: Force = False,
) -> None:
    """Install firmware, model and settings on a board, and verify them."""
    from wayside import settings
    from wayside.cli import output
    from wayside.device import flash
    from wayside.errors import WaysideError

    if export and new_battery:
        raise WaysideError(
            "--new-battery needs a board, and --export uses none. Once the node runs, use: "
            'wayside monitor --send "battery new"'
        )
    if export and (in_place or short_log or uf2):
        raise WaysideError(
            "--uf2, --in-place and --short-log need a board, and --export uses none."
        )
    deployment = settings.load(node, overrides or (), name=name)
    installation = settings.installation(deployment)
    for sentence in installation.notes:
        output.note(sentence)
    if installation.sensing.audio:
        from wayside.planning.verdict import one_line

        output.note(one_line(deployment, installation))
    if export:
        output.say("\n".join(map(str, flash.export(installation, export, force))))
        output.note(
            "Copying these replaces the board's main.py. To keep one of your own, first run: "
            "mpremote cp :main.py main_before_wayside.py"
        )
        return
    done = flash.flash(
        installation,
        port,
        new_battery=new_battery,
        in_place=in_place,
        short_log=short_log,
        uf2=uf2,
        note=output.note,
    )
    status = done.status
    output.say(f"{status['name']} is running on board {status['id']} at {done.port}.")
    if done.frozen:
        output.say("Its firmware is the one frozen into its MicroPython.")
    output.say(f"Model {status['model']} passed its self-test on the {status['kernels']} kernels.")
    output.say(
        f"The log keeps {done.days_of_detail:,} days of single vehicles at "
        f"{installation.vehicles_per_day:,g} a day, and every quarter of an hour of the "
        f"mission's {installation.mission_days:g} days."
        if done.log_kb
        else "The flash is nearly full. The node classifies, but its log will lose records."
    )
    if status["spent_mj"] >= 1000:
        output.say(
            f"It counts {status['spent_mj'] // 1000:,} J of its battery as spent. "
            "If the battery is new, flash with --new-battery."
        )
