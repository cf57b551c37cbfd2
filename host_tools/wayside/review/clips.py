"""Keeping a folder of training clips in step with the vehicles that were settled for it."""

from collections.abc import Sequence
from pathlib import Path

from wayside.audio.decoding import read_stretch
from wayside.recording.collection import Collection, check_class
from wayside.review.findings import BACKGROUND, Findings
from wayside.review.vehicles import Counted, Vehicle
from wayside_node.audio.framing import RATE_HZ

_HALF_S = 1.024  # a vehicle's features come from this long before and after it passes
_CLEAR_S = 3.0  # a deleted report this near a vehicle is that vehicle's sound, and no background
_OWNER = "review_of"


def _wanted(findings: Findings) -> dict[int, Vehicle]:
    def beside_a_vehicle(time_s: float) -> bool:
        return any(
            abs(other.time_s - time_s) < _CLEAR_S and other.label != BACKGROUND
            for other in findings.vehicles.values()
        )

    return {
        number: vehicle
        for number in sorted(findings.for_training)
        if (vehicle := findings.vehicles[number]).label
        and not (vehicle.label == BACKGROUND and beside_a_vehicle(vehicle.time_s))
    }


def update_clips(
    folder: Path, counted: Counted, findings: Findings, channels: Sequence[str]
) -> None:
    """Other clips in the folder are left alone, so that several reviews can share it."""
    collection, owner = Collection(folder), counted.fingerprint
    listed = {name for name, of in collection.column(_OWNER).items() if of == owner}
    directions = collection.column("direction")
    vehicles = _wanted(findings)
    for label in {vehicle.label for vehicle in vehicles.values()}:
        check_class(label, counted.name)
    wanted = {
        collection.name_for(vehicle.label, f"{Path(counted.name).stem}_{owner}_{number}"): vehicle
        for number, vehicle in vehicles.items()
    }
    if stale := [name for name in listed - set(wanted) if (folder / name).exists()]:
        collection.withdraw(*stale)
    for name, vehicle in wanted.items():
        source = counted.source_at(vehicle.time_s)
        if source is None or (name in listed and directions[name] == vehicle.direction):
            continue
        start_s = min(vehicle.time_s - _HALF_S, source.end_s - 2 * _HALF_S) - source.start_s
        sound = read_stretch(source.path, max(0, start_s), 2 * _HALF_S, RATE_HZ)
        collection.write(name, sound, RATE_HZ, "FLOAT")
        columns = {
            "outing": Path(counted.name).stem,
            "direction": vehicle.direction,
            _OWNER: owner,
        }
        if channels:
            columns["channels"] = " ".join(channels)
        collection.list_clips([name], columns)  # last, so that a kill leaves it to be done again
