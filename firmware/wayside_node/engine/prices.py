"""What the engine's operations cost in cycles, from the shape of the model."""

from wayside_node.engine.workspace import term_count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.model import Model

# Fitted by `wayside bench --calibrate` to the assembly kernels on the emulated Pico.
# A pass is one term added for one word of classes, or for one class of an 8-bit table.
CYCLES = {
    "admit": 20000,
    "attribute": 40,
    "pass": 5,
    "step": 250,
    "class": 50,
    "fcfs": 0,
    "rr": 0,
    "mmif": 70,
    "vrpcl": 8000,
    "vaoacl": 20000,
    "skld": 20000,
    "hybrid": 300,
    "doubt": 25,
    "page": 20000,
    "page_kb": 8000,
}


def passes(model: "Model") -> int:
    words = model.class_count if model.entry_bits == 8 else model.entry_bytes // 4
    return term_count(model) * words


def nb_cycles(prices: "dict[str, int]", model: "Model") -> int:
    """Binning, naive Bayes, and the vehicle's first place in the queue."""
    per_attribute = prices["attribute"] * model.attribute_count
    return prices["admit"] + per_attribute + prices["pass"] * passes(model)


def step_cycles(prices: "dict[str, int]", model: "Model", scheduler: str) -> int:
    """A scheduler's own price is per class. One that has none is priced as the dearest."""
    per_class = prices["class"] + prices.get(scheduler, prices["skld"])
    return prices["step"] + prices["pass"] * passes(model) + per_class * model.class_count


def page_cycles(prices: "dict[str, int]", model: "Model") -> int:
    """Reading one row from flash, which every step of a paged model does."""
    return prices["page"] + prices["page_kb"] * (model.row_bytes // 64) // 16 if model.paged else 0
