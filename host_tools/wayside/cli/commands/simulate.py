from pathlib import Path
from typing import Annotated

import typer

from wayside.cli import missions
from wayside.cli import options as o


def command(
    node_toml: missions.NodeToml,
    seed: o.Seed = 0,
    overrides: missions.Overrides = None,
    as_json: o.AsJson = False,
    report: missions.Report = None,
    log: Annotated[
        Path | None,
        typer.Option(metavar="F.csv", help="Also write the node's log, as `wayside log` would."),
    ] = None,
) -> None:
    """Run the firmware through a deployment: will it last, and how often is it right?"""
    from wayside.cli import output
    from wayside.errors import WaysideError
    from wayside.planning import prepare
    from wayside.settings import load

    missions.check_page_name(report)
    if log and log.is_file():
        raise WaysideError(f"{log}: exists, and may be a real node's log. Give a new name.")
    simulation = prepare(load(node_toml, overrides or ()))
    for caution in simulation.cautions:
        output.note(f"warning: {caution}")
    with output.progress("Simulating hours") as progress:
        outcome = simulation.run(seed, progress, story=report is not None)
    if log:
        from wayside.planning.replay import log_of
        from wayside_sim.files import write_atomically

        write_atomically(log, log_of(outcome))
    if report:
        missions.write_report(simulation, outcome, report)
    if as_json:
        output.say_json(simulation.summary(outcome))
    else:
        missions.say_outcome(simulation, outcome)
