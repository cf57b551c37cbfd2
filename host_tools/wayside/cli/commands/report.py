from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wayside.cli import options as o
from wayside.errors import WaysideError
from wayside.saving import Output

if TYPE_CHECKING:
    from wayside.survey import Survey

_PAGES = (".html", ".htm")
_DATE = ["%Y-%m-%d"]


def command(
    logs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...", help="Files from `wayside log`, or tables with a row a vehicle."
        ),
    ],
    page: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="F.html|F.xlsx|F.csv",
            help="Write a page, workbook or table.",
        ),
    ] = None,
    node: Annotated[
        Path | None,
        typer.Option(metavar="NODE.toml", help="Simulate these settings, to compare the drain."),
    ] = None,
    utc_offset: Annotated[
        float, typer.Option(min=-14, max=14, metavar="HOURS", help="Instead of --timezone.")
    ] = 0,
    as_json: o.AsJson = False,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The local time, such as Europe/Oslo.")
    ] = None,
    first: Annotated[
        datetime | None,
        typer.Option("--from", formats=_DATE, metavar="DATE", help="The first day."),
    ] = None,
    last: Annotated[
        datetime | None, typer.Option("--to", formats=_DATE, metavar="DATE", help="The last day.")
    ] = None,
    audit: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A count made by eye, to correct by. May be repeated."),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(
            "--model", metavar="MODEL", help="The model that gave the labels, to correct by."
        ),
    ] = None,
    units: Annotated[str, typer.Option(metavar="kmh|mph", help="The unit of speeds.")] = "kmh",
    dates: Annotated[
        str | None, typer.Option(metavar="dmy|mdy|ymd", help="How to read a date like 03/04/24.")
    ] = None,
    continuous: Annotated[
        bool, typer.Option("--continuous", help="No silence in a table is a gap in the data.")
    ] = False,
    convoy_gap_s: Annotated[
        float, typer.Option(min=0, max=600, metavar="S", help="The longest headway in a convoy.")
    ] = 3.0,
    force: o.Force = False,
) -> None:
    """Make a traffic survey of each site, with corrected counts and their intervals."""
    from wayside.cli import output
    from wayside.modelfile import load
    from wayside.reports.survey_tables import UNITS
    from wayside.shipped import model_path
    from wayside.survey import SurveyOptions, survey

    units = units.lower().replace("/", "")
    if units not in UNITS:
        raise WaysideError(f"--units {units}: give kmh or mph.")
    _check_output(page, node)
    out = Output(page, "report", force, [*logs, *(audit or ()), model, node]) if page else None
    options = SurveyOptions(
        timezone,
        utc_offset,
        first.date() if first else None,
        last.date() if last else None,
        dates,
        continuous,
        convoy_gap_s,
    )
    found = survey(logs, options, load(model_path(model)) if model else None, audit or ())
    if as_json:
        output.say_json(found.summary())
    else:
        _say(found, units, with_hours=not page)
    if out:
        _write(found, units, out, node)
        output.note(f"Wrote {page}.")


def _check_output(path: Path | None, node: Path | None) -> None:
    suffix = path.suffix.lower() if path else ""
    if path and suffix not in (*_PAGES, ".xlsx", ".csv"):
        raise WaysideError(
            f"{path}: a report is a page, a workbook or a table. End its name in .html, .xlsx "
            "or .csv."
        )
    if node and suffix not in _PAGES:
        raise WaysideError("--node adds its prediction to the page. Give -o F.html as well.")


def _say(survey: "Survey", units: str, with_hours: bool) -> None:
    from wayside.cli import output
    from wayside.reports import survey_words as words
    from wayside.reports.logs import hour_table
    from wayside.reports.survey_tables import notes_of

    if survey.nodes:
        if with_hours:
            classes = dict.fromkeys(name for site in survey.sites for name in site.traffic.classes)
            output.say_table(*hour_table(survey.hours(), list(classes)))
        output.say(words.nodes_together(survey) + "\n")
    for site in survey.sites:
        output.say_table((site.name, words.dates(site)), words.figures(site, units), "><")
        output.say()
        output.say_table(*words.class_table(site))
        if site.audit:
            output.say("\n" + words.audit_sentence(site))
            output.say_table(*words.audit_table(site))
        output.say("\n".join(["", *notes_of(site), *site.estimates.notes, ""]))
    output.say(f"Times are {survey.options.zone}.")


def _write(survey: "Survey", units: str, out: Output, node: Path | None) -> None:
    from wayside.cli import output
    from wayside.reports.survey_files import tidy_csv, workbook
    from wayside.reports.survey_page import survey_page

    path = out.path
    if path.suffix.lower() == ".xlsx":
        out.write(workbook(survey, units))
    elif path.suffix.lower() == ".csv":
        out.write(tidy_csv(survey))
    elif node and survey.nodes:
        from wayside.planning import simulate
        from wayside.settings import load

        with output.progress("Simulating hours") as progress:
            out.write(survey_page(survey, units, simulate(load(node), progress=progress)).html())
    elif node:
        raise WaysideError("--node needs a node's log to compare with. Leave it out.")
    else:
        out.write(survey_page(survey, units).html())
