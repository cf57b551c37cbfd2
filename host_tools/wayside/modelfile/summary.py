"""What is in a model file, and what it needs of a board."""

from decimal import Decimal
from typing import Any

from wayside.learn.curve import read_curve
from wayside.modelfile.classifier import Classifier
from wayside.modelfile.held_out import held_out_rows
from wayside_node.energy.ledger import Ledger
from wayside_node.engine import pool, prices, workspace
from wayside_node.engine.workspace import BIT
from wayside_node.model import layout

_BLOCK_BYTES = 4096
_POOL = 16


def _attribute(classifier: Classifier, index: int) -> dict[str, Any]:
    model, attribute = classifier.model, classifier.attributes[index]
    described: dict[str, Any] = {"name": attribute.name, "bins": model.bins[index]}
    if attribute.levels is not None:
        return described | {"kind": "nominal", "values": list(attribute.levels)}
    scale = model.scales[index]
    edges = [float(Decimal(edge).scaleb(-scale)) for edge in model.edges(index)]
    return described | {"kind": "numeric", "decimals": scale, "edges": edges}


def summary(classifier: Classifier) -> dict[str, Any]:
    """What `wayside inspect --json` prints. RAM is for the tables and a pool of 16."""
    model = classifier.model
    ledger = Ledger()
    step_cycles = prices.step_cycles(prices.CYCLES, model, pool.DEFAULT)
    step_cycles += prices.page_cycles(prices.CYCLES, model)
    nb_uj = ledger.price_nj(prices.nb_cycles(prices.CYCLES, model)) / 1000
    step_uj = ledger.price_nj(step_cycles) / 1000
    curve = read_curve(model)
    points = zip(curve.steps, curve.accuracy, strict=True) if curve else ()
    return {
        "format": layout.VERSION,
        "hash": f"{model.crc:08x}",
        "classes": list(classifier.classes),
        "attributes": [_attribute(classifier, i) for i in range(model.attribute_count)],
        "spodes": [classifier.attributes[parent].name for parent in model.parents],
        "entry_bits": model.entry_bits,
        "entry_unit_bits": model.entry_unit / BIT,
        "model_bytes": model.file_bytes,
        "flash_bytes": -(-model.file_bytes // _BLOCK_BYTES) * _BLOCK_BYTES,
        "ram_bytes": len(model.tables) + 4 * workspace.size_words(model, _POOL),
        "paged": model.paged,
        "nb_uj": nb_uj,
        "step_uj": step_uj,
        "curve": [
            {
                "steps": float(n),
                "allowance_uj": float(nb_uj + n * step_uj),
                "accuracy": float(right),
            }
            for n, right in points
        ],
        "held_out": curve and held_out_rows(classifier, curve.rows),
        "sections": {ascii(tag)[2:-1]: size for tag, (_, size, _) in model.sections.items()},
        "training": classifier.info,
    }
