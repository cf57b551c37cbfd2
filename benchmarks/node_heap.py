"""How soon an installed node listens on the emulated Pico, and the heap that each kind takes."""

from tests.support.heaps import CUT_HEAPS, EXACT, STREET_BYTES, STREET_MS, measure
from wayside.audio import synthetic_recordings
from wayside.bench import standard_data, standard_model
from wayside.errors import WaysideError
from wayside.modelfile import Classifier, load
from wayside.shipped import shipped
from wayside.training import TrainOptions, train

POWERED = "sensors.microphone.power_pin=17"  # whose rise shows when the node listens


def outcome(classifier: Classifier, overrides: list[str], heap_bytes: int) -> str:
    try:
        boot = measure(classifier, *overrides, heap_bytes=heap_bytes)
    except WaysideError:
        return "safe mode"
    return f"{boot.free_bytes:,} free" + ", tables in flash" * boot.paged


def main() -> None:
    street = load(shipped("models") / "street.wsm")
    boot = measure(street, POWERED)
    firmware = boot.used_bytes - street.model.table_bytes
    print(f"The street node listens after {boot.listening_ms:.0f} ms, in {firmware:,} bytes.\n")
    sound = train(synthetic_recordings(24), TrainOptions("paper", max_bytes=16_000)).classifier
    small = standard_model(standard_data(8))
    wide = train(standard_data(64), TrainOptions("paper", max_bytes=64 * 1024)).classifier
    nodes = {
        "Table, 8 attributes, no governor": (small, ["governor.enabled=false"]),
        "Table, 8 attributes": (small, []),
        "Table, 64 attributes, exact stop": (wide, [EXACT]),
        "Street microphone": (street, []),
        "Street microphone, exact stop": (street, [EXACT]),
        "Microphone and geophone, exact stop": (sound, [EXACT]),
        "Two microphones": (street, ["audio.second_microphone_pin=28"]),
    }
    print("| Node | Firmware | Tables |", *(f"In {size:,} |" for size in CUT_HEAPS))
    print("|---" * 5 + "|")
    for name, (classifier, overrides) in nodes.items():
        whole, tables = measure(classifier, *overrides), classifier.model.table_bytes
        if whole.paged:  # which must not pass for a saving
            raise SystemExit(f"{name}: the tables did not fit, and were paged.")
        cut = (f"{outcome(classifier, overrides, size)} |" for size in CUT_HEAPS)
        print(f"| {name} | {whole.used_bytes - tables:,} | {tables:,} |", *cut, flush=True)
    if not 0 < (boot.listening_ms or 0) <= STREET_MS or firmware > STREET_BYTES:
        raise SystemExit(f"The street node is over {STREET_MS} ms or {STREET_BYTES:,} bytes.")


if __name__ == "__main__":
    main()
