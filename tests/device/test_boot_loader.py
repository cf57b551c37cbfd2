"""`wayside flash` on a board in its boot loader. A folder stands for its drive."""

import socket
import struct

import pytest

from wayside.device import boot_loader
from wayside.settings import init
from wayside_sim.runtimes.uf2 import BOARDS, pack_uf2

PROGRAM = b"\0" * 250 + b"MicroPython v1.29.0" + b"\0" * 2000
PICO, PICO2 = (pack_uf2(PROGRAM, BOARDS[name]) for name in ("pico", "pico2"))
# The SDK puts a block of another family before an RP2350's image.
ABSOLUTE = PICO[:28] + struct.pack("<I", 0xE48BFF57) + PICO[32:512]


@pytest.fixture
def drive(tmp_path, monkeypatch):
    monkeypatch.delenv("WAYSIDE_PORT", raising=False)
    monkeypatch.setattr(boot_loader, "_MOUNTS", [f"{tmp_path}/RP*"])
    monkeypatch.setattr(boot_loader, "_UNMOUNTED", [])
    monkeypatch.setattr(boot_loader, "board_ports", list)
    (folder := tmp_path / "RPI-RP2").mkdir()
    info = "UF2 Bootloader v3.0\nModel: Raspberry Pi RP2\nBoard-ID: RPI-RP2\n"
    (folder / "INFO_UF2.TXT").write_text(info)
    return folder


def test_it_says_which_file_to_copy(wayside, drive, tmp_path):
    node = init(tmp_path)
    ran = wayside("flash", node)
    assert ran.status
    assert f"{drive} is in its boot loader" in ran.err
    assert "micropython.org/download/RPI_PICO " in ran.err
    assert "is an RP2040" in wayside("flash", node, "--set", "board.profile=pico2").err


@pytest.mark.parametrize(
    "image", [b"", b"<html>", PICO[:-512], PICO[:-1], PICO2, pack_uf2(b"CircuitPython")], ids=len
)
def test_a_wrong_or_cut_off_image_is_not_copied(wayside, drive, tmp_path, image):
    (tmp_path / "new.uf2").write_bytes(image)
    ran = wayside("flash", init(tmp_path), "--uf2", tmp_path / "new.uf2", "--port", drive)
    assert "is not a whole image of MicroPython for an RP2040" in ran.err
    assert not list(drive.glob("*.uf2"))


@pytest.mark.parametrize(
    ("board_id", "profile", "image"),
    [("RPI-RP2", "pico", PICO), ("RP2350", "pico2", ABSOLUTE + PICO2)],
    ids=["pico", "pico2"],
)
def test_the_image_is_copied_and_the_new_port_awaited(
    drive, tmp_path, monkeypatch, board_id, profile, image
):
    (drive / "INFO_UF2.TXT").write_text(f"Board-ID: {board_id}\r\n")
    (tmp_path / "new.uf2").write_bytes(image)
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = f"socket://127.0.0.1:{server.getsockname()[1]}"
        monkeypatch.setattr(
            boot_loader, "board_ports", lambda: [port] * len([*drive.glob("*.uf2")])
        )
        found = boot_loader.port_with_micropython(None, profile, tmp_path / "new.uf2", print)
    assert found == port
    assert (drive / "micropython.uf2").read_bytes() == image
