"""The model file: its bytes as the docs give them, and what is refused."""

import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import ROOT
from tests.support.models import mixed_dataset, paper_model
from tests.support.runtimes import RUNTIMES, run_firmware
from wayside.answering import PoolOptions, classify
from wayside.errors import WaysideError
from wayside.learn.size import size_bytes
from wayside.modelfile import Classifier, load, with_sections
from wayside.modelfile.summary import summary
from wayside_node.engine.selftest import choose_kernels

SAMPLE = ROOT / "tests" / "samples" / "model-v1.wsm"
ENSEMBLE, CLASSIFIER = paper_model(mixed_dataset())
BLOB = CLASSIFIER.blob
NEWER = BLOB[:4] + b"\x02" + BLOB[5:]


def test_the_sample_of_format_1_opens_whole_and_answers_as_it_did():
    classifier = load(SAMPLE)
    assert classifier.classes == ("c0", "c1", "c2")
    assert classifier.info["method"] == "tuned"
    assert summary(classifier)["curve"]
    assert choose_kernels(classifier.model).NAME == "plain"
    row = {"n0": 0.5, "n1": -1.25, "n2": np.nan, "n3": 2.0, "k0": 1, "k1": 2, "k2": 0}
    x = np.array([[row[attribute.name] for attribute in classifier.attributes]])
    answers = [
        classify(classifier, x, PoolOptions(stop=stop)) for stop in ("none", "exact", "margin")
    ]
    found = [(int(a.reads[0]), (a.probabilities[0] * 16384).tolist()) for a in answers]
    assert found == [(7, [1307, 26, 15051]), (6, [1871, 64, 14449]), (5, [3667, 78, 12640])]


def test_the_bytes_are_as_the_docs_give_them():
    magic, version, count, size, crc = struct.unpack_from("<4sHHII", BLOB)
    assert (magic, version, size) == (b"WAYS", 1, len(BLOB))
    at = 16 + 16 * count
    assert crc == zlib.crc32(BLOB[:12] + BLOB[16:at])
    sections = {}
    for tag, flags, size, crc in struct.iter_unpack("<4sIII", BLOB[16:at]):
        sections[tag] = BLOB[at : at + size]
        assert (flags, crc) == (1, zlib.crc32(sections[tag]))
        at += size
    assert struct.unpack("<5H", sections[b"HEAD"][:10]) == (7, 3, 7, 16, 16)
    assert sections[b"CLAS"] == b"\x02\x00c0\x02\x00c1\x02\x00c2"
    described = list(struct.iter_unpack("<BbHH", sections[b"ATTR"]))
    assert described[0] == (0, 2, ENSEMBLE.bins[0], ENSEMBLE.bins[0])
    assert described[-1] == (1, 0, 4, 3)
    rows = np.frombuffer(sections[b"TABL"], "<u2").reshape(-1, 2 + ENSEMBLE.bins.sum(), 4)
    assert len(rows) == 1 + sum(seen for *_, seen in described)
    assert not rows[:, 0].any()
    first_bin = rows[0, 2, :3].astype(int)
    expected = -256 * ENSEMBLE.nb_log2[0]
    assert first_bin - first_bin[0] == pytest.approx(expected - expected[0], abs=1)


@pytest.mark.parametrize("entry_bits", [8, 16])
def test_the_size_is_known_beforehand(entry_bits):
    ensemble, classifier = paper_model(mixed_dataset(classes=5), entry_bits)
    rows = [classifier.model.seen[spode.parent] for spode in ensemble.spodes]
    expected = size_bytes(ensemble.attributes, ensemble.classes, ensemble.bins, rows, entry_bits)
    calibration_bytes = 16 + 2 * (len(rows) + 1)
    assert len(classifier.blob) == expected - calibration_bytes


def test_every_changed_byte_and_every_cut_is_refused_by_name():
    for at in range(len(BLOB)):
        with pytest.raises(WaysideError, match=r"^road\.wsm: "):
            Classifier(BLOB[:at] + bytes([BLOB[at] ^ 0x10]) + BLOB[at + 1 :], "road.wsm")
        with pytest.raises(WaysideError, match=r"^road\.wsm: cut off"):
            Classifier(BLOB[:at], "road.wsm")


def test_an_unknown_section_is_skipped_unless_it_is_required():
    assert Classifier(with_sections(BLOB, {b"NEXT": b"?"}, required=False)).classes
    with pytest.raises(WaysideError, match=r"newer Wayside \(it needs section NEXT\)"):
        Classifier(with_sections(BLOB, {b"NEXT": b"?"}))


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_node_refuses_what_the_host_refuses(runtime):
    files = {
        "cut": BLOB[:-9],
        "damaged": BLOB[:900] + b"\xff\xff" + BLOB[902:],
        "newer": NEWER,
        "other": b"row,label\n1,bus\n2,tram\n",
    }
    script = f"""
from wayside_node.model import Model, ModelError
for name in {list(files)}:
    try:
        Model(open(name, "rb"), name)
    except ModelError as error:
        print(error)
"""
    on_host = []
    for name, blob in files.items():
        with pytest.raises(WaysideError) as refusal:
            Classifier(blob, name)
        on_host.append(str(refusal.value))
    assert run_firmware(runtime, script, files).splitlines() == on_host
    causes = ("cut off after", "damaged in section TABL", "newer Wayside", "not a Wayside model")
    assert all(cause in text for cause, text in zip(causes, on_host, strict=True))


@settings(max_examples=500)
@given(st.data())
def test_nonsense_under_good_checksums_is_refused_or_harmless(data):
    sample = load(SAMPLE)
    tag = data.draw(st.sampled_from(sorted(sample.model.sections)))
    section = bytearray(sample.model.section(tag))
    at = data.draw(st.integers(0, len(section)))
    section[at : at + data.draw(st.integers(0, 4))] = data.draw(st.binary(max_size=4))
    try:
        classifier = Classifier(with_sections(sample.blob, {tag: bytes(section)}))
        summary(classifier)
        x = np.zeros((1, len(classifier.attributes)))
        stop = data.draw(st.sampled_from(["none", "exact", "margin"]))
        answers = [
            classify(classifier, x, PoolOptions(stop=stop), r) for r in ("numpy", "cpython")
        ]
    except WaysideError:
        return
    assert np.array_equal(answers[0].costs, answers[1].costs)
