from typing import Annotated

import typer

from wayside.cli import options as o
from wayside_node.engine.pool import DEFAULT
from wayside_node.engine.schedulers import SCHEDULERS


def command(
    model: o.Model,
    data: o.Data,
    scheduler: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(SCHEDULERS)}.")
    ] = DEFAULT,
    pool: o.Pool = 16,
    steps: o.Steps = None,
    allowance_uj: o.AllowanceUj = None,
    stop: o.Stop = "none",
    runtime: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="cpython, micropython or pico run the firmware; numpy gives the same bits "
            "faster; float works in float64.",
        ),
    ] = "numpy",
) -> None:
    """Classify rows or recordings. Prints CSV, in input order.

    The model `road` takes a folder's clips as one road's: wayside classify road clips
    """
    import csv
    import sys
    from dataclasses import replace

    import numpy as np

    from wayside.answering import PoolOptions, classify, read_rows
    from wayside.audio.lengths import check_lengths
    from wayside.cli import output
    from wayside.modelfile import load
    from wayside.text import csv_cell

    options = PoolOptions(scheduler, pool, steps, allowance_uj, stop)
    classifier = load(model)
    check_lengths(data, model)
    with output.progress("Classifying") as progress:
        names, x = read_rows(classifier, data, progress, stop)
        options = replace(options, stop="none") if names else options
        answers = classify(classifier, x, options, runtime, progress)
    reads = np.isfinite(x).sum(axis=1) if names else answers.reads
    labels = [csv_cell(name) for name in classifier.classes]
    shares = [csv_cell(f"p_{name}") for name in classifier.classes]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["row", "label", "spodes", "reads", *shares, *["file"] * bool(names)])
    for row, label in enumerate(answers.labels):
        writer.writerow(
            [
                *(row + 1, labels[label], answers.spodes[row], reads[row]),
                *(f"{share:.6f}" for share in answers.probabilities[row].tolist()),
                *([csv_cell(names[row])] if names else []),
            ]
        )
