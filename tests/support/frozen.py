"""The files of a board whose firmware is frozen into MicroPython."""

import json
from collections.abc import Mapping
from typing import Any

from wayside.device import freeze, update


def frozen_files(model: bytes, stated: Mapping[str, Any]) -> dict[str, bytes]:
    """What `flash` leaves on a frozen board."""
    text = json.dumps(stated).encode()
    parts = update.installation_files(b"", text, model, frozen=freeze.fingerprint())
    launcher = parts.popitem()[1]
    return {f"{update.FOLDER}/{name}": data for name, data in parts.items()} | {
        "main.py": launcher
    }
