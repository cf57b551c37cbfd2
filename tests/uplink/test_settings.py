"""[uplink] is safe as it comes, and its passwords stay in their own file."""

import json
import stat
import subprocess

import pytest

from tests.support.brokers import PASSWORD, certificate
from tests.support.disks import UnixBoard
from wayside.settings import installation, load
from wayside_node.board import SECRETS_FILE
from wayside_node.boards.names import kind_of


@pytest.fixture
def node(wayside, tmp_path):
    assert wayside("init", tmp_path / "site", "--example", "connected").status == 0
    return tmp_path / "site/node.toml"


def is_private(path):
    subprocess.run(["git", "init", "-q", path.parent], check=True)
    ignored = subprocess.run(["git", "check-ignore", "-q", path.name], cwd=path.parent)
    return (stat.S_IMODE(path.stat().st_mode), ignored.returncode) == (0o600, 0)


def test_init_makes_the_passwords_private_and_keeps_what_is_there(wayside, node, tmp_path):
    assert is_private(node.with_name("secrets.toml"))
    (tmp_path / ".gitignore").write_text("mine")
    (tmp_path / "secrets.toml").write_text("# mine")
    wayside("init", tmp_path, "--example", "connected")
    assert (tmp_path / ".gitignore").read_text() == "mine\nsecrets.toml\n"
    assert (tmp_path / "secrets.toml").read_text() == "# mine"


def test_only_one_private_file_of_an_installation_has_the_passwords(wayside, node, tmp_path):
    node.with_name("secrets.toml").write_text(f'wifi_password = "{PASSWORD}"')
    assert "ca.pem, which does not exist" in wayside("flash", node, "--export", tmp_path / "x").err
    certificate(node.parent, "ca")
    ran = wayside("flash", node, "--export", tmp_path / "out")
    holders = [p for p in (tmp_path / "out").iterdir() if PASSWORD.encode() in p.read_bytes()]
    assert [path.name for path in holders] == ["uplink.json"]
    assert is_private(holders[0])
    assert len(json.loads(holders[0].read_text())["authorities"]) == 1
    assert PASSWORD not in ran.out + ran.err + repr(installation(load(node)))


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (f'url = "mqtts://me:{PASSWORD}@127.0.0.1"', "holds a password"),
        (f'url = "mqtts://me:{PASSWORD}/x@127.0.0.1"', "holds a password"),
        (f'url = ["mqtts://me:{PASSWORD}@127.0.0.1"]', "is not of the right kind"),
        (f"url = mqtts://me:{PASSWORD}@127.0.0.1", "may hold a password"),
        (f"password = {PASSWORD}", "may hold a password"),
        (f'password = "{PASSWORD}"', "in secrets.toml"),
        ('url = "127.0.0.1"', "must start with mqtts://"),
        ('url = "mqtt://127.0.0.1/a#b"', "is not an address"),
        ('url = "mqtt://127.0.0.1/+"', "ends in a topic"),
        ('url = "mqtt://127.0.0.1"', "Pico 2 W"),
        ('url = "mqtt://127.0.0.1"\nevery_minutes = 20', "multiple of 15"),
        ('wifi = "Home"', "uplink.url is missing"),
    ],
)
def test_a_mistake_is_refused_without_showing_a_password(wayside, tmp_path, line, said):
    (tmp_path / "node.toml").write_text(f'model = "road"\n[uplink]\n{line}\n')
    ran = wayside("simulate", tmp_path / "node.toml")
    assert (ran.status, said in ran.err, PASSWORD in ran.err) == (2, True, False), ran.err


def test_flash_refuses_a_node_that_a_pico_w_cannot_hold_and_names_the_pico_2_w(wayside, node):
    certificate(node.parent, "ca")
    nowhere = node.with_name("no-port")
    ran = wayside("flash", node, "--set", "board.profile=pico_w", "--port", nowhere)
    assert (ran.status, "Use a Pico 2 W" in ran.err) == (2, True)
    assert kind_of("Raspberry Pi Pico 2 W with RP2350") == "pico2_w"


@pytest.mark.micropython
def test_the_installer_deletes_an_uplinks_passwords_and_no_file_of_the_users(node):
    certificate(node.parent, "ca")
    for content, kept in ((installation(load(node)).secrets(), False), (b'{"mine": 1}', True)):
        board = UnixBoard({SECRETS_FILE: content}, blocks=32)
        board.call("forget_secrets", SECRETS_FILE)
        assert (SECRETS_FILE in board.files()) == kept


def test_the_radio_is_in_the_floor_that_the_governor_plans_with(node):
    hourly, daily = (
        json.loads(installation(load(node, [f"uplink.every_minutes={minutes}"])).settings)
        for minutes in (60, 1440)
    )
    saved_uw = hourly["governor"]["floor_uw"] - daily["governor"]["floor_uw"]
    assert saved_uw == pytest.approx(290_000 * 12 / 3600 * 23 / 24, abs=2)
