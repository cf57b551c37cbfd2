"""What is asked of a runtime, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass, field

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError, suggest
from wayside_node.energy.effort import STOP_RULES
from wayside_node.engine.pool import DEFAULT, MAX_CAPACITY, NO_LIMIT
from wayside_node.engine.schedulers import SCHEDULERS

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class PoolOptions:
    """Rows form pools of `size`, in order. `steps` and `allowance_uj` are for each pool."""

    scheduler: str = DEFAULT
    size: int = 16
    steps: int | None = None
    allowance_uj: int | None = None
    stop: str = "none"

    def __post_init__(self) -> None:
        for what, name, known in (
            ("scheduler", self.scheduler, SCHEDULERS),
            ("stop rule", self.stop, STOP_RULES),
        ):
            if name not in known:
                raise WaysideError(f"There is no {what} {name!r}. {suggest(name, known)}")
        if not 1 <= self.size <= MAX_CAPACITY:
            raise WaysideError(f"--pool {self.size}: choose from 1 to {MAX_CAPACITY:,} rows.")
        for flag, limit in (("--steps", self.steps), ("--allowance-uj", self.allowance_uj)):
            if limit is not None and limit < 0:
                raise WaysideError(f"{flag} {limit}: give 0 or more.")

    def for_firmware(self) -> tuple[str, int, int, int, str]:
        """The arguments of `service.rows.FedPool`."""
        steps, allowance_uj = (
            NO_LIMIT if limit is None else min(limit, NO_LIMIT)
            for limit in (self.steps, self.allowance_uj)
        )
        return self.scheduler, self.size, steps, allowance_uj, self.stop


@dataclass(frozen=True, eq=False)
class Answers:
    """One item a row, in input order."""

    labels: Ints
    spodes: Ints
    reads: Ints
    probabilities: Floats
    costs: Ints | None = None
    """The integer sums behind the probabilities. None from the float runtime."""
    orders: list[list[int]] = field(default_factory=list)
    """From the firmware, for each pool: the slot that each step refined."""
    read_orders: list[list[int]] = field(default_factory=list)
    """From the firmware under a stop rule, for each row: the attributes read, in order."""
    counted_nj: list[dict[str, int]] = field(default_factory=list)
    """From the firmware, for each pool: its ledger's counted energy, by use."""
    kernels: str = ""
    paged: bool = False
    """Whether rows were read from flash, which is charged."""
