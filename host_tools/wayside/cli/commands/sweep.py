from typing import Annotated, Any

import typer

from wayside.cli import missions
from wayside.cli import options as o
from wayside.saving import Output


def _list_of(what: str) -> Any:
    return typer.Option(metavar="A,B", help=f"Compare these {what}.")


def command(
    node_toml: missions.NodeToml,
    schedulers: Annotated[str | None, _list_of("schedulers")] = None,
    stops: Annotated[str | None, _list_of("stop rules")] = None,
    batteries: Annotated[str | None, _list_of("packs: alkaline-aa:2,li-ion-18650:1x2")] = None,
    boards: Annotated[str | None, _list_of("boards")] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Compare values of any setting. May be repeated."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Runs of each variant.")] = 5,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The first seed.")] = 0,
    overrides: missions.Overrides = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Runs at once. By default, one a core.")
    ] = None,
    dask: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on the cluster of this Dask scheduler."),
    ] = None,
    as_json: o.AsJson = False,
    report: missions.Report = None,
    force: o.Force = False,
) -> None:
    """Compare schedulers, stops, batteries, boards or any other setting, over several seeds."""
    from contextlib import nullcontext

    from wayside.cli import output
    from wayside.planning import sweep
    from wayside.reports import sweep as shown

    page = Output(report, "sweep", force, [node_toml]) if report else None
    listed = {"convoy.scheduler": schedulers, "effort.stop": stops, "board.profile": boards}
    axes = [sweep.axis(f"{key}={values}") for key, values in listed.items() if values]
    axes += [sweep.battery_axis(batteries)] if batteries else []
    axes += [sweep.axis(text) for text in vary or ()]
    with sweep.on_dask(dask) if dask else nullcontext(), output.progress("Runs") as progress:
        chosen = range(seed, seed + seeds)
        variants = sweep.sweep(node_toml, axes, chosen, overrides or (), jobs or -1, progress)
    for caution in shown.cautions(variants):
        output.note(f"warning: {caution}")
    if page:
        page.write(shown.sweep_page(variants).html())
        output.note(f"Wrote {report}.")
    if as_json:
        output.say_json(sweep.summary(variants))
    else:
        output.say_table(*shown.table(variants))
        output.say(shown.METHOD)
