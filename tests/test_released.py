"""The files that each release stored still open."""

import hashlib
import json
import runpy
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support import ROOT, files_in
from wayside import modelfile, settings
from wayside.acquire.costs import read_costs
from wayside.audio import read_clip
from wayside.learn.curve import read_curve
from wayside.logs.exports import read_exports
from wayside.modelfile.confusion import read_confusion
from wayside.survey import survey
from wayside.survey.audits import read_audits
from wayside.survey.layout import Layout
from wayside.tables.times import Clock
from wayside.uplink.messages import Receiver
from wayside_node.audio.passes import half_window_of
from wayside_node.audio.reference import Reference
from wayside_node.console.protocol import decode
from wayside_node.settings import parse_settings
from wayside_node.store import parsing
from wayside_node.store.reader import read_log

FOLDER = ROOT / "tests/samples"


def code(path):
    file = runpy.run_path(str(ROOT / "firmware/main.py"))["CodeFile"](str(path))
    file.mount(True, False)
    return file.stat("/wayside_node")


def console(path):
    return dict(map(decode, path.read_text().splitlines()))


def curve(path):
    return read_curve(SimpleNamespace(section=lambda tag: path.read_bytes()))


def export(path):
    return read_exports([path])


def front_end(path):
    clip, features = read_clip(path / "clip.flac"), np.loadtxt(path / "features.txt")
    return len(clip) and len(modelfile.load(path / "model.wsm").attributes) == len(features)


def installation(path):
    return log(path / "wayside_data")


def messages(path):
    receiver = Receiver()
    return [receiver.records(bytes.fromhex(line)) for line in path.read_text().split()][-1]


def road_state(path):
    """The default node saved it after seven vehicles going right, and four going left."""
    ((_, _, records, _),) = parsing.frames(path.read_bytes(), path.name)
    reference = Reference(modelfile.load(FOLDER / "road-1.wsm").model, pytest.fail)
    reference.resume(parsing.numbers_of(dict(records)[reference.kind]), woke=True)
    return reference.save()[1:4] == [11, 7, 4]


def log(path):
    return read_log(files_in(path), pytest.fail)


# A file or folder: what opens it, and the digest of its bytes. Add lines; never change a digest.
# Each format's own tests check the values that are read.
SAMPLES = {
    "board-settings-1.json": (lambda path: parse_settings(path.read_text()), "b4359071a1ac"),
    "code-v1.bin": (code, "a5bd70f6f739"),
    "compare-v1.json": (lambda path: json.loads(path.read_text()), "818e47f14c62"),
    "confusion-1.wsm": (lambda path: read_confusion(modelfile.load(path)), "4704d205968b"),
    "console-1.txt": (console, "b3cb3a9843bb"),
    "costs-1.toml": (read_costs, "4ae56ded7505"),
    "count-1.csv": (lambda path: survey([path]).sites, "7ab467b5dcea"),
    "count-2.csv": (lambda path: survey([path]).sites, "7695c8abcc0e"),
    "curve-v1.bin": (curve, "a3366d47622a"),
    "export-v1.csv": (export, "58b4555b67bd"),
    "export-v1.jsonl": (export, "df197f2410eb"),
    "export-v1-motion.csv": (export, "34a2550c09ff"),
    "export-v1-motion.jsonl": (export, "0e4a434e71e5"),
    "export-v2.csv": (export, "7032f2108544"),
    "export-v2.jsonl": (export, "b1d7dff33baf"),
    "front-end-1": (front_end, "2b7688ea3759"),
    "installation-1": (installation, "88cae868a45f"),
    "log-1": (log, "481b7c3e46d2"),
    "log-1-latch": (log, "394c475e7f75"),
    "log-1-motion": (log, "7789c0102b22"),
    "log-2": (log, "f004bbf4bf22"),
    "messages-1.txt": (messages, "ddd081e74247"),
    "model-v1.wsm": (modelfile.load, "0e06b6a00ef3"),
    "node-v1.toml": (settings.load, "c2031462a6af"),
    "passes-1.wsm": (lambda path: half_window_of(modelfile.load(path).model) == 8, "63c67f0ba6d3"),
    "reads-1.model": (modelfile.load, "394ecb778a6b"),
    "review-1": (lambda path: read_audits(path / "audit.csv", Layout(), Clock()), "90813692bd4e"),
    "road-1.wsm": (lambda path: Reference(modelfile.load(path).model, print), "d838f04f5db0"),
    "road-state-1.bin": (road_state, "2751899799df"),
    "spellings-1.wsm": (modelfile.load, "eb27d3db1847"),
}


def digest(path):
    parts = (name.encode() + b"\0" + content for name, content in files_in(path).items())
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]


@pytest.mark.parametrize("name", sorted({path.name for path in FOLDER.iterdir()} | set(SAMPLES)))
def test_every_sample_opens_unchanged(name):
    path = FOLDER / name
    assert name in SAMPLES, f'Add to SAMPLES: "{name}": (OPENER, "{digest(path)}"),'
    opener, expected = SAMPLES[name]
    assert opener(path)
    assert digest(path) == expected
