from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wayside.cli import options as o
from wayside.errors import WaysideError
from wayside.saving import Output

if TYPE_CHECKING:
    from wayside.study import Study


def command(
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help="One or more tables.")],
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The class, in tables that have it. May be repeated."),
    ] = None,
    ignore: o.Ignore = None,
    group: o.Group = None,
    schedulers: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,...",
            help="By default all the node's. In floats also random, and hybrid-overlap, which is "
            "the paper's Hybrid.",
        ),
    ] = None,
    steps: Annotated[
        str, typer.Option(metavar="N,...", help="Steps a pool at which to rank and test.")
    ] = "200,2000,20000",
    method: o.Method = "paper",
    max_bytes: o.MaxBytes = "0",
    by_worth: Annotated[
        bool, typer.Option("--by-worth", help="Run the paper's SPODEs best first, as tuned does.")
    ] = False,
    integers: Annotated[
        bool, typer.Option("--integers", help="Use the firmware's arithmetic instead of float64.")
    ] = False,
    folds: Annotated[int, typer.Option(help="How many folds. Each is one pool.")] = 10,
    seed: o.Seed = 0,
    as_json: o.AsJson = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with charts.")
    ] = None,
    force: o.Force = False,
) -> None:
    """Compare the schedulers: anytime curves, ranks and significance tests."""
    from wayside.cli import output
    from wayside.study import StudyOptions, compare
    from wayside.study.tables import load_tables

    page = Output(report, "compare", force, data) if report else None
    try:
        counts = tuple(int(count) for count in o.listed(steps))
    except ValueError:
        raise WaysideError(f"--steps {steps}: write whole numbers, such as 200,2000.") from None
    names = tuple(o.listed(schedulers)) or StudyOptions.schedulers
    cap = o.byte_count(max_bytes)
    options = StudyOptions(names, counts, method, cap, by_worth, integers, folds, seed)
    ignored = o.listed(",".join(ignore or []))
    datasets = load_tables(data, target or (), ignored, [group] if group else ())
    with output.progress("Folds") as progress:
        study = compare(datasets, options, progress)
    if page:
        from wayside.study.report import study_page

        page.write(study_page(study).html())
        output.note(f"Wrote {report}")
    if as_json:
        output.say_json(study.as_json())
    else:
        _say(study)


def _say(study: "Study") -> None:
    from wayside.cli.output import say, say_table
    from wayside.study import summary
    from wayside.study.results import MEASURES

    say(f"{summary.setting(study)}\n{summary.ends(study)}")
    for step in study.options.steps:
        standings = [study.standing(step, measure) for measure in MEASURES]
        say(f"\nAfter {step:,} steps")
        say_table(*summary.standings_table(study, standings))
        if standings[0].friedman:
            for standing in standings:
                say(f"{MEASURES[standing.measure]}: {standing.friedman}")
            say(f"\n{summary.RECORDS_CAPTION}")
            say_table(*summary.records_table(study, standings[0]))
    if gain := summary.gain_table(study):
        say(f"\n{summary.GAIN_CAPTION}")
        say_table(*gain)
