"""init, simulate, sweep, report and demo, as a user runs them."""

import csv
import json
import re

import pytest
from scipy import stats

from tests.support.missions import BUSY_ROAD, SHORT, UNGOVERNED, mission
from wayside.planning.sweep import interval
from wayside.shipped import shipped
from wayside.text import printable

ODD = ["<script>alert(1)</script>", '=1+1"$\\frac$', "\x1b[31mトラック", "_bus"]
BRIEF = ("mission.days=0.3", "battery.capacity_mah=40")


def sets(*overrides):
    return [word for override in overrides for word in ("--set", override)]


def test_what_init_writes_simulates_and_is_never_overwritten(wayside, tmp_path):
    assert wayside("init", tmp_path / "new").status == 0
    ran = wayside("simulate", tmp_path / "new/node.toml", *sets("mission.days=0.02"), "--json")
    found = json.loads(ran.out)
    assert found["days_alive"] == found["mission_days"] == 0.02
    assert found["vehicles"] >= found["classified"] >= found["correct"] > 0.6 * found["vehicles"]
    assert "exists already" in wayside("init", tmp_path / "new").err


@pytest.fixture
def odd_node(wayside, tmp_path):
    """The busy road's rows under odd class names, trained with nothing held out."""
    with (shipped("models") / "busy-road.csv").open() as stream:
        header, *rows = list(csv.reader(stream))[:500]
    names = dict(zip(("car", "van", "truck", "bus"), ODD, strict=True))
    data, model = tmp_path / "odd rows.csv", tmp_path / "odd.wsm"
    with data.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([header, *([*row[:-1], names[row[-1]]] for row in rows)])
    assert wayside("train", data, "-o", model, "--method", "paper").status == 0
    wayside("init", tmp_path / "node", "--model", model, "--data", data)
    return tmp_path / "node/node.toml"


def test_rows_that_were_trained_on_are_warned_of_and_held_out_ones_are_not(wayside, odd_node):
    brief = sets("mission.days=0.1")
    assert "trained on these very rows" in wayside("simulate", odd_node, *brief).err
    folder = odd_node.parents[1]
    wayside("train", folder / "odd rows.csv", "-o", folder / "odd.wsm", "--holdout", 0.2)
    ran = wayside("simulate", odd_node, *brief)
    assert (ran.status, ran.err) == (0, "")
    assert "on 100 held-out rows" in ran.out


def test_reports_are_whole_and_keep_odd_names_as_text(wayside, odd_node, tmp_path):
    page, log, counts = tmp_path / "mission.html", tmp_path / "log.csv", tmp_path / "counts.html"
    odd_node.write_text(odd_node.read_text().replace("days = 30", "days = 1"))
    named = sets(f"name='{ODD[0]}'")
    ran = wayside("simulate", odd_node, *named, "--report", page, "--log", log, "--json")
    headings = re.findall("<h2>(.*)</h2>", page.read_text(encoding="utf-8"))
    assert [heading for heading in headings if "arithmetic" not in heading] == [
        "What to buy",
        "Charge and voltage",
        "Where the energy went",
        "Accuracy against energy",
        "Counts by class",
        "One convoy, step by step",
        "Assumptions",
    ]
    assert wayside("report", log, "-o", counts, "--node", odd_node).status == 0
    for html in (page.read_text(encoding="utf-8"), counts.read_text(encoding="utf-8")):
        assert "&lt;script&gt;" in html
        assert not re.search(r'<script|\x1b|(src|href)="(?!data:)', html)
    assert "\x1b" not in wayside("report", log).out

    # The same log twice counts once, and its hours add up to what the node reported.
    hours = json.loads(wayside("report", log, log, "--json").out)["hours"]
    simulated = json.loads(ran.out)
    totals = [
        sum(hour["counts"][printable(name)] for hour in hours) for name in simulated["classes"]
    ]
    assert totals == simulated["reported"]
    assert hours[0]["hour"] == "2001-01-01T09:00:00"


def test_report_adds_nodes_and_says_how_long_they_were_deaf(wayside, tmp_path):
    logs = [tmp_path / "a.csv", tmp_path / "b.csv"]
    runs = [
        json.loads(
            wayside(
                "simulate",
                BUSY_ROAD,
                *sets("mission.days=0.25", UNGOVERNED),
                "--json",
                "--seed",
                seed,
                "--log",
                log,
            ).out
        )
        for seed, log in enumerate(logs)
    ]
    detections = sum(run["logged"] for run in runs)
    said = wayside("report", *logs).out
    assert f"{detections:,} vehicles, from 2 nodes in 12.0 hours of log" in said
    deaf_percent = float(re.search(r"For ([\d.]+)% of the time", said)[1])
    assert 5.8 < deaf_percent / 100 * 12 * 3600 / detections < 10  # sensing, and then re-arming


def test_a_slip_destroys_no_file(wayside, tmp_path):
    wayside("init", tmp_path, "--example", "busy-road")
    node = tmp_path / "node.toml"
    for flag in ("--report", "--log"):
        assert wayside("simulate", node, flag, node).status == 2
    assert node.read_text() == BUSY_ROAD.read_text()


def test_an_impossible_mission_is_called_so_first(wayside):
    ran = wayside("simulate", BUSY_ROAD, *sets("mission.days=3", *BRIEF[1:]))
    assert ran.err.startswith("warning: This mission is impossible.")
    assert ran.out.startswith("Impossible. Shuts down: alive for 0.")


def test_a_sweep_gives_each_variant_the_runs_that_simulate_would(wayside, tmp_path):
    varied = ("--vary", "governor.enabled=false,true", "--batteries", "alkaline-aaa:2,nimh-aa:3x2")
    page = tmp_path / "sweep.html"
    ran = wayside(
        "sweep",
        BUSY_ROAD,
        *sets(*BRIEF),
        *varied,
        "--seeds",
        2,
        "--jobs",
        2,
        "--json",
        "--report",
        page,
    )
    first, second, _, last = json.loads(ran.out)["variants"]
    assert last["title"] == "nimh-aa:3x2, enabled=true"
    assert first["runs"][1]["confusion"] == mission(*BRIEF, UNGOVERNED, seed=1).confusion
    assert (first["survived"]["mean"], second["survived"]["mean"]) == (0, 1)
    assert (
        second["gain_over_first"]["mean"] == second["correct"]["mean"] - first["correct"]["mean"]
    )
    assert "nimh-aa:3x2" in page.read_text(encoding="utf-8")


def test_a_sweep_on_a_dask_cluster_gives_what_it_gives_here(wayside):
    from distributed import LocalCluster

    command = ("sweep", BUSY_ROAD, *sets(*BRIEF), "--seeds", 2, "--json")
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        there = wayside(*command, "--dask", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 2
    assert json.loads(there.out) == json.loads(wayside(*command, "--jobs", 1).out)


def test_a_sweep_refuses_a_bad_variant_before_it_runs_any(wayside):
    ran = wayside(
        "sweep", BUSY_ROAD, *sets(*SHORT), "--schedulers", "mmif,hybird", "--seeds", 9999
    )
    assert (ran.status, "Did you mean 'hybrid'?" in ran.err) == (2, True)


def test_intervals_are_students():
    values = [3.0, 4.5, 9.0, 1.0]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert interval(values)[1:] == pytest.approx(tuple(expected))


def test_the_demo_shows_what_a_budget_buys_and_where_the_energy_goes(wayside):
    out = wayside("demo").out
    assert "synthetic" in out
    parted = re.findall(r"^ *([\d.]+)  (right|left) .* ([\d.]+)  (right|left) ", out, re.M)
    assert len(parted) >= 7  # of eight
    assert all(abs(float(a) - float(b)) < 1 and way == said for a, way, b, said in parted)
    assert "NB alone   FCFS   MMIF  Hybrid" in out
    table = [re.findall(r"([\d.]+)%", line) for line in out.splitlines() if line.count("%") == 4]
    nb, *full = map(float, table[-1])
    assert min(full) > nb > 50
    assert 35 < float(re.search(r"a day: ([\d.]+) days", out)[1]) < 48
    assert re.search(r"share\nboard asleep", out)


def test_street_frames_are_simulated_on_recordists_held_out_of_training(wayside, data, tmp_path):
    frames, model = data / "vehicles/street_frames.csv", tmp_path / "street.wsm"
    roles = ("--group", "recordist", "--ignore", "freesound_id,licence,second")
    wayside("train", frames, *roles, "--holdout", 0.25, "-o", model, "--method", "paper")
    wayside("init", tmp_path, "--example", "table")
    named = sets(f"model={model}", f"traffic.data={frames}", "mission.days=3")
    ran = wayside("simulate", tmp_path / "node.toml", *named, "--json")
    found = json.loads(ran.out)
    assert found["warnings"] == []
    assert found["correct"] > 0.65 * found["vehicles"] > 200
