"""The golden answers of a model, which the engine's kernels must give."""

from wayside_node.engine import workspace as ws
from wayside_node.engine.kernels import FASTEST_FIRST, choose
from wayside_node.engine.pool import Pool
from wayside_node.engine.schedulers import SCHEDULERS
from wayside_node.model import ModelError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.model import Model


def passes(model: "Model", kernels: "Any") -> bool:
    """Whether `kernels` give the golden costs, and rank as the schedulers' own functions do."""
    vectors = model.golden_vectors()
    pool = Pool(model, None, len(vectors), kernels=kernels)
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
    for slot, (_, _, costs) in enumerate(vectors):
        if tuple(pool.costs(slot)) != costs or pool.answer(slot) != costs.index(min(costs)):
            return False
    return True


def failure(model: "Model") -> ModelError:
    return ModelError(
        f"{model.name}: fails its self-test, because its tables do not give its golden answers. "
        "Train the model again."
    )


def choose_kernels(model: "Model", names: "tuple[str, ...]" = FASTEST_FIRST) -> "Any":
    """The fastest of `names` that gives this model's golden answers. Its NAME says which."""
    return choose("engine", model, names)
