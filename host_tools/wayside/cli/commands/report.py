from pathlib import Path
from typing import Annotated

import typer

from wayside.cli import missions
from wayside.cli import options as o


def command(
    logs: Annotated[
        list[Path], typer.Argument(metavar="LOG...", help="Files from `wayside log`.")
    ],
    page: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="F.html", help="Write a page with charts."),
    ] = None,
    node: Annotated[
        Path | None,
        typer.Option(metavar="NODE.toml", help="Simulate these settings, to compare the drain."),
    ] = None,
    utc_offset: Annotated[
        float, typer.Option(min=-14, max=14, metavar="HOURS", help="Show local times.")
    ] = 0,
    as_json: o.AsJson = False,
) -> None:
    """Count vehicles by hour and class, from the logs of one node or many."""
    from wayside.cli import output
    from wayside.errors import WaysideError
    from wayside.logs.exports import read_exports
    from wayside.planning import simulate
    from wayside.reports.log_page import headline, log_page
    from wayside.reports.logs import by_hour, classes_of, hour_table, node_logs
    from wayside.settings import load

    missions.check_page_name(page)
    if node and not page:
        raise WaysideError("--node adds its prediction to the page. Give -o F.html as well.")
    nodes = node_logs(read_exports(logs))
    rows = by_hour(nodes, utc_offset)
    if as_json:
        hours = [row | {"hour": row["hour"] and row["hour"].isoformat()} for row in rows]
        output.say_json({"version": 1, "utc_offset": utc_offset, "hours": hours})
    else:
        if not page:
            output.say_table(*hour_table(rows, classes_of(nodes)))
        output.say("\n".join(headline(nodes)))
    if page:
        with output.progress("Simulating hours") as progress:
            predicted = simulate(load(node), progress=progress) if node else None
        log_page(nodes, predicted, utc_offset).write(page)
        output.note(f"Wrote {page}.")
