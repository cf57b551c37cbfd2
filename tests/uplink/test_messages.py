"""A quarter in 51 bytes for the user's own radio, and what `collect` does with bad messages."""

import random
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import ROOT
from tests.support.bench_board import BenchBoard
from tests.support.logs import NOON, Moving, deployed, fetched
from tests.support.nodes import traffic
from tests.support.uplinks import ABOUT, survey_in
from wayside.logs import exports
from wayside.logs.sites import read_sites
from wayside.uplink.messages import Receiver, Unreadable
from wayside_node.store.quarters import Block, Quarter
from wayside_node.store.unpacking import unpack
from wayside_node.uplink.message import HEADER_BYTES, checksum, for_radio

SAMPLE = ROOT / "tests/samples/messages-1.txt"
LINES = SAMPLE.read_text().split()


def relayed(vehicles, seconds, storage=None, utc_s=NOON):
    board, sent = BenchBoard(vehicles, storage), []
    board.on_quarter = sent.append
    return deployed(board=board, utc_s=utc_s, source=Moving, about=ABOUT).run(seconds), sent


def test_collect_reads_a_radios_messages_from_a_file_in_any_order(wayside, tmp_path):
    bench, sent = relayed(traffic(60, every_ms=130_000), 7000)
    bench, more = relayed(traffic(9), 2400, bench.storage, NOON + 9000)
    lines = [message.hex() for message in sent + more]
    assert max(map(len, lines)) <= 2 * 51
    random.Random(1).shuffle(lines)
    (tmp_path / "radio.txt").write_text("\n".join(lines + lines[:5]))
    for _ in range(2):
        ran = wayside("collect", tmp_path / "radio.txt", "-o", tmp_path / "log.csv")
    assert (ran.status, " 0 new records" in ran.err) == (0, True)
    until_s = NOON + 9000 + 1800
    found = survey_in(exports.read_exports([tmp_path / "log.csv"]), until_s)
    assert found == survey_in(fetched(bench), until_s)
    assert np.sum(found[0]["rest"]) > 50


@pytest.mark.parametrize("vehicles", [60, 400, 5000])
def test_a_busy_quarter_fits_with_all_its_counts_and_its_85th_percentile(vehicles):
    chance, start_s = np.random.default_rng(vehicles), 700 * 86_400
    quarter = Quarter(3, start_s, start_s + 900, 0)
    quarter.heard_ms, quarter.pairs = 900_000, vehicles**2 // 90
    quarter.counts[1][3:] = quarter.counts[2][3:] = [0, vehicles // 20, vehicles // 2]
    bins = chance.normal(11, 2.5, vehicles).astype(int)
    for at, speed_bin in enumerate(bins.tolist()):
        speeds = quarter.speeds[2 + at % 4]
        speeds[speed_bin] = speeds.get(speed_bin, 0) + 1
    message = for_radio((1, 9, NOON), Block(3, start_s, 7_000_000, [4100, 10**8, 10**7]), quarter)
    assert len(message) <= 51
    _, (found,) = unpack(message[HEADER_BYTES:-2])
    assert found.counts == quarter.counts
    kept = [b for speeds in found.speeds for b, count in speeds.items() for _ in range(count)]
    assert len(kept) * found.one_in == pytest.approx(vehicles, abs=found.one_in)
    assert np.percentile(kept, 85) == pytest.approx(np.percentile(bins, 85), abs=1)


def test_thinned_speeds_give_way_to_the_boards_own_log(wayside, tmp_path):
    bench, sent = relayed(traffic(400), 1800)
    (tmp_path / "radio.txt").write_text("\n".join(message.hex() for message in sent))
    wayside("collect", tmp_path / "radio.txt", "-o", tmp_path / "radio.csv")
    (tmp_path / "board.csv").write_text(exports.as_csv(fetched(bench)))
    files = [tmp_path / "radio.csv", tmp_path / "board.csv"]
    for paths, thinned in ((files[:1], True), (files, False), (files[::-1], False)):
        first = next(each for each in exports.read_exports(paths) if each["kind"] == "quarter")
        assert (first["speeds_one_in"] > 1, read_sites(paths)[0].total) == (thinned, 400)


def test_bad_messages_are_set_aside_by_name_and_the_rest_go_on(wayside, tmp_path):
    good = bytes.fromhex(LINES[-1])
    newer = bytes([good[0] + 16]) + good[1:-2]
    bad = [good[:-1].hex(), (newer + checksum(newer)).hex(), "00" * 20_000, "hello"]
    (tmp_path / "radio.txt").write_text("\n".join(bad + LINES))
    ran = wayside("collect", tmp_path / "radio.txt", "-o", tmp_path / "log.csv")
    assert ran.status == 0
    for said in ("1 is damaged", "2 has version 2: upgrade", "3 is oversized", "4 is damaged"):
        assert f"radio.txt, line {said}" in ran.err
    assert {*bad[:2]} < {*(tmp_path / "log.set-aside.txt").read_text().split("\n")}
    (site,) = read_sites([tmp_path / "log.csv"])
    assert (site.total, site.about.title, site.periods.utc_s[0]) == (12, "Mill Lane", NOON)


def test_quarters_wait_for_their_nodes_introduction(wayside, tmp_path):
    (tmp_path / "radio.txt").write_text(LINES[-2])
    ran = wayside("collect", tmp_path / "radio.txt", "-o", tmp_path / "log.csv")
    assert "has not introduced itself" in ran.err


@settings(max_examples=60)
@given(st.sampled_from(LINES), st.integers(0), st.binary(max_size=6), st.integers(0, 6))
def test_no_message_with_a_good_checksum_spoils_an_export(tmp_path_factory, line, at, junk, cut):
    receiver = Receiver()
    for each in LINES:
        receiver.meet(bytes.fromhex(each))
    data = bytes.fromhex(line)[:-2]
    data = data[: at % len(data)] + junk + data[at % len(data) + cut :]
    records = []
    with suppress(Unreadable):
        records = receiver.records(data + checksum(data))[:50]
    if records:
        path = tmp_path_factory.getbasetemp() / "spoilt.csv"
        path.write_text(exports.as_csv(records), encoding="utf-8")
        assert exports.read_exports([path])
