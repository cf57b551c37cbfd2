from typing import Annotated

import typer

from wayside.cli import options as o

_LEGEND = """\
"node" is the firmware, and "net" counts its deciding; the other policies decide for free.
"agreement" is with the label from reading everything. The exact stop guarantees naive Bayes's
label, which refinement may change. "subset" is the accuracy of the best fixed set of attributes
that costs no more, chosen on these same rows."""


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def command(
    model: o.Model,
    data: o.Data,
    costs: o.Costs = None,
    target: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The class column, if not named as in training."),
    ] = None,
    voters: Annotated[
        int, typer.Option(metavar="N", help="SPODEs that vote with naive Bayes. 0 for no vote.")
    ] = 4,
    rows: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Rows to sample. By default, a few seconds' worth."),
    ] = None,
    as_json: o.AsJson = False,
) -> None:
    """Show what each way of choosing reads costs and achieves."""
    from dataclasses import asdict

    from wayside.acquire.comparison import compare_policies, labelled_readings
    from wayside.acquire.costs import read_costs
    from wayside.cli import output
    from wayside.modelfile import load

    classifier = load(model)
    sheet = read_costs(costs) if costs else None
    if sheet:
        sheet.check(classifier.model.attribute_names(), strict=False)
    readings, y = labelled_readings(classifier, data, target)
    with output.progress("Comparing policies") as progress:
        found = compare_policies(classifier, readings, y, sheet, voters, rows, progress=progress)
    if as_json:
        output.say_json({"version": 1, **asdict(found)})
        return
    header = ["stop", "policy", "cost uJ", "saved", "net", "reads", "agreement"]
    header += ["accuracy", "refined", "subset", "refined"]
    lines = []
    for each in found.outcomes:
        shares = (each.agreement, each.accuracy, each.refined_accuracy)
        subset = (each.subset_accuracy, each.subset_refined_accuracy)
        spent = (
            f"{each.cost_uj:,.0f}",
            _percent(each.saved),
            _percent(each.net_saved),
            f"{each.reads:.1f}",
        )
        lines.append([each.stop, each.policy, *spent, *map(_percent, shares + subset)])
    output.say_table(header, lines, "<<")
    output.note(f"\nMeans over {found.rows:,} of {len(readings):,} rows.\n{_LEGEND}")
