"""The options that say how to read another counter's table."""

from typing import Annotated

import typer

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="Which column, by name or number, has a role: time, date, end, minutes, label, "
        "direction, lane, speed, count, uptime, id or site. With no NAME, none has. May be "
        "repeated.",
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE",
        help="Read only rows with this value, or without it for NAME!=VALUE. May be repeated.",
    ),
]
SpeedUnit = Annotated[
    str | None,
    typer.Option(metavar="kmh|mph|m/s", help="The unit of a table's speeds, if it does not say."),
]
Hours = Annotated[
    list[str] | None,
    typer.Option(metavar="HH:MM-HH:MM", help="The hours that were counted. May be repeated."),
]
Site = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Take all tables with no column 'site' as this one site."),
]
