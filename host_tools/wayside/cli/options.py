"""Arguments and options that several commands share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wayside.errors import WaysideError
from wayside.shipped import model_path

if TYPE_CHECKING:
    from wayside.training import DataOptions, TrainOptions

DEFAULT_METHOD = "tuned"
DEFAULT_MAX_BYTES = "64KB"

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A table, or a folder of recordings.")]
Model = Annotated[
    Path,
    typer.Argument(
        metavar="MODEL",
        callback=model_path,
        help="A file from `wayside train`, or a ready model such as road.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Force = Annotated[
    bool,
    typer.Option("--force", help="Replace a file that is not this command's, or was changed."),
]
Port = Annotated[
    str | None,
    typer.Option(
        help="The board's serial port. By default WAYSIDE_PORT, or else the only board plugged in."
    ),
]

Target = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The class column, if it is not the last.")
]
Ignore = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN,...", help="Columns that are not attributes.")
]
Group = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="Rows that share its value are never split between train and test."
    ),
]
Channels = Annotated[
    str | None,
    typer.Option(
        metavar="SENSOR,...",
        help="For recordings, what each channel holds: microphone, geophone, or - to skip it.",
    ),
]
GainDb = Annotated[float, typer.Option(help="For recordings, the gain from file to ADC counts.")]
Method = Annotated[
    str,
    typer.Option(metavar="paper|tuned", help="The paper's ensemble exactly, or our tuned one."),
]
DEFAULT_WINDOW_MS = 2048
WindowMs = Annotated[
    int,
    typer.Option(help="How much of each clip to hear, about its loudest moment. 0 for all of it."),
]
AgainstRoad = Annotated[
    bool,
    typer.Option(
        "--against-road",
        help="Measure each clip against the median of its --group, so that the model suits other "
        "roads. Each group must be a fair sample of one road's traffic.",
    ),
]
MaxBytes = Annotated[
    str, typer.Option(metavar="N", help="The cap on the file, such as 4096 or 4KB. 0 for none.")
]
MaxCycles = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="The most that naive Bayes's sums may take on a Pico."),
]
Spodes = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=0, help="Keep so many SPODEs. By default, tuned keeps those that help."
    ),
]
EntryBits = Annotated[
    int, typer.Option(metavar="16|8", help="The width of a table entry. 8 halves the tables.")
]
Balance = Annotated[
    bool, typer.Option("--balance", help="Weigh all classes alike, however rare (tuned only).")
]
Costs = Annotated[Path | None, typer.Option(metavar="FILE", help="What each read costs.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="Seeds every random choice.")]

Pool = Annotated[int, typer.Option(metavar="N", help="Rows form pools of this size, in order.")]
Steps = Annotated[
    int | None, typer.Option(metavar="N", help="SPODE steps for each pool. By default, all.")
]
AllowanceUj = Annotated[
    int | None,
    typer.Option(metavar="N", help="Microjoules for each pool's naive Bayes and SPODEs."),
]
Stop = Annotated[
    str, typer.Option(metavar="none|exact|margin", help="When to stop reading attributes.")
]


def listed(text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]


def data_options(
    target: str | None,
    ignore: list[str] | None,
    group: str | None,
    channels: str | None,
    gain_db: float,
    window_ms: int = 0,
    against_road: bool = False,
) -> "DataOptions":
    from wayside.training import DataOptions

    ignored = listed(",".join(ignore or []))
    return DataOptions(target, ignored, group, listed(channels), gain_db, window_ms, against_road)


def byte_count(text: str) -> int | None:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) *(?:([km])i?)?b?", text.strip().lower())
    if not found:
        raise WaysideError(
            f"--max-bytes {text}: write a size such as 4096 or 64KB, or 0 for none."
        )
    return int(float(found[1]) * {None: 1, "k": 1 << 10, "m": 1 << 20}[found[2]]) or None


def train_options(
    method: str, max_bytes: str, entry_bits: int, balance: bool, costs: Path | None, seed: int
) -> "TrainOptions":
    from wayside.acquire.costs import read_costs
    from wayside.training import TrainOptions

    sheet = read_costs(costs) if costs else None
    return TrainOptions(method, byte_count(max_bytes), entry_bits, balance, sheet, seed=seed)
