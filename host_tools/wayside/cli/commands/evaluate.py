from typing import Annotated

import typer

from wayside.cli import options as o


def command(
    data: o.Data,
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
    channels: o.Channels = None,
    gain_db: o.GainDb = 0.0,
    window_ms: o.WindowMs = o.DEFAULT_WINDOW_MS,
    against_road: o.AgainstRoad = False,
    folds: Annotated[int, typer.Option(help="How many folds.")] = 10,
    seed: o.Seed = 0,
    as_json: o.AsJson = False,
) -> None:
    """Cross-validate the model that `train` would make."""
    from dataclasses import asdict, replace

    from wayside.cli import output
    from wayside.evaluation import evaluate
    from wayside.training import load_data

    read_as = o.data_options(target, ignore, group, channels, gain_db, window_ms, against_road)
    options = o.train_options(method, max_bytes, entry_bits, balance, costs, seed)
    options = replace(options, max_cycles=max_cycles, spodes=spodes)
    with output.progress("Reading") as progress:
        dataset = load_data(data, read_as, progress)
    with output.progress("Folds") as progress:
        found = evaluate(dataset, options, folds, read_as, progress)
    if as_json:
        output.say_json(asdict(found))
        return
    output.say_table(
        (f"{found.rows:,} rows, {found.folds} folds, {method}", ""),
        (
            ("Accuracy", f"{found.accuracy:.2%}"),
            (
                f"  90% interval, by {f'{found.groups:,} groups' if found.groups else 'rows'}",
                f"{found.accuracy_low:.1%} to {found.accuracy_high:.1%}",
            ),
            ("  with naive Bayes alone", f"{found.nb_accuracy:.2%}"),
            ("  in float64", f"{found.float_accuracy:.2%}"),
            ("Balanced accuracy", f"{found.balanced_accuracy:.2%}"),
            ("RMSE of the probabilities", f"{found.rmse:.4f}"),
            ("Labels equal to float64's", f"{found.agreement:.2%}"),
            ("Model bytes", f"{found.model_bytes:,}"),
        ),
    )
    output.say()
    shown = found.classes if len(found.classes) <= 12 else ()
    output.say_table(
        ("Class", "Rows", "Recall", "Count error", *(f"as {name}" for name in shown)),
        (
            (
                name,
                sum(counts),
                f"{counts[label] / sum(counts):.1%}",
                f"{found.count_errors[label]:+.1%}",
                *counts[: len(shown)],
            )
            for label, (name, counts) in enumerate(
                zip(found.classes, found.confusion, strict=True)
            )
            if any(counts)
        ),
    )
