"""The heap that an installed node takes on the emulated Pico, by what it is set up to do."""

import json
import tempfile
from pathlib import Path

from wayside.audio import synthetic_recordings
from wayside.bench import standard_data, standard_model
from wayside.device.heap import installed_heap
from wayside.modelfile import Classifier
from wayside.settings import installation, load
from wayside.training import TrainOptions, train

TARGET_BYTES = 80 * 1024
SETUPS = {
    "fixed effort": ["governor.enabled=false"],
    "governor": [],
    "governor, exact stop": ["effort.stop=exact"],
}


def measure(classifier: Classifier, overrides: list[str]) -> tuple[int, int]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.bin").write_bytes(classifier.blob)
        Path(folder, "node.toml").write_text('model = "model.bin"\n')
        settings = installation(load(Path(folder, "node.toml"), overrides)).settings
    return installed_heap(classifier.blob, json.loads(settings))


def main() -> None:
    sound = train(synthetic_recordings(24), TrainOptions("paper", max_bytes=16_000)).classifier
    wide = train(standard_data(64), TrainOptions("paper", max_bytes=64 * 1024)).classifier
    models = {
        "Table, 8 attributes": standard_model(standard_data(8)),
        "Table, 32 attributes": standard_model(standard_data(32)),
        "Table, 64 attributes": wide,
        "Microphone and geophone": sound,
    }
    print("| Node | Firmware | Tables | Free | Within 80 KB |\n|---|---|---|---|---|")
    for source, classifier in models.items():
        for setup, overrides in SETUPS.items():
            used, free = measure(classifier, overrides)
            # Tables that stay in flash take no heap, and this must not pass for a saving.
            model = classifier.model.table_bytes
            if used < model + TARGET_BYTES // 2:
                raise SystemExit(f"{source}, {setup}: the tables did not fit, and were paged.")
            figures = " | ".join(f"{count:,}" for count in (used - model, model, free))
            verdict = "yes" if used - model <= TARGET_BYTES else "no"
            print(f"| {source}; {setup} | {figures} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
