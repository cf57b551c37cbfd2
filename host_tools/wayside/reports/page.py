"""One self-contained HTML page, built from headings, sentences, tables and charts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import jinja2

from wayside import __version__
from wayside.text import printable
from wayside_sim.files import write_atomically

Tone = Literal["good", "warn", "bad", "plain"]


@dataclass(frozen=True)
class Marked:
    """A table's cell that also shows its size, from 0 to 1, as a shade or as a bar."""

    text: str
    size: float
    kind: Literal["shade", "bar", "blank"]


@dataclass
class Page:
    """Blocks appear in the order that they are added. Every string is escaped."""

    title: str
    subtitle: str = ""
    _blocks: list[dict[str, Any]] = field(default_factory=list, init=False)

    def verdict(self, headline: str, detail: str = "", tone: Tone = "plain") -> None:
        self._add("verdict", headline=headline, detail=detail, tone=tone)

    def figures(self, figures: Iterable[tuple[str, str]]) -> None:
        """A row of large numbers, each given as (value, caption)."""
        self._add("figures", figures=list(figures))

    def answers(self, answers: Iterable[tuple[str, str]]) -> None:
        """Each is a question or a term, and what there is to say of it."""
        self._add("answers", answers=list(answers))

    def heading(self, text: str, level: int = 2, new_page: bool = False) -> None:
        self._add("heading", text=text, level=level, new_page=new_page)

    def aside(self, text: str) -> None:
        """Small print."""
        self._add("aside", text=text)

    def text(self, text: str) -> None:
        self._add("text", text=text)

    def warning(self, text: str) -> None:
        self._add("warning", text=text)

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        align: str = "",
        folded: str = "",
        grid: bool = False,
        groups: Sequence[tuple[str, int]] = (),
    ) -> None:
        """`align` has `<` or `>` for each column; by default all but the first are `>`.

        With a title in `folded` it is shut until the reader opens it. A `grid` fills the width.
        `groups` are headings above the header, each with the number of columns that it spans.
        """
        sides = (align or "<").ljust(len(header), ">")
        self._add(
            "table",
            header=header,
            rows=list(rows),
            sides=sides,
            folded=folded,
            grid=grid,
            groups=groups,
        )

    def chart(self, figure: Any, caption: str, narrow: Any = None) -> None:
        """Embed a Matplotlib figure, as made by `wayside.reports.charts.figure`.

        A phone shows `narrow` in its place, if there is one, and need not scroll sideways.
        """
        from wayside.reports.charts import data_uri

        self._add(
            "chart", uri=data_uri(figure), caption=caption, narrow=narrow and data_uri(narrow)
        )

    def charts(self, charts: Iterable[tuple[Any, str]]) -> None:
        """Narrow figures with their captions: side by side, or on a phone one under another."""
        from wayside.reports.charts import data_uri

        self._add("charts", charts=[(data_uri(figure), caption) for figure, caption in charts])

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("wayside.reports"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            finalize=lambda value: printable(str(value)),
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return environment.get_template("page.html").render(
            title=self.title, subtitle=self.subtitle, blocks=self._blocks, version=__version__
        )

    def write(self, path: str | Path) -> None:
        write_atomically(path, self.html())

    def _add(self, kind: str, **content: Any) -> None:
        self._blocks.append({"kind": kind, **content})
