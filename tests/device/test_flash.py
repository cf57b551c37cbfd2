"""`flash`, `monitor`, `log` and `emulate` on the emulated Pico."""

import csv
import json
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from datetime import datetime
from itertools import takewhile

import numpy as np
import pytest

from tests.support import ROOT, files_in
from tests.support.models import extreme_model, paper_model
from tests.support.package import package_json
from tests.support.runtimes import require
from wayside import planning, settings
from wayside.dataset import Attribute, Dataset
from wayside.device import build, repl, update
from wayside.device.console import Console
from wayside.device.maintenance import await_node, stopped
from wayside.modelfile import with_sections
from wayside_node.store.reader import read_log
from wayside_sim.runtimes import Pico
from wayside_sim.world.traffic import passages

pytestmark = pytest.mark.pico

NODE_TOML = """
model = "model.wsm"
mission.days = 0.002
inputs = {a.pin = 26, b.pin = 27, c.pin = 28}
convoy.gap_ms = 3000
wake.holdoff_ms = 500
[traffic]
data = "road.csv"
vehicles_per_day = 6000
rhythm = "flat"
pass_s = 0.3
gap_s = 2
"""
CLASSES = ("car", "=bus", "卡车")
TRIGGER = 16
MISSION_S = 0.002 * 86_400


def counts_dataset(seed):
    """Three sensors' ADC counts, whose classes overlap."""
    random = np.random.default_rng(seed)
    y = np.arange(300) % 3
    x = (
        1500
        + 300 * np.eye(3)[y]
        + random.normal(0, 150, (300, 3))
        + random.normal(0, 99, (300, 1))
    )
    return Dataset("counts", tuple(map(Attribute, "abc")), x.round(), CLASSES, y)


def write_model(folder, seed=0, padding=0):
    blob = paper_model(counts_dataset(seed))[1].blob
    blob = with_sections(blob, {b"FILL": b"x" * padding}, required=False)
    (folder / "model.wsm").write_bytes(blob)


@pytest.fixture
def node(tmp_path):
    require("pico")
    write_model(tmp_path)
    road = counts_dataset(9)
    rows = [
        f"{a:.0f},{b:.0f},{c:.0f},{CLASSES[y]}"
        for (a, b, c), y in zip(road.x, road.y, strict=True)
    ]
    (tmp_path / "road.csv").write_text("\n".join(["a,b,c,class", *rows]), encoding="utf-8")
    (tmp_path / "node.toml").write_text(NODE_TOML)
    return tmp_path / "node.toml"


def installed(node, name):
    """The files of a board that has been flashed."""
    parts = settings.installation(settings.load(node, name=name))
    code = update.pack_code(build.compile_firmware("armv6m"))
    *stored, (_, launcher) = update.installation_files(code, parts.settings, parts.model).items()
    return {f"wayside_app/{name}": content for name, content in stored} | {"main.py": launcher}


@contextmanager
def running(files):
    with Pico(files) as pico:
        port = pico.serve(speed=5)
        await_node(port)
        yield pico, port


def program(files):
    return {name: data for name, data in files.items() if not name.startswith("wayside_data/")}


def answers(records):
    keys = ("number", "convoy", "result", "label", "confidence", "spodes", "reads")
    return sorted(
        [str(r[key]).lstrip("'") for key in keys] for r in records if r["kind"] == "vehicle"
    )


def clear_traffic(simulation):
    """A seed and its vehicles, with no gap so near a limit that milliseconds could decide it."""
    for seed in range(100_000):
        world = simulation.scenario(seed)
        road = passages(world.road, world.examples.labels, world.mix, seed)
        road = list(takewhile(lambda passage: passage.start_us < MISSION_S * 1e6, road))
        starts_s = [0, *(passage.start_us / 1e6 for passage in road), MISSION_S]
        gaps_s = np.diff(starts_s)
        if len(road) >= 10 and min(gaps_s) > 1 and min(abs(gaps_s - 3)) > 0.3 and gaps_s[0] > 3:
            return seed, [(start_us, world.examples.readings[row]) for start_us, _, row in road]
    raise AssertionError("no seed gives clear traffic")


def play(pico, vehicles, start_ms):
    for start_us, readings in vehicles:
        at_ms = start_ms + start_us / 1000
        pico.set_pin(TRIGGER, True, at_ms)
        pico.set_pin(TRIGGER, False, at_ms + 300)
        for channel, counts in enumerate(readings):
            pico.play(channel, [counts], 2, at_ms)


def test_from_a_blank_board_to_a_log_that_equals_the_simulators(wayside, node, tmp_path):
    simulation = planning.prepare(settings.load(node))
    seed, vehicles = clear_traffic(simulation)
    expected = answers(read_log(simulation.run(seed).files))
    assert len(expected) == len(vehicles)
    assert len({answer[3] for answer in expected}) > 1
    with Pico({"notes.txt": b"mine"}, serial_number=b"\0\0\0\0\0\0\xbe\xef") as pico:
        port = pico.serve(speed=20)
        ran = wayside("flash", node, "--port", port, "--name", "north gate")
        assert ran.status == 0, ran.err
        assert "north gate is running on board 000000000000beef" in ran.out
        assert "days of single vehicles at 6,000 a day" in ran.out
        assert pico.status().resets == 1

        play(pico, vehicles, pico.status().time_ms + 60_000)
        ran = wayside(
            "monitor", "--port", port, "--json", "--vehicles", len(expected), "--seconds", 180
        )
        assert answers(map(json.loads, ran.out.splitlines())) == expected

        ran = wayside("flash", node, "--port", port, "--name", "south gate", "--new-battery")
        assert "south gate is running" in ran.out
        assert re.search(r"Copying \d KB", ran.err)  # so not the firmware
        for _ in range(2):
            assert wayside("log", "--port", port, "-o", tmp_path / "log.csv").status == 0
        assert pico.files()["notes.txt"] == b"mine"
        with Console(port) as console:
            assert console.ask("status", "status")["boot"] == 4

    records = list(csv.DictReader((tmp_path / "log.csv").read_text("utf-8").splitlines()))
    assert answers(records) == expected
    model = f"{simulation.installation.classifier.model.crc:08x}"
    for record in (record for record in records if record["kind"] == "vehicle"):
        assert [record[key] for key in ("id", "name", "model")] == [
            *("000000000000beef", "north gate", model)
        ]
    for record in (record for record in records if record["kind"] == "anchor"):
        assert record["utc_uncertain"] == "0"
        assert 0 <= time.time() - datetime.fromisoformat(record["utc"]).timestamp() < 3600


def test_a_released_installation_is_replaced_and_its_log_goes_on(wayside, node, tmp_path):
    old = files_in(ROOT / "tests/samples/installation-1")
    old["main.py"] = old.pop("main.txt")
    old["wayside_app/code-93df14536905.bin"] = b"WAYC\x01\0\0\0"
    with Pico(old) as pico:
        port = pico.serve(speed=20)
        ran = wayside("flash", node, "--port", port)
        assert ran.status == 0, ran.err
        assert program(pico.files()).keys() == installed(node, None).keys()
        with Console(port) as console:
            status = console.ask("status", "status")
        assert (status["boot"], status["spent_mj"] >= 25_652) == (3, True)
        assert wayside("log", "--port", port, "-o", tmp_path / "log.csv").status == 0
    records = list(csv.DictReader((tmp_path / "log.csv").read_text("utf-8").splitlines()))
    labels = Counter(record["label"] for record in records if record["kind"] == "vehicle")
    assert labels == {"c0": 3, "c1": 6, "c2": 8}


def test_what_will_not_fit_is_refused_and_the_node_runs_on(wayside, node, tmp_path):
    files = installed(node, "old")
    with running(files) as (pico, port):
        ran = wayside("flash", node, "--port", port, "--set", "board.profile=pico_w")
        assert 'for the board "pico_w", but this is a Raspberry Pi Pico with RP2040' in ran.err
        write_model(tmp_path, padding=1_400_000)
        ran = wayside("flash", node, "--port", port)
        assert (ran.status, ran.out) == (2, "")
        assert "KB of flash, and the board has" in ran.err
        assert program(pico.files()) == files
        with Console(port) as console:
            assert console.ask("status", "status")["name"] == "old"


def test_a_flash_with_no_room_for_the_log_is_used_only_when_asked(wayside, node):
    files = installed(node, "old")
    taken = sum(len(content) // 4088 + 1 for content in files.values())
    with running(files | {"mine.bin": bytes((352 - taken - 23) * 4088)}) as (_, port):
        flash = ("flash", node, "--port", port)
        assert "too little for the mission's" in wayside(*flash).err
        assert "its log will lose records" in wayside(*flash, "--short-log").out


def test_a_model_larger_than_ram_runs_from_flash_and_is_announced(wayside, node):
    blob = extreme_model(attributes=60, classes=26, spodes=14)[1].blob
    assert len(blob) > 170_000
    (node.parent / "model.wsm").write_bytes(blob)
    node.write_text('model = "model.wsm"')
    with running(installed(node, "old")) as (_, port):
        ran = wayside("flash", node, "--port", port)
    assert ran.status == 0, ran.err
    assert "do not fit RAM" in ran.err


def test_tools_get_past_another_programs_watchdog():
    require("pico")
    hung = b"import machine, time\nmachine.WDT(timeout=5000)\nwhile True: time.sleep(1)"
    with Pico({"main.py": hung}) as pico, stopped(pico.serve()) as board:
        board.call("survey")
        resets = pico.status().resets
        assert board.repl.run("import time\ntime.sleep(6)\nprint('still here')") == "still here"
        assert pico.status().resets == resets


def flash_with_a_cut(wayside, node, pico, port, write):
    """The status after the power comes back."""
    pico.cut_power_at_write(write)
    ran = wayside("flash", node, "--port", port, "--name", "new")
    assert (ran.status, pico.status().powered) == (2, False)
    assert "Traceback" not in ran.err
    pico.power_cycle()
    return await_node(port)


def test_power_cuts_in_an_update_leave_the_old_node_or_the_new(wayside, node, monkeypatch):
    monkeypatch.setattr(repl, "_ENTRY_S", 3)
    files = installed(node, "old")
    write_model(node.parent, seed=1)
    with running(files) as (pico, port), monkeypatch.context() as patch:
        before = pico.status().flash_writes
        patch.setattr(update, "apply_update", counting(pico, marks := []))
        assert wayside("flash", node, "--port", port, "--name", "new").status == 0
    first, last = marks[0] - before + 1, marks[1] - before
    names = []
    for write in (first, (first + last) // 2, last - 4, last):
        with running(files) as (pico, port):
            status = flash_with_a_cut(wayside, node, pico, port, write)
            assert "safe_mode" not in status
            assert status["boot"] == 2
            names.append(status["name"])
    assert names == ["old", "old", "old", "new"]


def counting(pico, marks, apply_update=update.apply_update):
    def apply(*arguments):
        marks.append(pico.status().flash_writes)
        apply_update(*arguments)
        marks.append(pico.status().flash_writes)

    return apply


def test_without_room_for_two_models_a_cut_leaves_safe_mode(wayside, node, monkeypatch):
    monkeypatch.setattr(repl, "_ENTRY_S", 3)
    write_model(node.parent, padding=900_000)
    files = installed(node, "old")
    write_model(node.parent, seed=1, padding=900_000)
    with running(files) as (pico, port):
        pico.cut_power_at_write(30)
        ran = wayside("flash", node, "--port", port, "--set", "log.log_kb=512")
        assert "cannot hold both models" in ran.err
        assert "The log is capped at" in ran.err
        pico.power_cycle()
        assert "is missing. Flash the node again" in await_node(port)["safe_mode"]
        write_model(node.parent, seed=1)
        assert wayside("flash", node, "--port", port).status == 0


def test_the_users_files_are_checked_and_installed(wayside, node, tmp_path):
    flash = ("flash", node, "--set", 'user_files=["wayside_user.py", "gain.txt"]', "--port")
    (tmp_path / "gain.txt").write_text("7")
    (tmp_path / "wayside_user.py").write_text("def read_sensor(:\n")
    ran = wayside(*flash, tmp_path / "no port is opened")
    assert (ran.status, '"wayside_user.py", line 1' in ran.err) == (2, True)
    (tmp_path / "wayside_user.py").write_text(
        "raise ValueError('gain ' + open('gain.txt').read())"
    )
    with running(installed(node, "old")) as (_, port):
        assert "ValueError: gain 7" in wayside(*flash, port).err


def test_package_json_lists_the_firmware():
    listed = (ROOT / "package.json").read_text(encoding="utf-8")
    assert listed == package_json(), "Run: python -m tests.support.package"


def test_mip_installs_a_firmware_that_runs(wayside, node, tmp_path):
    files = wayside("flash", node, "--export", tmp_path / "root", "--name", "by mip").out.split()
    # mpremote takes two minutes over all the files, so most are put where it would put them.
    package = json.loads((ROOT / "package.json").read_bytes())
    laid = {f"lib/{to}": (ROOT / source).read_bytes() for to, source in package["urls"][3:]}
    package["urls"] = package["urls"][:3]
    (tmp_path / "package.json").write_text(json.dumps(package))
    (tmp_path / "firmware").symlink_to(ROOT / "firmware")
    with Pico(laid) as pico:
        port = pico.serve(speed=5)
        mpremote = [sys.executable, "-m", "mpremote", "connect", port]
        steps = ["mip", "install", "package.json", "+", "cp", *files, ":", "+", "reset"]
        subprocess.run(
            [*mpremote, *steps], cwd=tmp_path, check=True, capture_output=True, timeout=900
        )
        status = await_node(port)
    assert (status["name"], status.get("kernels")) == ("by mip", "thumb")


def test_emulate_plays_traffic_to_a_listening_node(wayside, tmp_path):
    require("pico")
    (tmp_path / "node.toml").write_text('model = "synthetic"\nconvoy.gap_ms = 1000')
    with Pico(installed(tmp_path / "node.toml", "ears"), flash=tmp_path / "flash.bin"):
        pass
    options = ["--flash", tmp_path / "flash.bin", "--play", "synthetic", "--speed", "3"]
    with subprocess.Popen(
        [sys.executable, "-m", "wayside", "emulate", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as emulator:
        try:
            port = emulator.stdout.readline().strip()
            ran = wayside("monitor", "--port", port, "--json", "--vehicles", 3, "--seconds", 600)
        finally:
            emulator.terminate()
        notes = emulator.communicate(timeout=60)[1].splitlines()
    played = [note.removeprefix("Playing: ") for note in notes if note.startswith("Playing")]
    heard = [line["label"] for line in map(json.loads, ran.out.splitlines()) if "label" in line]
    assert len(heard) == 3
    # A van sounds like a car or a truck to this model. A slow monitor may miss the first convoy.
    like = {"car": "(car|van)", "truck": "(truck|van)", "van": "(car|van|truck)"}
    assert re.search(" ".join(like.get(label, label) for label in heard), " ".join(played))
    assert "dead_sensor" not in ran.out
    assert "Traceback" not in "".join(notes)
