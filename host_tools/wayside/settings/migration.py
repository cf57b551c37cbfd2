"""Opening a node.toml that was written for the level detector, which a node no longer has."""

from typing import Any

from wayside_node.settings_check import LEVEL_KEYS


def without_level_detector(values: dict[str, Any]) -> list[str]:
    """Take its keys out of a parsed node.toml, and return those that had an effect."""
    audio = values.get("audio")
    if not isinstance(audio, dict):
        return []
    keys = [key for key in LEVEL_KEYS if audio.pop(key, None) is not None]
    detector = str(audio.get("detector")).strip().casefold()
    if detector in ("level", "passes"):
        del audio["detector"]
    return [f"audio.{key}" for key in ["detector"] * (detector == "level") + keys]


def level_detector_note(place: str, keys: list[str]) -> str:
    return (
        f"{place}: the level detector is gone, so these have no effect: {', '.join(keys)}. The "
        "node now finds each vehicle of a convoy, and stamps it with the time that it passed. "
        "Remove them."
    )
