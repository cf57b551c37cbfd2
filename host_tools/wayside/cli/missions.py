"""What the commands that take a node.toml have in common."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wayside.cli import output
from wayside.saving import Output

if TYPE_CHECKING:
    from wayside.planning import Simulation
    from wayside_sim.mission import Outcome

NodeToml = Annotated[
    Path, typer.Argument(metavar="NODE.toml", help="The settings, as `wayside init` writes them.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Override a setting: mission.days=14. May be repeated."
    ),
]
Report = Annotated[
    Path | None, typer.Option(metavar="F.html", help="Also write a page with charts.")
]


def say_outcome(simulation: "Simulation", outcome: "Outcome") -> None:
    from wayside.planning.verdict import needs, shopping_rows, verdict

    said = verdict(simulation, outcome)
    output.say(said.headline)
    output.say(said.detail)
    stages = [f"{name} {days:.1f}" for name, days in outcome.stage_days.items() if days >= 0.05]
    if simulation.deployment.values.governor.enabled and stages and not simulation.listens:
        output.say(f"Days in each of the governor's stages: {', '.join(stages)}.")
    output.say(f"Simulated with seed {outcome.seed}, on {simulation.vehicles.origin}.\n")
    output.say(needs(simulation.installation, simulation.shopping))
    if rows := shopping_rows(simulation.shopping):
        output.say_table(("Any of these gives it", "In node.toml"), rows, "<<")
    output.say()
    say_energy(outcome)


def say_energy(outcome: "Outcome") -> None:
    from wayside.planning.verdict import energy_rows, joules, percent

    total_j = sum(outcome.energy_j.values())
    output.say_table(
        ("Where the energy went", "energy", "share"),
        [(use, joules(used_j), percent(used_j, total_j)) for use, used_j in energy_rows(outcome)],
    )


def write_report(simulation: "Simulation", outcome: "Outcome", page: Output) -> None:
    from wayside.reports.mission import mission_page

    with output.progress("Trying other efforts") as progress:
        page.write(mission_page(simulation, outcome, progress).html())
    output.note(f"Wrote {page.path}.")
