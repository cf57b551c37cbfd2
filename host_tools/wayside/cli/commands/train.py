from pathlib import Path
from typing import Annotated

import typer

from wayside.cli import options as o


def command(
    data: o.Data,
    model: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="MODEL", help="The file to write. By default, NAME.wsm here."
        ),
    ] = None,
    target: o.Target = None,
    ignore: o.Ignore = None,
    group: o.Group = None,
    method: o.Method = o.DEFAULT_METHOD,
    max_bytes: o.MaxBytes = o.DEFAULT_MAX_BYTES,
    max_cycles: o.MaxCycles = None,
    spodes: o.Spodes = None,
    entry_bits: o.EntryBits = 16,
    balance: o.Balance = False,
    costs: o.Costs = None,
    disagreement: Annotated[
        float,
        typer.Option(min=0, max=0.5, help="How often `--stop margin` may change the label."),
    ] = 0.01,
    holdout: Annotated[
        float, typer.Option(help="The share of rows or groups to keep back for `simulate`.")
    ] = 0.0,
    channels: o.Channels = None,
    gain_db: o.GainDb = 0.0,
    window_ms: o.WindowMs = o.DEFAULT_WINDOW_MS,
    against_road: o.AgainstRoad = False,
    seed: o.Seed = 0,
    force: o.Force = False,
) -> None:
    """Train a model and quantize it for a node."""
    from dataclasses import replace

    from wayside.cli import output
    from wayside.cli.data_summary import describe_data, held_back
    from wayside.errors import warn
    from wayside.saving import Output
    from wayside.training import load_data, train

    model = model or Path(f"{data.resolve().stem}.wsm")
    out = Output(model, "train", force, (data, costs))
    read_as = o.data_options(target, ignore, group, channels, gain_db, window_ms, against_road)
    options = o.train_options(method, max_bytes, entry_bits, balance, costs, seed)
    with output.progress("Reading") as progress, held_back() as suspects:
        dataset = load_data(data, read_as, progress)
    for line in describe_data(dataset, read_as):
        output.note(line)
    with output.progress("Training") as progress:
        options = replace(
            options,
            disagreement=disagreement,
            holdout=holdout,
            max_cycles=max_cycles,
            spodes=spodes,
        )
        trained = train(dataset, options, read_as, progress)
    out.write(trained.classifier.blob)
    learned = {attribute.name for attribute in trained.classifier.attributes}
    for suspect in suspects:
        if suspect.column in learned:
            warn(str(suspect))
    for note in trained.notes:
        output.note(note)
    shape = trained.classifier.model
    output.say(
        f"{model}: {shape.file_bytes:,} bytes, {shape.class_count} classes, "
        f"{shape.attribute_count} attributes, {len(shape.parents)} SPODEs ({method})"
    )
