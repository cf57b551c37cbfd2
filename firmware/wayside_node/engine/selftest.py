"""Choosing the fastest kernels that give the model's golden answers on this board."""

import sys

from wayside_node.compat import MICROPYTHON
from wayside_node.energy.ledger import Ledger
from wayside_node.engine import workspace as ws
from wayside_node.engine.pool import Pool
from wayside_node.engine.schedulers import SCHEDULERS
from wayside_node.model import ModelError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.model import Model

FASTEST_FIRST = ("thumb", "viper", "plain")


def load_kernels(name: str) -> "Any":
    """The kernel module of that name, or None if this runtime cannot run it."""
    if name != "plain" and not MICROPYTHON:
        return None
    module = "wayside_node.engine." + name
    try:
        __import__(module)
    except Exception:  # not installed, built for another processor, or with no compiler here
        if name == "plain":
            raise
        return None
    return sys.modules[module]


def passes(model: "Model", kernels: "Any") -> bool:
    """Whether `kernels` give the golden costs, and rank as the schedulers' own functions do."""
    vectors = model.golden_vectors()
    pool = Pool(model, Ledger(), len(vectors), kernels=kernels)
    work = pool.work
    for name, (key, rule, _) in SCHEDULERS.items():
        if rule > ws.RR and kernels.NAME != "plain":
            pool.schedule_by(name)
            pool.admit(vectors[0][0])
            pool.refine(2)
            record = ws.record_at(work, 0)
            if pool.wanting() and work[work[ws.TREE] + 2] != key(work, record):
                return False
            pool.clear()
    pool.schedule_by("rr")
    for readings, nb_costs, _ in vectors:
        if tuple(pool.costs(pool.admit(readings))) != nb_costs:
            return False
    pool.refine(len(vectors) * len(model.parents))
    return all(tuple(pool.costs(slot)) == vector[2] for slot, vector in enumerate(vectors))


def choose_kernels(model: "Model", names: "tuple[str, ...]" = FASTEST_FIRST) -> "Any":
    """The first of `names` that loads and passes. Its NAME says which it is."""
    for name in names:
        kernels = load_kernels(name)
        if kernels and passes(model, kernels):
            return kernels
    raise ModelError(
        f"{model.name}: fails its self-test, because its tables do not give its golden answers. "
        "Train the model again."
    )
