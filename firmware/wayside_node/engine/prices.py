"""What the engine's operations cost in cycles, from the shape of the model."""

from wayside_node.engine.workspace import term_count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.energy.ledger import Ledger
    from wayside_node.engine.pool import Pool
    from wayside_node.model import Model

# Fitted by `python -m benchmarks.prices` to the assembly kernels on the emulated Pico.
# A pass is one term added for one word of classes, or for one class of an 8-bit table.
CYCLES = {
    "admit": 27448,
    "attribute": 39,
    "step": 530,
    "pass": 5,
    "class": 49,
    "page": 28926,
    "page_kb": 3605,
    "fcfs": 0,
    "rr": 0,
    "mmif": 184,
    "mmif_class": 42,
    "vrpcl": 39039,
    "vrpcl_class": 1720,
    "vaoacl": 35868,
    "vaoacl_class": 21629,
    "skld": 38364,
    "skld_class": 16621,
    "hybrid": 756,
    "hybrid_class": 135,
    "doubt": 35,
    "doubt_class": 11,
}
_BATCH_CYCLES = 750_000  # 6 ms on a Pico


def passes(model: "Model") -> int:
    words = model.class_count if model.entry_bits == 8 else model.entry_bytes // 4
    return term_count(model) * words


def nb_cycles(prices: "dict[str, int]", model: "Model") -> int:
    """Binning, naive Bayes, and the vehicle's first place in the queue."""
    per_attribute = prices["attribute"] * model.attribute_count
    return prices["admit"] + per_attribute + prices["pass"] * passes(model)


def step_cycles(prices: "dict[str, int]", model: "Model", scheduler: str) -> int:
    """A scheduler that is not listed is priced like the dearest that is."""
    if scheduler not in prices:
        scheduler = "vaoacl"
    per_class = prices["class"] + prices.get(scheduler + "_class", 0)
    fixed = prices["step"] + prices[scheduler]
    return fixed + prices["pass"] * passes(model) + per_class * model.class_count


def page_cycles(prices: "dict[str, int]", model: "Model") -> int:
    """Reading one row from flash, which every step of a paged model does."""
    return prices["page"] + prices["page_kb"] * (model.row_bytes // 64) // 16 if model.paged else 0


def price(pool: "Pool", ledger: "Ledger") -> None:
    """Tell a pool what its work costs, with its scheduler and its tables as they are now."""
    prices = CYCLES | pool.cycles
    pool.nb_cycles = nb_cycles(prices, pool.model)
    pool.step_cycles = step_cycles(prices, pool.model, pool.scheduler)
    pool.page_cycles = page_cycles(prices, pool.model)
    pool.nb_nj = ledger.price_nj(pool.nb_cycles)
    pool.step_nj = ledger.price_nj(pool.step_cycles) + ledger.price_nj(pool.page_cycles)
    cycles = pool.step_cycles + pool.page_cycles
    pool.step_us = cycles // ledger.cpu_mhz + 1
    pool.batch = _BATCH_CYCLES // (cycles + 1) + 1
