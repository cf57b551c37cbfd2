"""A study as sentences and tables of text, for the terminal and the report alike."""

from collections.abc import Sequence

from wayside.study.results import MEASURES, SHARES, Measure, Standing, Study

Rows = list[list[str]]

RECORDS_CAPTION = "Tables won/lost/tied by the row against the column (* sign test, p < 0.05)"
GAIN_CAPTION = "Share of the fall in error, from NB to every SPODE, won with part of the steps"


def shown(value: float, measure: Measure) -> str:
    return f"{value:.2%}" if measure == "error" else f"{value:.4f}"


def setting(study: Study) -> str:
    options, count = study.options, len(study.tables)
    parts = [
        f"{count} tables" if count > 1 else study.tables[0].name,
        f"{options.folds} folds",
        study.members or f"method {options.method}",
        *([f"at most {options.max_bytes:,} bytes"] if options.max_bytes else []),
        *(["SPODEs by worth"] if options.by_worth else []),
        "the firmware's integers" if options.integers else "float64",
    ]
    told = f"{', '.join(parts)}. A pool is one test fold, and steps are per pool."
    if study.members:
        told += " Naive Bayes (NB) stands for the first member, and a SPODE for each further one."
    return told


def ends(study: Study) -> str:
    first, last = study.ends("error")
    return f"Mean error is {first:.2%} with naive Bayes alone, and {last:.2%} with every SPODE."


def standings_table(study: Study, standings: Sequence[Standing]) -> tuple[list[str], Rows]:
    header = ["Scheduler"]
    rows = [[name] for name in study.schedulers]
    for standing in standings:
        header += [MEASURES[standing.measure], "Mean rank"]
        for row, mean, rank in zip(rows, standing.means, standing.mean_ranks, strict=True):
            row += [shown(mean, standing.measure), f"{rank:.2f}"]
    return header, rows


def records_table(study: Study, standing: Standing) -> tuple[list[str], Rows]:
    rows = [
        [name, *("-" if i == j else str(record) for j, record in enumerate(records))]
        for i, (name, records) in enumerate(zip(study.schedulers, standing.records, strict=True))
    ]
    return [MEASURES[standing.measure], *study.schedulers], rows


def gain_table(study: Study) -> tuple[list[str], Rows] | None:
    gain = study.gain_won()
    if gain is None:
        return None
    rows = [
        [name, *(f"{round(won * 100)}%" for won in row)]
        for name, row in zip(study.schedulers, gain, strict=True)
    ]
    return ["Steps spent", *(f"{share:.0%}" for share in SHARES)], rows
