"""The review's own file: every decision, in the order made. The audit and clips follow from it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wayside.errors import WaysideError
from wayside.review.vehicles import Counted
from wayside.tables.streams import read_lines
from wayside_sim.files import write_atomically

Order = Literal["time", "doubt"]


class Decision(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    order: Order
    at_s: float
    """The middle of what the page showed."""
    vehicle: int | None = Field(None, ge=0)
    """Its place in the count, by time. Added vehicles follow the counted ones."""
    time_s: float = Field(0, ge=0, lt=1e9)
    direction: str = ""
    label: str = ""
    """`background` if it was no vehicle."""
    settled: bool = True
    """False after adding a vehicle or turning it round, which say nothing of its class."""
    watched_s: tuple[float, float] | None = None
    """The time that this key vouches for. Only a review in order of time has any."""


class _Saved(BaseModel):
    format: Literal["wayside-review"]
    version: Literal[1]
    count: str
    decisions: list[Decision]


def write_decisions(path: Path, counted: Counted, decisions: Sequence[Decision]) -> None:
    saved = _Saved(
        format="wayside-review", version=1, count=counted.fingerprint, decisions=list(decisions)
    )
    write_atomically(path, saved.model_dump_json(exclude_defaults=True) + "\n")


def read_decisions(path: Path, counted: Counted) -> list[Decision]:
    cure = "Move it away, or give -o another name."
    try:
        saved = _Saved.model_validate_json("".join(read_lines(path)))
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("version",):
            raise WaysideError(f"{path}: is from a later Wayside. Upgrade, to go on.") from None
        place = ".".join(map(str, fault["loc"])) or "its text"
        raise WaysideError(
            f"{path}: is damaged, or is no review ({place}: {fault['msg']}). {cure}"
        ) from None
    if saved.count != counted.fingerprint:
        raise WaysideError(
            f"{path}: is the review of another count, since {counted.name} has other vehicles. "
            f"{cure}"
        )
    return saved.decisions
