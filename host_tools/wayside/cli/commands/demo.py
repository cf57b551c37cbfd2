from pathlib import Path
from typing import Annotated, Any

import typer

from wayside.cli import missions
from wayside.cli import options as o
from wayside.saving import Output
from wayside.shipped import shipped


def command(
    seed: o.Seed = 0,
    report: missions.Report = None,
    recording: Annotated[
        Path | None,
        typer.Option(metavar="F.wav", help="Only write two minutes of road, to `wayside count`."),
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(metavar="F.csv", help="Only write a labelled table, to `wayside train`."),
    ] = None,
    force: o.Force = False,
) -> None:
    """See the whole job on synthetic sound, with no board, data or network."""
    from wayside.cli import output
    from wayside.planning import demo as steps

    if table:
        rows = shipped("models") / "busy-road.csv"
        Output(table, "demo", force).write(rows.read_bytes())
        output.say(f"Wrote {table}, a synthetic table with a row a vehicle.")
        return
    page = Output(report, "demo", force) if report else None
    site = steps.SITE
    if recording:
        truth = steps.write_recording(recording, seed)
        output.say(
            f"Wrote {recording}, a synthetic road in stereo, and its vehicles in {truth}. Next:\n"
            f"wayside count {recording} "
            f"--lanes-m {site.lanes_m[0]:g},{site.lanes_m[1]:g} --truth {truth} "
            "--report count.html"
        )
        return
    output.note("Making synthetic pass-bys, training on them, and draining a battery...")
    with output.progress("Demo") as progress:
        found = steps.demo(seed, progress)
    model, outcome = found.classifier.model, found.outcome
    if page:
        missions.write_report(found.simulation, outcome, page)
    output.say(
        "Every vehicle here is synthetic: made-up microphone and geophone waveforms.\n"
        "The firmware is the real one, on a simulated Pico.\n\n"
        f"A two-way convoy, parted by two microphones {site.spacing_m} m apart, and labelled "
        f"by the ready model {steps.READY_MODEL}:"
    )
    output.say_table(
        ("passed, s", "going", "km/h", "class", "heard, s", "going", "km/h", "label"),
        [(*_cells(true), *_cells(heard)) for true, heard in found.parted],
        align="><><><><",
    )
    output.say(
        f"\nTrained on {steps.TRAINING_CLIPS} pass-bys ({', '.join(model.classes)}): "
        f"{model.attribute_count} features, {len(model.parents)} SPODEs, "
        f"{model.file_bytes:,} bytes.\n\n"
        f"Accuracy against budget, on {steps.TEST_CLIPS} other pass-bys in convoys of "
        f"{steps.CONVOY_SIZE}:"
    )
    output.say_table(
        ("uJ a convoy", "NB alone", "FCFS", "MMIF", "Hybrid"),
        [
            (
                f"{budget.allowance_uj:,}",
                f"{found.nb_accuracy:.1%}",
                *(f"{budget.accuracy[name]:.1%}" for name in steps.SCHEDULERS),
            )
            for budget in found.budgets
        ],
        align=">",
    )
    output.say(
        f"\nBattery life at full effort, on {found.simulation.installation.power.pack} with "
        f"{found.simulation.road.vehicles_per_day:g} vehicles a day: "
        f"{outcome.days_alive:.1f} days.\n"
        f"It classified {outcome.classified:,} vehicles, {outcome.correct:,} of them rightly.\n"
    )
    missions.say_energy(outcome)
    output.say(
        "\nSleep and listening decide the battery's life; the scheduler decides what a small\n"
        "budget buys. These features were made to depend on each other, so the SPODEs gain by\n"
        "design: on real roads they may add little.\n\n"
        "To count a recording: wayside demo --recording road.wav\n"
        "To plan a node: wayside init my-node, then wayside simulate my-node/node.toml"
    )


def _cells(vehicle: Any) -> tuple[str, ...]:
    if vehicle is None:
        return ("-",) * 4
    speed = f"{vehicle.speed_kmh:.0f}" if vehicle.speed_kmh else ""
    return f"{vehicle.time_s:.1f}", vehicle.direction or "", speed, vehicle.label or ""
