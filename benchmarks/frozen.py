"""How soon a microphone node listens, and the heap that it takes, with the firmware frozen in."""

import json
import tempfile
from pathlib import Path

from tests.support.deployments import triggered_node
from tests.support.frozen import frozen_files
from wayside import settings
from wayside.device import freeze
from wayside.device.heap import measure_boot
from wayside.shipped import shipped

TARGET_MS = 800
TARGET_BYTES = 70_000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder, "wayside.uf2")
        image.write_bytes(freeze.frozen_image(note=print))
        toml = triggered_node(Path(folder, "site"), shipped("models") / "street.wsm", None)
        node = settings.installation(settings.load(toml))
        boot = measure_boot(node.model, json.loads(node.settings), image, frozen_files)
    if boot.paged or boot.listening_ms is None:
        raise SystemExit(f"The node did not listen with its tables in RAM: {boot}")
    used_bytes = boot.used_bytes - node.classifier.model.table_bytes
    print(f"Listens after {boot.listening_ms:.0f} ms (target {TARGET_MS}).")
    print(f"Takes {used_bytes:,} bytes without its tables (target {TARGET_BYTES:,}).")
    print(f"Leaves {boot.free_bytes:,} bytes free.")
    if boot.listening_ms > TARGET_MS or used_bytes > TARGET_BYTES:
        raise SystemExit("A target is missed.")


if __name__ == "__main__":
    main()
