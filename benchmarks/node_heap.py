"""The heap that each kind of node takes on the emulated Pico, against what `flash` expects."""

import json

from wayside.device import fit
from wayside.device.heap import measure_boot
from wayside.errors import WaysideError
from wayside.settings import Installation, installation, load
from wayside.settings.template import examples
from wayside_node.settings import parse_settings

NEWER_HEAP_BYTES = 230_000  # assumed, for a Pico with MicroPython 1.29
STOCK = "latch.frozen=false"
NODES = {
    "`table`": ("table",),
    "`geophone`": ("geophone",),
    "`quiet-road`, with no latch": ("quiet-road", "latch.enabled=false"),
    "`quiet-road`, not frozen": ("quiet-road", STOCK),
    "`analog`": ("analog",),
    "`roadside`, the default": ("roadside",),
}


def in_less_heap(node: Installation) -> tuple[str, bool]:
    """What happens there, and whether `flash` would be right to install it."""
    settings = parse_settings(node.settings)
    refused = bool(fit.shortage(node.classifier.model, settings, NEWER_HEAP_BYTES))
    try:
        boot = measure_boot(node.model, json.loads(node.settings), heap_bytes=NEWER_HEAP_BYTES)
    except WaysideError:
        return "does not run", refused
    return f"{boot.free_bytes:,} free" + ", tables in flash" * boot.paged, not refused


def main() -> None:
    print(f"| Node | Used | Of which tables | Expected | In {NEWER_HEAP_BYTES:,} |")
    print("|---" * 5 + "|")
    wrong = []
    for name, (example, *overrides) in NODES.items():
        node = installation(load(examples()[example], overrides))
        model, settings = node.classifier.model, parse_settings(node.settings)
        boot = measure_boot(node.model, json.loads(node.settings))
        tables = 0 if boot.paged else model.table_bytes
        expected = fit.firmware_bytes(model, settings) + tables
        outcome, agreed = in_less_heap(node)
        print(
            f"| {name} | {boot.used_bytes:,} | {tables:,} | {expected:,} | {outcome} |", flush=True
        )
        wrong += [] if agreed else [name]
    if wrong:
        raise SystemExit(f"`flash` is wrong about: {', '.join(wrong)}.")


if __name__ == "__main__":
    main()
