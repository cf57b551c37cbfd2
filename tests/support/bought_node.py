"""The node that `wayside init` writes: on an emulated Pico, and as its twin on CPython."""

import io
import json
from functools import partial

from tests.support.passes import Verge
from wayside import settings
from wayside.device.heap import node_files
from wayside.planning.wiring import wired_pico
from wayside.settings.template import DEFAULT, examples
from wayside_node.audio.pass_source import PassSource
from wayside_node.model import Model
from wayside_node.node import Node
from wayside_node.settings import Settings
from wayside_node.store.reader import read_log

ERASE_MS = 45  # a Pico's flash, typically


def installed(*overrides, example=DEFAULT):
    return settings.installation(settings.load(examples()[example], overrides))


def files_of(installation):
    return node_files(installation.model, json.loads(installation.settings))


def flashed(installation, **options):
    pico = wired_pico(installation, files=files_of(installation), **options)
    pico.set_erase_ms(ERASE_MS)
    return pico


def logged(pico, kind):
    log = read_log({n: c for n, c in pico.files().items() if n.startswith("wayside_data/")})
    return [entry for entry in log if entry["kind"] == kind]


def twins_vehicles(installation, counts):
    """The same firmware with NumPy's kernels, fed the counts directly."""
    audio = json.loads(installation.settings)["audio"] | {"warm_up_ms": 0}
    board, model = Verge(counts), Model(io.BytesIO(installation.model))
    stated = Settings({"wake": "always", "audio": audio})
    board.run(Node(board, stated, model, make_source=partial(PassSource, kernel=board)))
    return board.results


def essence(vehicles):
    """In order of time: each one's direction, speed and class."""
    ordered = sorted(vehicles, key=lambda each: (int(each["uptime_s"]), int(each["ms"])))
    return [
        (each.get("direction") or "", int(each.get("speed_kmh") or 0), each.get("label") or "")
        for each in ordered
    ]
