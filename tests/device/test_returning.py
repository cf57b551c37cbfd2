"""No tool leaves a board stopped, and what else is on it does not defeat `flash`."""

import binascii
import dataclasses
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.device.test_flash import installed, node, program, running  # noqa: F401
from tests.support.runtimes import require
from wayside.device import fit, link, ports, repl, update
from wayside.device.maintenance import StoppedBoard, await_node
from wayside.errors import WaysideError, WaysideWarning
from wayside_sim.runtimes import Pico

TICKING = b"""from machine import Timer
timer = Timer(period=200, callback=lambda _: print("tick"))
"""


def ms_until_reset(pico):
    """In the board's own time."""
    before = pico.status()
    while (now := pico.status()).resets == before.resets:
        assert now.time_ms - before.time_ms < 120_000, "it stayed stopped"
        time.sleep(0.02)
    return now.time_ms - before.time_ms


@pytest.mark.pico
def test_a_board_stays_stopped_while_its_host_lives_and_resumes_when_that_goes(node):  # noqa: F811
    with Pico(installed(node, "north")) as pico:
        port = pico.serve(speed=15)
        await_node(port)
        board = repl.Repl(port)
        stopped_ms = pico.status().time_ms
        while pico.status().time_ms < stopped_ms + 50_000:
            time.sleep(0.1)
        assert board.run("import time\ntime.sleep(55)\nprint('here')", 120) == "here"
        assert pico.status().resets == 0
        board.close()  # as when the terminal is closed
        assert ms_until_reset(pico) < 55_000
        assert await_node(port)["name"] == "north"

        board = repl.Repl(port)
        endless = board.stream("import time\nwhile True:\n print(1)\n time.sleep(1)")
        with closing(endless):
            assert next(endless) == "1"
            pico.set_usb("unplugged")  # in the middle of a script
            assert ms_until_reset(pico) < 55_000
        board.close()
        pico.set_usb("open")
        assert await_node(port)["boot"] == 3


@pytest.mark.pico
def test_an_older_projects_files_do_not_get_in_the_way(wayside, node):  # noqa: F811
    broken = b"raise ValueError('of the older project')"
    older = {f"{name}.py": broken for name in ("select", "json", "hashlib", "struct", "rp2")}
    node.write_text('model = "model.wsm"')
    with Pico(installed(node, "old") | older | {"boot.py": TICKING}) as pico:
        ran = wayside("flash", node, "--port", pico.serve(speed=3), "--name", "new")
    assert (ran.status, "new is running" in ran.out) == (0, True), ran.err
    assert "prints 'tick' unasked" in " ".join(ran.err.split())
    assert "Nothing feeds the model's a, b, c" in ran.err


def test_an_answer_that_was_broken_into_is_not_quoted_as_the_boards_chatter():
    whole = f"{binascii.crc32(b'[1, 2]')} [1, 2]"
    showings = iter([[whole[:-3] + "tick", whole[-3:]], ["tick", whole]])
    board = StoppedBoard("port", print)
    board._repl = SimpleNamespace(run=len, stream=lambda *_: next(showings))
    assert (board.call("sizes"), board.chatter) == ([1, 2], "tick")


@pytest.mark.pico
def test_flash_refuses_a_pin_that_the_board_lacks_and_shows_why_a_node_does_not_run(
    wayside,
    node,  # noqa: F811
    monkeypatch,
):
    files = installed(node, "old")
    with running(files) as (pico, port):
        flash = ("flash", node, "--port", port)
        portable = ("--set", "board.profile=portable", "--set", "battery.series=3")
        ran = wayside(*flash, *portable, "--set", "inputs.a.pin=5")
        assert "--set: inputs.a.pin is 5, and this board has no such ADC pin" in ran.err
        assert program(pico.files()) == files

        launcher = update.launcher_source()
        for fault, said in (
            (b"main('lost.json', ", "in safe mode: lost.json is missing"),
            (b"main(1 // 0, ", "ZeroDivisionError"),
        ):
            source = launcher.replace(b"main(INSTALLED[1], ", fault)
            monkeypatch.setattr(update, "launcher_source", lambda source=source: source)
            ran = wayside(*flash)
            assert (ran.status, ran.out, said in " ".join(ran.err.split())) == (1, "", True), (
                ran.err
            )


@pytest.mark.pico
def test_a_boot_py_that_never_ends_is_named(monkeypatch):
    require("pico")
    monkeypatch.setattr(repl, "_ENTRY_S", 2)
    endless = "import time\nwhile True: time.sleep(1)"
    with Pico() as pico:
        pico.execute(f"with open('boot.py', 'w') as file: file.write({endless!r})")
        with pytest.raises(WaysideError, match=r"boot\.py does not end"):
            repl.Repl(pico.serve())


def test_an_answer_that_other_output_broke_into_is_asked_for_again():
    printed = iter([[], ["", '4215007297 "cut', "tick", 'off"'], ["tick", "2212294583 1"]])
    board = StoppedBoard("port", print)
    board._repl = SimpleNamespace(run=lambda _: next(printed), stream=lambda *_: next(printed))
    assert board.call("anything") == 1


def test_rts_is_cleared_before_dtr_so_that_an_esp32_is_not_reset(monkeypatch):
    done = []

    class Port:
        def __setattr__(self, line, level):
            done.append((line, level))

        def close(self):
            done.append("closed")

    monkeypatch.setattr(link, "open_port", lambda _: Port())
    link.Link("COM7").close()
    assert done == [("rts", False), ("dtr", False), "closed"]


@pytest.mark.parametrize(
    ("port", "paced"), [("pico", False), ("probe", True), ("socket://192.0.2.1:23", True)]
)
def test_only_a_board_with_no_flow_control_is_written_to_slowly(monkeypatch, port, paced):
    plugged = [
        SimpleNamespace(device=d, vid=0x2E8A, pid=p) for d, p in (("pico", 5), ("probe", 12))
    ]
    pauses_s = []
    monkeypatch.setattr(ports.list_ports, "comports", lambda: plugged)
    monkeypatch.setattr(link, "open_port", lambda _: SimpleNamespace(write=len))
    monkeypatch.setattr(link.time, "sleep", pauses_s.append)
    link.Link(port).write(bytes(1000))
    assert (sum(pauses_s) > 0) == paced


def test_a_micropython_that_is_too_old_is_refused_or_warned_of_by_board():
    def board(name, *version):
        return dataclasses.replace(blank, machine=f"Raspberry Pi {name}", version=version)

    blank = update.Survey((), "", 0, 0, 0, 0, 0, b"")
    with pytest.raises(WaysideError, match=r"1\.24\.1, and Wayside needs 1\.25"):
        fit.check_board(board("Pico with RP2040", 1, 24, 1), "pico")
    with pytest.warns(WaysideWarning, match=r"before 1\.26 wakes a Pico W"):
        fit.check_board(board("Pico W with RP2040", 1, 25, 0), "pico_w")
    with pytest.warns(WaysideWarning, match=r"before 1\.29"):
        fit.check_board(board("Pico2 with RP2350", 1, 28, 0), "pico2")
    with pytest.raises(WaysideError, match='Choose the board "portable"'):
        fit.check_board(board("lookalike with RP2040", 1, 29, 0), "pico")


def test_export_keeps_a_users_main_py_and_takes_no_option_that_needs_a_board(wayside, tmp_path):
    (tmp_path / "node.toml").write_text('model = "synthetic"')
    export = ("flash", tmp_path / "node.toml", "--export", tmp_path / "root")
    assert "battery new" in wayside(*export, "--new-battery").err
    assert not (tmp_path / "root").exists()
    for _ in range(2):
        ran = wayside(*export)
        assert (ran.status, "replaces the board's main.py" in ran.err) == (0, True)
    (tmp_path / "root/main.py").write_text("mine")
    assert wayside(*export).status == 2
    assert (tmp_path / "root/main.py").read_text() == "mine"
