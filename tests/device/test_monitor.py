"""The monitor and the ports, against a scripted board on a loopback socket."""

import io
import json
import socket
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console as Screen

from tests.support.nodes import Bench, traffic
from wayside.cli.view import Dashboard, describe
from wayside.device import ports, repl
from wayside.device.console import Console, Line
from wayside.errors import WaysideError
from wayside_node.console.protocol import decode, encode


def vehicle(number, label="car"):
    fields = {"number": number, "convoy": 1, "uptime_s": 90_061, "result": "vehicle"}
    return encode("vehicle", fields | {"label": label, "confidence": 93, "spodes": 4})


@contextmanager
def board(*connections):
    """Sends each connection its pieces once spoken to. Hangs up on all but the last."""
    heard = []

    def serve():
        for pieces in connections:
            with suppress(OSError), server.accept()[0] as client:
                heard.append(client.recv(4096))
                for piece in pieces:
                    client.sendall(piece)
                while pieces is connections[-1] and (data := client.recv(4096)):
                    heard.append(data)

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        thread = threading.Thread(target=serve)
        thread.start()
        yield f"socket://127.0.0.1:{server.getsockname()[1]}", heard
        thread.join()


def drawn(lines):
    dashboard, screen = Dashboard(), Screen(file=io.StringIO(), width=80)
    for line in lines:
        dashboard.take(line)
    screen.print(dashboard)
    return screen.file.getvalue()


def test_it_survives_noise_half_lines_and_unplugging(wayside):
    first = [b"\xff\x00W1 noise\n", vehicle(1)[:30], vehicle(1)[30:], vehicle(9)[:40]]
    flipped = vehicle(8).replace(b"car", b"cat")
    second = [vehicle(7)[20:], flipped, b"\xfe" + vehicle(2, ">>> "), vehicle(3)]
    with board(first, second) as (port, _):
        ran = wayside("monitor", "--port", port, "--json", "--vehicles", 3, "--seconds", 60)
    events = [json.loads(line) for line in ran.out.splitlines()]
    assert [event.get("number") or event["state"] for event in events] == [
        *("connected", 1, "lost", "connected", 2, 3)
    ]


def test_piped_lines_are_plain_and_users_text_stays_text(wayside):
    with board([vehicle(1, "[red]\x1b[2J卡车")]) as (port, _):
        ran = wayside("monitor", "--port", port, "--vehicles", 1, "--seconds", 60)
    assert ran.out.splitlines()[1] == (
        r"1d 01:01:01 vehicle 1: [red]\x1b[2J卡车 93%, 4 SPODEs, convoy 1"
    )


def test_commands_are_sent_once_the_node_answers(wayside):
    with board([encode("status", {"name": "n"}), vehicle(1)]) as (port, heard):
        wayside("monitor", "--port", port, "--send", "battery new", "--vehicles", 1)
    assert b"".join(heard) == b"status\r\nbattery new\r\n"


def test_a_board_at_its_prompt_is_reported_once(wayside):
    with board([b"NameError\r\n>>> \r\n>>> ", vehicle(1)]) as (port, _):
        ran = wayside("monitor", "--port", port, "--vehicles", 1)
    assert ran.out.count("no node running") == 1


def test_a_command_cannot_carry_a_control_code():
    with board([]) as (port, _), Console(port) as node, pytest.raises(WaysideError, match="line"):
        node.send("status\x03")


def test_the_live_view_shows_the_convoy_the_battery_and_the_energy():
    bench = Bench(traffic(3), name="[bold]gate\x1b").run(60)
    bench.type("status")
    text = drawn(Line(*decode(line)) for line in bench.board.output)
    last = bench.lines("vehicle")[-1]
    assert f"{last['confidence']}%" in text
    for shown in (r"[bold]gate\x1b", "battery 3.00 V", "convoy 1: 3 vehicles", "sleep "):
        assert shown in text


KEYS = "uptime_s result label confidence supply_mv spent_mj energy_mj safe_mode name code level"
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


@given(
    st.sampled_from(["vehicle", "convoy", "boot", "status", "heartbeat", "error", "later"]),
    st.dictionaries(st.sampled_from(KEYS.split()), VALUES),
)
def test_any_fields_can_be_shown(kind, fields):
    line = Line(kind, fields)
    assert not {"\x1b", "\r", "\x07", "\x9b"} & set(describe(line) + drawn([line]))


def plugged_in(monkeypatch, *boards):
    found = [SimpleNamespace(device=name, vid=vid, pid=pid) for name, vid, pid in boards]
    monkeypatch.setattr(ports.list_ports, "comports", lambda: found)
    monkeypatch.delenv("WAYSIDE_PORT", raising=False)


def test_the_only_board_is_found_among_other_ports(monkeypatch):
    others = ("COM1", None, None), ("COM2", 0x2E8A, 0x000C)
    plugged_in(monkeypatch, *others)
    with pytest.raises(WaysideError, match="hold BOOTSEL"):
        ports.find_port()
    plugged_in(monkeypatch, *others, ("COM7", 0x2E8A, 5))
    assert ports.find_port() == "COM7"
    plugged_in(monkeypatch, ("COM7", 0x2E8A, 5), ("COM8", 0x2E8A, 5))
    with pytest.raises(WaysideError, match=r"COM7, COM8\. Choose --port"):
        ports.find_port()
    monkeypatch.setenv("WAYSIDE_PORT", "COM8")
    assert ports.find_port() == "COM8"


@pytest.mark.parametrize("command", ["monitor", "log"])
def test_a_port_with_no_board_is_named(wayside, tmp_path, command):
    ran = wayside(command, "--port", tmp_path / "ttyACM9")
    assert (ran.status, ran.out) == (2, "")
    assert "ttyACM9: no board is there" in ran.err


def test_a_board_without_micropython_gets_the_way_to_install_it(monkeypatch):
    monkeypatch.setattr(repl, "_ENTRY_S", 0)
    with board([b"Hello from C\n"]) as (port, _), pytest.raises(WaysideError, match="BOOTSEL"):
        repl.Repl(port)
