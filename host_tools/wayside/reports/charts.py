"""The look that all charts share, and their way into a page."""

import base64
import io
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from wayside.text import printable

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_LABEL_LENGTH = 28


def figure(
    rows: int = 1, columns: int = 1, height_in: float = 3.2, width_in: float = 9, **subplots: Any
) -> tuple[Figure, Any]:
    """A figure, by default as wide as a page, and its axes. It touches no global state."""
    drawn = Figure(figsize=(width_in, height_in), layout="constrained")
    axes = drawn.subplots(rows, columns, **subplots)
    for one in drawn.axes:
        one.set_prop_cycle(color=COLOURS)
        one.spines[["top", "right"]].set_visible(False)
        one.grid(color="#e6e6e6")
        one.set_axisbelow(True)
    return drawn, axes


def label(text: str) -> str:
    """A user's text for a chart: short, and neither read as mathematics nor hidden by a legend."""
    text = printable(text)
    if len(text) > _LABEL_LENGTH:
        text = text[: _LABEL_LENGTH - 1] + "…"
    text = text.replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def render(drawn: Figure, image_format: str) -> bytes:
    """The figure as "svg" or "png". The same figure always gives the same bytes."""
    image = io.BytesIO()
    # An SVG keeps text as text, so the browser draws the scripts that Matplotlib's font lacks.
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "wayside"}
    undated = {"Date": None} if image_format == "svg" else {}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        drawn.savefig(image, format=image_format, dpi=100, metadata=undated)
    return image.getvalue()


def data_uri(drawn: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(render(drawn, "svg")).decode()
