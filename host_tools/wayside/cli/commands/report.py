from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wayside.cli import options as o
from wayside.cli import reading
from wayside.errors import WaysideError
from wayside.saving import Output

if TYPE_CHECKING:
    from wayside.reports.survey.document import Document

_PAGES = (".html", ".htm")
_MOST_LIMIT = 300
_DATE = ["%Y-%m-%d"]


def command(
    logs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...", help="Files from `wayside log`, or tables of vehicles or totals."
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
        float | None, typer.Option(min=-14, max=14, metavar="HOURS", help="Instead of --timezone.")
    ] = None,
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
        bool, typer.Option("--continuous", help="Take silences and falls as a quiet road.")
    ] = False,
    convoy_gap_s: Annotated[
        float, typer.Option(min=0, max=600, metavar="S", help="The longest headway in a convoy.")
    ] = 3.0,
    speed_limit: Annotated[
        float | None,
        typer.Option(metavar="N", help="In --units. Gives the share of vehicles over it."),
    ] = None,
    change: Annotated[
        datetime | None,
        typer.Option(
            formats=_DATE, metavar="DATE", help="Compare the days before with those from this one."
        ),
    ] = None,
    title: Annotated[str, typer.Option(metavar="TEXT", help="The document's title.")] = "",
    place: Annotated[str, typer.Option(metavar="TEXT", help="Where the count was made.")] = "",
    author: Annotated[str, typer.Option(metavar="TEXT", help="Who made the survey.")] = "",
    direction_name: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OLD=NEW", help='What to call a direction: "right=To town". May be repeated.'
        ),
    ] = None,
    column: reading.Columns = None,
    where: reading.Where = None,
    speed_unit: reading.SpeedUnit = None,
    hours: reading.Hours = None,
    site: reading.Site = None,
    force: o.Force = False,
) -> None:
    """Make a traffic survey of each site, with corrected counts and their intervals."""
    from wayside.cli import output, survey_text
    from wayside.modelfile import load
    from wayside.reports.survey.document import UNITS, Document
    from wayside.shipped import model_path
    from wayside.survey import Layout, SurveyOptions, survey

    units = units.lower().replace("/", "")
    if units not in UNITS:
        raise WaysideError(f"--units {units}: give kmh or mph.")
    if speed_limit is not None and not 0 < speed_limit <= _MOST_LIMIT:
        raise WaysideError(f"--speed-limit {speed_limit:g}: give the road's limit, such as 50.")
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
        speed_limit_kmh=speed_limit and speed_limit * UNITS[units][1],
        change=change.date() if change else None,
        direction_names=tuple(map(_renaming, direction_name or ())),
        layout=Layout(
            tuple(column or ()), tuple(where or ()), speed_unit, tuple(hours or ()), site
        ),
    )
    found = survey(logs, options, load(model_path(model)) if model else None, audit or ())
    document = Document(found, units, title, place, author)
    document.check()
    if out:  # first, since a reader such as `head` may end the command at any line
        out.write(_content(document, out.path.suffix.lower(), node))
    if as_json:
        output.say_json(found.summary())
    else:
        survey_text.say_survey(document, with_hours=not page)
    if out:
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


def _renaming(text: str) -> tuple[str, str]:
    old, _, new = (part.strip() for part in text.partition("="))
    if not (old and new):
        raise WaysideError(
            f"--direction-name {text}: give the input's name for it and then yours, as in "
            '"right=To town".'
        )
    return old, new


def _content(document: "Document", suffix: str, node: Path | None) -> bytes | str:
    """Each kind imports its own libraries, which are slow to load."""
    if suffix == ".xlsx":
        from wayside.reports.survey.workbook import workbook

        return workbook(document)
    if suffix == ".csv":
        from wayside.reports.survey.tidy import tidy_csv

        return tidy_csv(document.survey)
    if document.survey.nodes:
        return _page_of_logs(document, node)
    if node:
        raise WaysideError("--node needs a node's log to compare with. Leave it out.")
    from wayside.reports.survey.page import survey_page

    return survey_page(document).html()


def _page_of_logs(document: "Document", node: Path | None) -> str:
    from wayside.cli import output
    from wayside.planning import simulate
    from wayside.reports.log_page import log_page
    from wayside.reports.logs import health_of
    from wayside.settings import load

    with output.progress("Simulating hours") as progress:
        predicted = simulate(load(node), progress=progress) if node else None
    logs = list(map(health_of, document.survey.nodes))
    return log_page(logs, predicted, document=document).html()
