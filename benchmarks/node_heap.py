"""The heap that an installed node takes on the emulated Pico, by what it is set up to do."""

from typing import Any

from wayside.audio import synthetic_recordings
from wayside.bench import standard_data, standard_model
from wayside.device.heap import installed_heap
from wayside.modelfile import Classifier
from wayside.training import TrainOptions, train

TARGET_BYTES = 80 * 1024
GOVERNOR = {
    "mission_s": 2_592_000,
    "capacity_mj": 22_000_000,
    "reserve_percent": 10,
    "floor_uw": 5200,
    "unmetered_uw": 20,
    "vehicles_per_day": 500,
    "least_uj": 100,
    "sensing_uj": 3200,
    "compute_uj": 500,
    "least_listen_ms": 1000,
    "stop": "exact",
    "shutdown_mv": 2000,
    "tolerance_percent": 3,
    "curve_mv": list(range(2000, 3201, 120)),
}


def main() -> None:
    table = standard_model(standard_data())
    sound = train(synthetic_recordings(24), TrainOptions("paper", max_bytes=16_000)).classifier
    everything = {"stop": "exact", "governor": GOVERNOR}
    cases: list[tuple[str, Classifier, dict[str, Any]]] = [
        ("Table sensors", table, {}),
        ("Table sensors, early stop, governor", table, everything),
        ("Microphone and geophone", sound, {}),
        ("Microphone and geophone, early stop, governor", sound, everything),
    ]
    print("| Node | Firmware, bytes | Model's tables | Free | Within 80 KB |\n|---|---|---|---|---|")
    for title, classifier, settings in cases:
        used, free = installed_heap(classifier.blob, settings)
        tables = classifier.model.table_bytes
        verdict = "yes" if used - tables <= TARGET_BYTES else "no"
        print(f"| {title} | {used - tables:,} | {tables:,} | {free:,} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
