"""From the node's totals to a site's vehicles: late collections, resets, wipes and renames."""

import json
from collections import Counter

import numpy as np
import pytest

from tests.node.test_convoys import at_stage
from tests.support import ROOT, files_in
from tests.support.bench_board import MemoryStorage
from tests.support.logs import NOON, Moving, as_released, deployed, fetched
from tests.support.missions import BUSY_ROAD, UNGOVERNED, simulation
from tests.support.nodes import Bench, traffic
from wayside.cli.view import describe
from wayside.device.console import Line
from wayside.logs import exports
from wayside.logs.dating import with_utc
from wayside.logs.fields import LATER
from wayside.logs.sites import About, read_sites, sites_of
from wayside.planning.verdict import verdict
from wayside_node.energy.effort import REDUCED
from wayside_node.energy.ledger import FLASH, SLEEP
from wayside_node.store.reader import read_log

DAY_S = 86_400
SAMPLES = ROOT / "tests/samples"


def site_of(bench):
    (site,) = sites_of(fetched(bench))
    return site


def saved(path, records):
    path.write_text(exports.as_csv(records), encoding="utf-8")
    return path


def test_a_late_collection_has_every_total_and_its_date():
    rare = {"heartbeat_s": 3600, "flush_s": 3600, "log_kb": 16, "totals_kb": 8}
    bench = deployed(traffic(300, every_ms=600_000), utc_s=NOON, **rare).run(14 * DAY_S)
    site = site_of(bench)
    assert (site.total, site.gone, site.undated, site.uncertain) == (300, 0, 0, 0)
    assert site.periods.utc_s[0] == NOON
    only_totals = 300 - len(site.vehicles.utc_s)
    assert site.notes == [f"Vehicles known only from totals: {only_totals}."]


def test_a_full_disk_gives_up_all_detail_first_and_then_says_what_is_gone():
    storage = MemoryStorage()
    storage.room = 9000
    rare = {"heartbeat_s": 3600, "flush_s": 3600, "log_kb": 16, "totals_kb": 8}
    bench = deployed(traffic(200, every_ms=3_600_000), storage, NOON, **rare)
    while "sum-000001.bin" in storage.files:
        details = [name for name in storage.files if name.startswith("log-")]
        bench.run(3600)
    assert len(details) <= 1
    site = site_of(bench.run(4 * DAY_S + 5))
    assert site.gone > 40
    assert (site.total + site.gone, site.uncertain, site.undated) == (200, 0, 0)
    assert f"in none of these logs: {site.gone}." in site.notes[0]


def test_boot_after_boot_adds_no_hour_and_loses_no_vehicle():
    bench = deployed(traffic(20), utc_s=NOON, totals_kb=8).run(700)
    for _ in range(30):
        bench = deployed(storage=bench.storage, totals_kb=8)
        bench.node.flush()
    site = site_of(bench)
    assert (site.total, site.uncertain, site.undated, len(site.periods.utc_s)) == (20, 0, 0, 2)


def survey(count, utc_s):
    """Given the time on a desk, and then put on its battery by a road."""
    bench = deployed(traffic(count), deployed(utc_s=utc_s).storage).run(700)
    return fetched(bench)


@pytest.mark.parametrize("form", [list, as_released])
@pytest.mark.parametrize("second", [NOON + 30 * DAY_S, None])
def test_two_surveys_with_a_wipe_between_are_both_kept(form, second, wayside, tmp_path):
    march, april = survey(30, second and NOON), survey(10, second)
    if not second:  # with no dates to tell them apart, only their traffic can
        april = [r | {"ms": 999} if r["kind"] == "vehicle" else r for r in april]
    files = saved(tmp_path / "march.csv", form(march)), saved(tmp_path / "april.csv", form(april))
    both = tmp_path / "both.csv"
    for path in (*files, files[0]):
        said = wayside("log", path, "-o", both).err
    assert ", 0 of them new" in said
    for paths in (files, [both], [both, *files]):
        assert [site.total for site in read_sites(paths)] == [40]


def test_a_run_outlasts_resets_and_not_a_wipe():
    first = deployed(utc_s=NOON)
    runs = [{record["run"] for record in fetched(first)}]
    runs += [
        {r["run"] for r in fetched(deployed((), disk, NOON))} for disk in (first.storage, None)
    ]
    assert runs[0] == runs[1] != runs[2]


def test_a_board_with_a_new_name_is_a_new_site():
    bench = deployed(traffic(7), utc_s=NOON, name="north gate").run(700)
    early = fetched(bench)
    bench = deployed(traffic(4), bench.storage, NOON + DAY_S, name="room").run(700)
    sites = sites_of(early + fetched(bench))
    assert [(site.name, site.total) for site in sites] == [("north gate", 7), ("room", 4)]


def test_a_battery_connected_off_the_hour_leaves_vehicles_in_their_own_hour(wayside, tmp_path):
    bench = deployed(traffic(50, 60_000, 30_000)).run(8940)
    bench.node.anchor(NOON + 31 * 60 + bench.node.meter.uptime_s)
    said = json.loads(wayside("report", saved(tmp_path / "a.csv", fetched(bench)), "--json").out)
    counts = {hour["hour"]: sum(hour["counts"].values()) for hour in said["hours"]}
    assert +Counter(counts) == {"2026-06-01T12:00:00": 50}


def test_a_vehicle_told_after_the_hour_is_in_the_totals_of_the_hour_in_which_it_passed():
    bench = deployed(traffic(6, 3_595_000), utc_s=NOON, source=Moving).run(4300)
    passed = [vehicle["uptime_s"] // 3600 for vehicle in bench.logged("vehicle")]
    assert passed == [0, 0, 0, 0, 1, 1]
    assert [sum(hour["counts"].values()) for hour in bench.logged("hour")] == [4, 2]


def test_a_released_node_that_counted_vehicles_an_hour_late_has_each_once():
    records = as_released(fetched(deployed(traffic(6, 3_592_000), utc_s=NOON).run(4300)))
    first, second = (record["counts"] for record in records if record["kind"] == "hour")
    second.update(Counter(first) + Counter(second))
    first.update(dict.fromkeys(first, 0))
    assert sites_of(records)[0].total == 6
    rotated = [r for r in records if r["kind"] != "hour" or r["counts"] is second]
    assert sites_of(rotated)[0].total == 6


def test_direction_and_speed_reach_the_console_the_callback_the_export_and_the_totals(tmp_path):
    bench, heard = Bench(traffic(40), source=Moving), []
    bench.board.on_result = heard.append
    lines = bench.run(700).lines("vehicle")
    assert heard == [line | {"name": "node", "utc_s": None} for line in lines]
    lines.sort(key=lambda line: line["number"])
    motions = [(line["direction"], line["speed_kmh"]) for line in lines]
    assert motions[:4] == [("right", None), ("left", 34), ("right", 41), ("", None)]
    assert describe(Line("vehicle", lines[1])).endswith("convoy 1, left 34 km/h")
    records = exports.read_exports([saved(tmp_path / "a.csv", fetched(bench))])
    assert [(r["direction"], r["speed_kmh"]) for r in records if r["kind"] == "vehicle"] == motions

    (whole,) = sites_of(records)
    assert whole.periods.rest.sum() == whole.periods.rest_speeds.sum() == 0
    periods = sites_of([record for record in records if record["kind"] == "hour"])[0].periods
    directions = ["", "right", "left"]
    counts, speeds = np.zeros((3, 6)), np.zeros((3, 52))
    for line in lines:
        counts[directions.index(line["direction"]), 3 + int(line["label"][1])] += 1
        if line["speed_kmh"]:
            speeds[directions.index(line["direction"]), (line["speed_kmh"] - 1) // 5] += 1
    assert (periods.rest.sum(axis=0) == counts).all()
    assert (periods.rest_speeds.sum(axis=0) == speeds).all()


def test_a_vehicle_with_no_direction_takes_no_more_flash_than_it_did():
    sizes = [len(deployed(traffic(n)).run(700).storage.files["log-000001.bin"]) for n in (10, 11)]
    assert sizes[1] - sizes[0] == 28


def test_hours_that_a_released_node_skipped_for_want_of_vehicles_were_watched():
    bench = deployed(traffic(3) + traffic(3, 18_001_000), utc_s=NOON).run(60)
    bench.board.wait(18_000_000 - bench.board.ms)
    bench.node.meter.charge(SLEEP)
    bench.run(60).node.stop()
    records = fetched(bench)
    busy = [r for r in records if r["kind"] == "hour" and any(r["counts"].values())]
    released = [{k: v for k, v in hour.items() if k not in LATER} for hour in busy]
    periods = sites_of(released)[0].periods
    assert (periods.utc_s - NOON).tolist() == [0, 3600, 18_000]
    assert periods.length_s[:2].tolist() == periods.heard_s[:2].tolist() == [3600, 14_400]
    # A node of today writes every quarter, so any that are missing are a gap.
    assert (sites_of(busy)[0].periods.utc_s - NOON).tolist() == [0, 18_000]


def test_an_hour_stands_in_for_quarters_that_are_missing_and_is_never_added_to_them():
    records = fetched(deployed(traffic(70, every_ms=100_000), utc_s=NOON).run(7200))
    totals = [r for r in records if r["kind"] != "vehicle" and r["uptime_s"] != 900]
    (site,) = sites_of(totals)
    assert (site.total, site.gone) == (70, 0)
    assert site.periods.length_s[:5].tolist() == [3600, 900, 900, 900, 900]


def test_a_released_hour_at_reduced_effort_is_poor_and_a_quarter_is_not():
    bench = at_stage(deployed(traffic(3), utc_s=NOON), REDUCED).run(700)
    (today,), (released,) = sites_of(fetched(bench)), sites_of(as_released(fetched(bench)))
    assert released.periods.poor.tolist() + released.vehicles.poor.tolist() == [True] * 4
    assert today.periods.poor.tolist() + today.vehicles.poor.tolist() == [False] * 4


@pytest.mark.parametrize("write", [exports.as_csv, exports.as_json_lines])
def test_what_the_node_knew_travels_in_its_log(tmp_path, write):
    known = {"microphones": 2, "model_kind": "road", "title": "=Mill Lane", "right_name": "Til Ås"}
    records = fetched(deployed(utc_s=NOON, about=known).run(700))
    (tmp_path / "log").write_text(write(records), encoding="utf-8")
    (site,) = read_sites([tmp_path / "log"])
    assert site.about == About(2, "road", title="=Mill Lane", right="Til Ås")


def test_a_flush_is_charged_for_its_work_and_for_the_time_that_the_flash_takes():
    bench = deployed(awake_uw=100_000, clock_hz=100_000_000, cycles={"flush": 2_000_000})
    node, write = bench.node, bench.storage.replace
    node.flush()
    bench.storage.replace = lambda *what: (bench.board.worked(FLASH, 70_000), write(*what))
    node.meter.post()
    before_mj = node.meter.spent_mj(FLASH)
    node.flush()
    node.meter.post()
    assert node.meter.spent_mj(FLASH) - before_mj == 2 + 7


def test_two_simulations_with_one_seed_are_two_sites(wayside, tmp_path):
    logged = {}
    for name in ("north", "south"):
        overrides = ("--set", f"name='{name}'", "--set", "mission.days=0.1", "--set", UNGOVERNED)
        ran = wayside("simulate", BUSY_ROAD, *overrides, "--json", "--log", tmp_path / name)
        logged[name] = json.loads(ran.out)["logged"]
    paths = [tmp_path / name for name in logged]
    assert {site.name: site.total for site in read_sites(paths)} == logged
    records = as_released(exports.read_exports(paths))
    assert {site.name: site.total for site in sites_of(records)} == logged


@pytest.mark.parametrize("fault", ["truth.resets_per_day=100", "log.cutoff_mv=3300"])
def test_the_verdict_says_what_reached_the_log(fault):
    simulated = simulation("mission.days=0.2", UNGOVERNED, fault)
    outcome = simulated.run(0)
    total = sum(site.total for site in sites_of(with_utc(read_log(outcome.files))))
    assert total < 0.95 * outcome.classified
    assert f"Its log holds {total}. A reset loses" in verdict(simulated, outcome).detail


def test_the_samples_with_runs_and_directions_open_alike():
    records = with_utc(read_log(files_in(SAMPLES / "log-1-motion")))
    for name in ("export-v1-motion.csv", "export-v1-motion.jsonl"):
        assert exports.read_exports([SAMPLES / name]) == exports.merge(records)
    (site,) = sites_of(records)
    assert site.vehicles.direction.tolist() == [1, 2, 1, 0, 1, 2]
    assert np.nan_to_num(site.vehicles.speed_kmh).tolist() == [0, 34, 41, 0, 0, 62]
    assert [r["earlier"] for r in site.records if r["kind"] == "hour"] == [0, 4]


def test_the_samples_with_quarters_open_alike():
    records = with_utc(read_log(files_in(SAMPLES / "log-2")))
    for name in ("export-v2.csv", "export-v2.jsonl"):
        assert exports.read_exports([SAMPLES / name]) == exports.merge(records)
    (site,) = sites_of([record for record in records if record["kind"] != "vehicle"])
    assert site.periods.heard_s[:5].tolist() == [900, 900, 600, 0, 800]
    assert site.periods.rest.sum(axis=(1, 2))[:5].tolist() == [5, 1, 0, 0, 6]
    assert site.about == About(2, "road", "given", title="Mill Lane", right="To town")


def test_a_released_log_goes_on_under_a_run_with_nothing_lost():
    storage = MemoryStorage()
    storage.files = files_in(SAMPLES / "log-1")
    (old,) = sites_of(with_utc(read_log(storage.files)))
    new = site_of(deployed(traffic(3), storage, name=old.name).run(700))
    assert (old.total, new.total, new.gone, new.undated) == (5, 8, 0, 0)
