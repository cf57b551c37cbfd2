import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from wayside.cli.options import Port

_JSON = (".jsonl", ".json", ".ndjson")
# Names that promise a format that is not written.
_OTHER_FORMATS = re.compile(r"\.(xls[xmb]?|ods|tsv|html?|xml|pdf|parquet|zip|gz|bz2|xz)")


def command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[LOG]...", help="Merge these exports, and ask no node."),
    ] = None,
    port: Port = None,
    out: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Add to this .csv or .jsonl file, without repeats."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON Lines, not CSV.")] = False,
    kind: Annotated[
        list[str] | None,
        typer.Option(
            help="Take only these records, such as `vehicle` or `hour`. May be repeated."
        ),
    ] = None,
) -> None:
    """Fetch a node's log as CSV or JSON Lines, or merge logs."""
    import numpy as np

    from wayside.cli import output
    from wayside.device.log import fetch_log
    from wayside.errors import WaysideError, suggest
    from wayside.logs import columns, exports, merging, reading
    from wayside_sim.files import write_atomically

    for name in kind or ():
        if name not in exports.FIELDS:
            raise WaysideError(f"--kind: no record is a {name!r}. {suggest(name, exports.FIELDS)}")
    if files and port:
        raise WaysideError("Give --port to fetch a log or files to merge, but not both.")
    suffix = out.suffix.lower() if out else ""
    if _OTHER_FORMATS.fullmatch(suffix) or (as_json and suffix == ".csv"):
        formats = "--json writes .jsonl" if as_json else "a log is written as .csv or .jsonl"
        raise WaysideError(f"{out}: {formats}. Change the name. A spreadsheet opens .csv.")
    foreign: list[str] = []
    earlier = [reading.read_export(out, foreign)] if out and out.is_file() else []
    if foreign:
        raise WaysideError(
            f"{out}: holds {foreign[0][:40]!r}, which is no part of a log and would be lost. "
            "Nothing was changed. Give -o another name; `wayside report` takes both files."
        )
    if files:
        found = [reading.read_export(path) for path in files]
    else:
        with output.progress("Fetching the log") as progress:
            found = [columns.from_records(fetch_log(port, progress))]
    had = sum(len(each["kind"]) for each in earlier)
    # All kinds are merged before any is left out, since all help to tell boots apart.
    together = columns.numbered(earlier + found)
    wanted = np.isin(together["kind"], kind or list(exports.FIELDS))
    wanted[:had] = True
    rows, more = merging.chosen(together, wanted)
    merged = columns.to_records(columns.take(together, rows) | more)
    as_json = as_json or suffix in _JSON
    text = exports.as_json_lines(merged) if as_json else exports.as_csv(merged)
    if out:
        write_atomically(out, text)
        output.note(f"{out}: {len(merged):,} records, {max(0, len(merged) - had):,} of them new.")
    else:
        sys.stdout.write(text)
    if uncertain := sum(record["utc_uncertain"] for record in merged):
        output.note(f"{uncertain:,} records have uncertain times: no UTC anchor, or a clash.")
