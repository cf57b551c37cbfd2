from typing import Annotated

import typer

from wayside.cli import options as o


def command(
    model: o.Model,
    data: o.Data,
    runtime: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="micropython or pico; may be repeated. By default both, unless --port is given.",
        ),
    ] = None,
    port: Annotated[
        str | None, typer.Option(help="Feed the rows to the node that is running on this port.")
    ] = None,
    scheduler: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="May be repeated. By default, all.")
    ] = None,
    rows: Annotated[
        int, typer.Option(min=0, help="How many rows to take, at even intervals. 0 for all.")
    ] = 64,
    clips: Annotated[
        int,
        typer.Option(min=0, help="How many recordings each runtime also hears itself. 0 for all."),
    ] = 3,
    pool: o.Pool = 16,
    steps: o.Steps = None,
    allowance_uj: o.AllowanceUj = None,
    stop: o.Stop = "none",
) -> None:
    """Compare runtimes with CPython bit for bit, and name the first difference."""
    from dataclasses import replace

    from wayside.answering import PoolOptions, parity, read_rows
    from wayside.answering.features import feature_parity
    from wayside.cli import output
    from wayside.errors import CheckFailed
    from wayside.modelfile import load
    from wayside_node.engine.schedulers import SCHEDULERS
    from wayside_sim.runtimes import RUNTIMES

    runs = [PoolOptions(name, pool, steps, allowance_uj, stop) for name in scheduler or SCHEDULERS]
    runtimes = runtime or (() if port else RUNTIMES)
    classifier = load(model)
    with output.progress("Comparing") as progress:
        names, x = read_rows(classifier, data, progress, stop)
        runs = [replace(run, stop="none") for run in runs] if names else runs
        found = list(parity(classifier, x, runs, runtimes, rows, port, progress))
        others = [name for name in runtimes if name in RUNTIMES]
        heard = list(feature_parity(classifier, data, others, clips)) if names else []
    output.say_table(
        ("Runtime", "Kernels", "Scheduler", "Rows", "Steps", "Against CPython"),
        (
            (c.runtime, c.kernels, c.scheduler, c.rows, c.steps, c.difference or "identical")
            for c in found
        ),
        align="<<<>><",
    )
    if found[0].rows < len(x):
        output.note(f"Compared {found[0].rows} of {len(x):,} rows. --rows 0 compares them all.")
    if heard:
        output.say()
        output.say_table(
            ("Runtime", "Audio kernel", "Clips", "Features, against the host"),
            ((*fields, difference or "identical") for *fields, difference in heard),
            align="<<><",
        )
    for name, _, _, difference in heard:
        if difference:
            raise CheckFailed(f"{name} hears otherwise than the host: {difference}.")
    for comparison in found:
        if comparison.difference:
            raise CheckFailed(
                f"{comparison.runtime} differs under {comparison.scheduler}: "
                f"{comparison.difference}."
            )
