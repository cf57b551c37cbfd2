"""Telling a table's format from its content, since file names often mislead."""

from itertools import islice, tee
from pathlib import Path
from typing import IO

from wayside.errors import WaysideError
from wayside.tables import cells, libsvm
from wayside.tables.arff import read_arff
from wayside.tables.delimited import read_delimited
from wayside.tables.streams import open_bytes, text_lines
from wayside.tables.table import Table
from wayside.tables.xlsx import read_xlsx


def _read_text(source: str, stream: IO[bytes]) -> Table:
    ahead, lines = tee(text_lines(source, stream))
    head = list(islice((line for line in map(str.strip, ahead) if line[:1] not in "%#"), 5))
    del ahead  # or every line would be kept for it
    if head and head[0].lower().startswith(("@relation", "@attribute")):
        return read_arff(source, lines)
    if head and head[0].startswith(("{", "[{", "<?xml", "<!", "<html")):
        raise WaysideError(f"{source}: this is JSON or markup, not a table. Export it as CSV.")
    rows = [line.partition("#")[0].strip() for line in head]
    sparse = [row for row in rows if not cells.is_number(row)]  # a label alone is a row of zeros
    if sparse and all(map(libsvm.ROW.fullmatch, sparse)):
        return libsvm.read_libsvm(source, lambda: text_lines(source, stream))
    return read_delimited(source, lines)


def read_table(path: str | Path) -> Table:
    """Read a CSV, TSV, xlsx, ARFF or LIBSVM file, plain or compressed with gzip, bzip2 or xz."""
    source = str(path)
    with open_bytes(path) as stream:
        magic = stream.read(4)
        stream.seek(0)
        if magic == b"\xd0\xcf\x11\xe0":
            raise WaysideError(f"{source}: an old or locked Excel file. Save it as xlsx or CSV.")
        table = read_xlsx(source, stream) if magic == b"PK\3\4" else _read_text(source, stream)
    if not len(table) or not table.columns:
        raise WaysideError(f"{source}: there is a header but no data. Add rows below it.")
    return table
