import sys
from contextlib import nullcontext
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
            help="Only these records, such as `vehicle`, `quarter` or `hour`. May be repeated."
        ),
    ] = None,
) -> None:
    """Fetch a node's log as CSV or JSON Lines, or merge logs."""
    import numpy as np

    from wayside.cli import output
    from wayside.device.log import fetch_log
    from wayside.errors import WaysideError, suggest
    from wayside.logs import columns, exports, merging, reading
    from wayside.logs.appending import lock_for
    from wayside_sim.files import write_atomically

    for name in kind or ():
        if name not in exports.FIELDS:
            raise WaysideError(f"--kind: no record is a {name!r}. {suggest(name, exports.FIELDS)}")
    if files and port:
        raise WaysideError("Give --port to fetch a log or files to merge, but not both.")

    def kept() -> list[columns.Columns]:
        foreign: list[str] = []
        earlier = [reading.read_export(out, foreign)] if out and out.is_file() else []
        if foreign:
            raise WaysideError(
                f"{out}: holds {foreign[0][:40]!r}, which is no part of a log and would be lost. "
                "Nothing was changed. Give -o another name; `wayside report` takes both files."
            )
        return earlier

    if out:
        exports.check_name(out, as_json)
    if files:
        found = [reading.read_export(path) for path in files]
    else:
        kept()  # a refusal should not have to wait for the node
        with output.progress("Fetching the log") as progress:
            found = [columns.from_records(fetch_log(port, progress))]
    as_json = as_json or bool(out and out.suffix.lower() in exports.JSON_SUFFIXES)
    lock = lock_for(out) if out else None
    # Only a file that `collect` adds to has a lock.
    with lock if lock and Path(lock.lock_file).exists() else nullcontext():
        earlier = kept()
        had = sum(len(each["kind"]) for each in earlier)
        # All kinds are merged before any is left out, since all help to tell boots apart.
        together = columns.numbered(earlier + found)
        wanted = np.isin(together["kind"], kind or list(exports.FIELDS))
        wanted[:had] = True
        rows, more = merging.chosen(together, wanted)
        merged = columns.to_records(columns.take(together, rows) | more)
        text = exports.as_json_lines(merged) if as_json else exports.as_csv(merged)
        if out:
            write_atomically(out, text)
    if out:
        output.note(f"{out}: {len(merged):,} records, {max(0, len(merged) - had):,} of them new.")
    else:
        sys.stdout.write(text)
    if uncertain := sum(record["utc_uncertain"] for record in merged):
        output.note(f"{uncertain:,} records have uncertain times: no UTC anchor, or a clash.")
