"""The vehicles of one chunk of sound. Chunks are independent, so any core may take one."""

import io
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayside.audio.decoding import Samples
from wayside.audio.geometry import measure_geometry
from wayside.audio.pace import sweep_rate
from wayside.counting import quality
from wayside.counting.maps import SoundMap
from wayside.counting.opening import opening_of
from wayside.counting.pairing import Pairing, for_detector, judged
from wayside.counting.setup import Setup
from wayside.counting.stream import Chunk
from wayside_node.audio.framing import RATE_HZ
from wayside_node.model import Model
from wayside_sim.scoring import RIGHT
from wayside_sim.sound.passes import Pass, PassFinder

_PEAKS_TO_DOUBT = 5  # so many peaks with few sweeps, and the geometry is measured afresh


@dataclass(frozen=True)
class Task:
    setup: Setup
    model: bytes | None
    speeds: bool
    maps: bool


class Found(NamedTuple):
    time_s: float
    direction: str | None
    rough_rate: float
    rate_per_s: float | None
    """Its speed over the distance to its lane, if that was wanted and is not in doubt."""
    level_db: float
    doubts: tuple[str, ...]
    moved: bool
    """It was found with another geometry than the survey's."""


class Findings(NamedTuple):
    vehicles: list[Found]
    readings: NDArray[np.int32]
    faults: list[str]
    """Of the pair, as the node's detector words them."""
    sound_map: SoundMap | None
    own_s: float
    loud_db: float


class _Heard(NamedTuple):
    passes: list[Pass]
    warnings: list[tuple[str, str]]
    sound_map: SoundMap | None

    @property
    def swept(self) -> int:
        return sum(bool(one.direction) for one in self.passes)


@lru_cache(1)
def _model(blob: bytes) -> Model:
    return Model(io.BytesIO(blob))


def find(task: Task, chunk: Chunk) -> Findings:
    setup, pairing = task.setup, task.setup.pairing
    lanes = chunk.lanes * np.float32(10 ** (setup.gain_db / 20)) if setup.gain_db else chunk.lanes
    geophone, microphones = np.split(lanes, [len(setup.geophone)])
    if len(microphones) == 1:
        pairing = Pairing()
    heard, moved = _hear(task, microphones, geophone, pairing), False
    opening = opening_of(microphones)
    peaks = opening.peaks_db.shape[1]
    if len(microphones) == 2 and peaks >= _PEAKS_TO_DOUBT and 2 * heard.swept < peaks:
        # The recorder may have been knocked, or a microphone may have come back to life.
        measured = measure_geometry(microphones.T)
        if measured and measured.clear and 2 * measured.sweeps >= peaks:
            afresh = judged(opening, measured, None)
            again = _hear(task, microphones, geophone, afresh)
            if again.swept > 1.5 * heard.swept + 1:
                heard, pairing, moved = again, afresh, True
    first, end = chunk.own
    passes = [one for one in heard.passes if first <= round(one.time_s * RATE_HZ) < end]
    dead = pairing.dead or any(code == "dead_sensor" for code, _ in heard.warnings)
    vehicles = []
    for one in passes:
        rate = None
        if task.speeds and pairing.geometry and one.direction and not moved:
            where = pairing.geometry, one.time_s, one.rate_per_s, one.direction == RIGHT
            rate = sweep_rate(microphones.T, *where)
        live = microphones if one.direction else microphones[[pairing.lone]]
        doubts = {
            quality.WIND: not setup.by_geophone and quality.is_windy(live, one.time_s),
            quality.FAINT: one.level_db - setup.gain_db < quality.FAINT_DB,
            quality.DEAD: dead and not one.direction,
            quality.COMPRESSED: bool(pairing.merged_hz and one.direction),
        }
        vehicles.append(
            Found(
                round(chunk.start_s + one.time_s, 3),
                one.direction or None,
                one.rate_per_s,
                rate,
                one.level_db,
                tuple(word for word, holds in doubts.items() if holds),
                moved,
            )
        )
    return Findings(
        vehicles,
        np.array([one.readings or () for one in passes], np.int32),
        [text for _, text in heard.warnings if not all(one.direction for one in passes)],
        heard.sound_map and _own_part(heard.sound_map, chunk),
        (end - first) / RATE_HZ,
        float(opening.levels_db.max()) - setup.gain_db,
    )


def _hear(task: Task, microphones: Samples, geophone: Samples, pairing: Pairing) -> _Heard:
    rows: list[NDArray[Any]] = []
    how: dict[str, Any] = {
        "model": _model(task.model) if task.model else None,
        "geophone": bool(len(geophone)),
        "on_map": (lambda _, more: rows.append(more)) if task.maps else None,
    }
    if pairing.geometry:
        second, drawn = for_detector(microphones[1], pairing, pairing.geometry)
        lanes = np.vstack([microphones[0], second, geophone])
        how |= {"offset_us": drawn.offset_us, "turn_deg": drawn.turn_deg}
        finder = PassFinder(2, drawn.spacing_m, **how)
    else:
        lanes = np.vstack([microphones[pairing.lone], geophone])
        finder = PassFinder(1, **how)
    passes = finder.feed_swing(lanes.T) + finder.finish()
    sound_map = None
    if rows:
        sound_map = SoundMap(0, finder.frame_s, np.vstack(rows), finder.delays_ms.tolist())
    return _Heard(passes, finder.warnings, sound_map)


def _own_part(sound_map: SoundMap, chunk: Chunk) -> SoundMap:
    first, end = (round(at / RATE_HZ / sound_map.frame_s) for at in chunk.own)
    start_s = chunk.start_s + chunk.own[0] / RATE_HZ
    return replace(sound_map, start_s=start_s, rows=sound_map.rows[first:end])
