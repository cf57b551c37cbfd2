"""Dating the quarters that a node sent without a time, as its own log would date them."""

import numpy as np

from wayside.logs.columns import Columns
from wayside.logs.dating import boot_starts
from wayside.logs.merging import grouped, ranks


def date_quarters(c: Columns) -> None:
    """In merged columns, from the other records of their boot, or of the boots around it."""
    undated = np.isnan(c["utc"]) & (c["kind"] == "quarter")
    if not undated.any():
        return
    for rows in grouped(ranks(c["id"]) * len(undated) + ranks(c["run"])):
        if not undated[rows].any():
            continue
        told = rows[(c["kind"][rows] == "quarter") | (c["kind"][rows] == "boot")]
        names = ("kind", "boot", "uptime_s", "length_s", "cause")
        cells = zip(*(c[name][told].tolist() for name in names), strict=True)
        records = [dict(zip(names, each, strict=True)) for each in cells]
        sure = ~c["utc_uncertain"][told]
        records += [
            records[at] | {"kind": "anchor", "utc_s": c["utc"][told[at]]}
            for at in np.flatnonzero(sure).tolist()
        ]
        boots = boot_starts(records)
        for row in rows[undated[rows]].tolist():
            boot, uptime_s = boots[int(c["boot"][row]), ""], int(c["uptime_s"][row])
            if boot.starts:
                start_s, c["utc_uncertain"][row] = boot.start_s(uptime_s)
                c["utc"][row] = round(start_s + uptime_s)
