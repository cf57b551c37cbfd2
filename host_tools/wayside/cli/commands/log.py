import sys
from pathlib import Path
from typing import Annotated

import typer

from wayside.cli.options import Port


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
    from wayside.cli import output
    from wayside.device.log import fetch_log
    from wayside.errors import WaysideError, suggest
    from wayside.logs import exports
    from wayside_sim.files import write_atomically

    for name in kind or ():
        if name not in exports.FIELDS:
            raise WaysideError(f"--kind: no record is a {name!r}. {suggest(name, exports.FIELDS)}")
    if files and port:
        raise WaysideError("Give --port to fetch a log or files to merge, but not both.")
    earlier = exports.read_exports([out]) if out and out.is_file() else []
    if files:
        records = exports.read_exports(files)
    else:
        with output.progress("Fetching the log") as progress:
            records = fetch_log(port, progress)
    wanted = [record for record in records if not kind or record["kind"] in kind]
    merged = exports.merge(earlier + wanted)
    as_json = as_json or bool(out and out.suffix.lower() in (".jsonl", ".json", ".ndjson"))
    text = exports.as_json_lines(merged) if as_json else exports.as_csv(merged)
    if out:
        write_atomically(out, text)
        output.note(f"{out}: {len(merged):,} records, {len(merged) - len(earlier):,} of them new.")
    else:
        sys.stdout.write(text)
    uncertain = sum(record["utc_uncertain"] for record in wanted)
    if uncertain:
        output.note(f"{uncertain:,} records have uncertain times: no UTC anchor, or a clash.")
