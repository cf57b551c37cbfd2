"""Which classes are heavy vehicles."""

import re
from collections.abc import Sequence

from wayside.tables.table import fold

_HEAVY = re.compile(
    r"(heavy|large)( (goods )?vehicles?)?|hgvs?|ogv ?[12]?"
    r"|trucks?|lorry|lorries|bus(es)?|coach(es)?"
)


def heavy_among(classes: Sequence[str]) -> tuple[str, ...]:
    """Those whose names say so. A numbered class does not, as the schemes differ."""
    return tuple(name for name in classes if _HEAVY.fullmatch(fold(name).replace("_", " ")))
