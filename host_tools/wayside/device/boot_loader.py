"""A new Pico, which shows as a drive until MicroPython's .uf2 file is copied to it."""

import os
import string
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from glob import glob
from pathlib import Path

from wayside.device.ports import NoBoard, board_ports, find_port, open_port
from wayside.errors import WaysideError
from wayside_sim.runtimes.uf2 import MAX_UF2_BYTES, program_of

_INFO = "INFO_UF2.TXT"
_MOUNTS = ("/Volumes/RP*", "/media/RP*", "/media/*/RP*", "/run/media/*/RP*", "/mnt/RP*")
_UNMOUNTED = ("/dev/disk/by-label/RPI-RP2", "/dev/disk/by-label/RP2350")
# By the boot loader's Board-ID: the chip, its UF2 family, and MicroPython's name for each profile.
_CHIPS = {
    "RPI-RP2": ("RP2040", 0xE48BFF56, {"pico": "RPI_PICO", "pico_w": "RPI_PICO_W"}),
    "RP2350": ("RP2350", 0xE48BFF59, {"pico2": "RPI_PICO2", "pico2_w": "RPI_PICO2_W"}),
}
_RESTART_S = 30


def _board_id(drive: Path) -> str | None:
    with suppress(OSError):
        words = (drive / _INFO).read_text(encoding="ascii", errors="replace").split()
        return next((name for name in _CHIPS if name in words), None)
    return None


def _drives() -> list[Path]:
    places = [place for pattern in _MOUNTS for place in glob(pattern)]
    if sys.platform == "win32":
        places = [f"{letter}:/" for letter in string.ascii_uppercase[2:]]
    return [drive for drive in map(Path, sorted(places)) if _board_id(drive)]


def _find_drive(port: str | None, wanted: bool) -> Path | None:
    """Unless one is `wanted`, a board that already has MicroPython comes first."""
    if port and os.path.isdir(port):
        if not _board_id(Path(port)):
            raise WaysideError(f"{port}: is a folder, and not the drive of a Pico's boot loader.")
        return Path(port)
    if port or (not wanted and (os.environ.get("WAYSIDE_PORT") or board_ports())):
        return None
    drives = _drives()
    if drives[1:]:
        named = ", ".join(map(str, drives))
        raise WaysideError(f"Several boards are in their boot loaders: {named}. Choose --port.")
    if not drives and (device := next(filter(os.path.exists, _UNMOUNTED), None)):
        raise WaysideError(
            "A board is in its boot loader, and its drive is not mounted. Run "
            f"`udisksctl mount -b {device}`, and then flash again."
        )
    return drives[0] if drives else None


def _checked_image(uf2: Path, chip: str, family: int, cure: str) -> bytes:
    try:
        with uf2.open("rb") as stream:
            image = stream.read(MAX_UF2_BYTES + 1)
    except OSError as error:
        raise WaysideError(f"{uf2}: cannot be read ({error.strerror}). Check the path.") from None
    program = program_of(image, family)
    if b"MicroPython" not in program:
        raise WaysideError(f"{uf2}: is not a whole image of MicroPython for an {chip}. {cure}")
    return image


def _copy(image: bytes, drive: Path) -> None:
    try:
        with (drive / "micropython.uf2").open("wb") as stream:
            stream.write(image)
            stream.flush()
            os.fsync(stream.fileno())
    except OSError as error:
        if _board_id(drive):  # or else it has restarted on the last block, as it should
            raise WaysideError(
                f"{drive}: cannot be written ({error.strerror}). Copy the file to it yourself."
            ) from None


def _await_port(others: set[str]) -> str:
    deadline_s = time.monotonic() + _RESTART_S
    while time.monotonic() < deadline_s:
        named = os.environ.get("WAYSIDE_PORT")
        for port in [named] if named else set(board_ports()) - others:
            with suppress(WaysideError):  # it takes the system a moment to hand a new port over
                open_port(port).close()
                return port
        time.sleep(0.5)
    raise NoBoard(
        "MicroPython was copied, and the board's port cannot be opened. Plug the board in again, "
        "without BOOTSEL, and flash without --uf2."
    )


def port_with_micropython(
    port: str | None, profile: str, uf2: Path | None, note: Callable[[str], None]
) -> str:
    """A board in its boot loader is first given `uf2`. Then `port` may be its drive."""
    drive = _find_drive(port, uf2 is not None)
    if drive is None and uf2:
        raise NoBoard(
            "--uf2: no board is in its boot loader. Hold BOOTSEL while you plug it in. If its "
            "drive is there, name that with --port."
        )
    if drive is None:
        return find_port(port)
    chip, family, names = _CHIPS[_board_id(drive) or ""]
    if profile not in (*names, "portable"):
        raise WaysideError(
            f'node.toml is for the board "{profile}", and {drive} is an {chip}. Set board.profile '
            f"to {' or '.join(names)}. Nothing was changed."
        )
    cure = (
        f"Download the latest .uf2 from https://micropython.org/download/{names.get(profile, '')}"
    )
    if uf2 is None:
        raise WaysideError(
            f"The board at {drive} is in its boot loader, and needs MicroPython. {cure} and flash "
            "again with --uf2 FILE, or copy the file to that drive first."
        )
    image, others = _checked_image(uf2, chip, family, cure), set(board_ports())
    note(f"Copying {uf2} to {drive}.")
    _copy(image, drive)
    return _await_port(others)
