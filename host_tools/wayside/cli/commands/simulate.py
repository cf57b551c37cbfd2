from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from wayside.cli import missions
from wayside.cli import options as o
from wayside.saving import Output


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
    publish: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Also send the node's messages to this MQTT broker."),
    ] = None,
    force: o.Force = False,
) -> None:
    """Run the firmware through a deployment: will it last, and how often is it right?"""
    from wayside.cli import output
    from wayside.planning import prepare, publishing
    from wayside.settings import load

    page = Output(report, "simulate", force, [node_toml]) if report else None
    export = Output(log, "simulate", force, [node_toml]) if log else None
    if publish is None:
        simulation = prepare(load(node_toml, overrides or ()))
    else:
        simulation = prepare(publishing.deployment_for(node_toml, overrides or (), publish))
    run = simulation.run if publish is None else partial(publishing.publish, simulation)
    for caution in simulation.cautions:
        output.note(f"warning: {caution}")
    with output.progress("Simulating hours") as progress:
        outcome = run(seed, progress, story=report is not None)
    if export:
        from wayside.planning.replay import log_of

        export.write(log_of(outcome))
    if page:
        missions.write_report(simulation, outcome, page)
    if as_json:
        output.say_json(simulation.summary(outcome))
    else:
        missions.say_outcome(simulation, outcome)
