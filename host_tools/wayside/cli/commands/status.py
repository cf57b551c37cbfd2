import time
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from wayside.cli import options as o


def _shown(value: float | None, form: str, unit: str = "") -> str:
    return "-" if value is None else format(value, form) + unit


def command(
    logs: Annotated[
        list[Path], typer.Argument(metavar="LOG...", help="From `collect` or from `log`.")
    ],
    now: Annotated[
        datetime | None, typer.Option(metavar="TIME", help="Judge as at this time, in UTC.")
    ] = None,
    as_json: o.AsJson = False,
) -> None:
    """Say how each node is doing. The exit status is 1 if one needs a visit.

    Today is the 24 hours before a node was last heard. Counts are scaled up by the time heard.

    """
    from wayside.cli import output
    from wayside.errors import CheckFailed, WaysideError
    from wayside.logs.sites import read_sites
    from wayside.uplink.status import statuses

    found = statuses(read_sites(logs), now.replace(tzinfo=UTC).timestamp() if now else time.time())
    if not found:
        raise WaysideError(f"{logs[0]}: holds no node's records yet. Collect again later.")
    if as_json:
        output.say_json([asdict(each) | {"needs_visit": bool(each.reasons)} for each in found])
    else:
        header = ("Node", "Last heard (UTC)", "Battery", "Days left", "Heard", "Today", "Usual")
        rows = [
            (
                f"{each.name} ({each.board})",
                (each.last_heard or "-")[:16].replace("T", " "),
                _shown(each.supply_v, ".2f", " V"),
                _shown(each.days_left, ","),
                _shown(each.heard_share, ".0%"),
                _shown(each.today, ","),
                _shown(each.usual, ","),
                ("VISIT: " * bool(each.reasons) + "; ".join(each.reasons + each.notes)) or "none",
            )
            for each in found
        ]
        output.say_table((*header, "Faults"), rows, "<<>>>>><")
    if due := sum(bool(each.reasons) for each in found):
        raise CheckFailed(
            f"{due} of {len(found)} nodes {'needs' if due == 1 else 'need'} a visit."
        )
