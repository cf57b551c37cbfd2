"""Finding a board's serial port, and opening it with errors that say what to do."""

import errno
import os
import sys
from pathlib import Path

import serial
from serial.tools import list_ports

from wayside.errors import WaysideError

# Raspberry Pi, MicroPython and Espressif. A board behind a USB-to-serial chip needs --port.
_VENDORS = (0x2E8A, 0xF055, 0x303A)
_PICO_DEBUG_PROBES = ((0x2E8A, 0x0004), (0x2E8A, 0x000C))
_PICO = (0x2E8A, 0x0005)
_EMULATOR = "socket://127.0.0.1:"
INSTALL_MICROPYTHON = (
    "To install MicroPython, hold BOOTSEL while you plug the board in, and copy its .uf2 file "
    "from micropython.org/download (1.29 or later) to the drive that appears."
)


class NoBoard(WaysideError):
    """Nothing is on the port, for now."""


def board_ports() -> list[str]:
    return sorted(
        port.device
        for port in list_ports.comports()
        if port.vid in _VENDORS and (port.vid, port.pid) not in _PICO_DEBUG_PROBES
    )


def has_flow_control(port: str) -> bool:
    """Whether the board makes the host wait, as a Pico's own USB does, real or emulated."""
    if port.startswith(_EMULATOR):
        return True
    return any(
        (found.device, found.vid, found.pid) == (port, *_PICO) for found in list_ports.comports()
    )


def find_port(port: str | None = None) -> str:
    """`port` if given, or else `WAYSIDE_PORT`, or else the only board that is plugged in."""
    chosen = port or os.environ.get("WAYSIDE_PORT")
    if chosen:
        return chosen
    found = board_ports()
    if not found:
        raise NoBoard(
            "No board with MicroPython is plugged in. Check that the cable carries data, or name "
            "the port with --port; `wayside emulate` gives one with no board. "
            + INSTALL_MICROPYTHON
        )
    if len(found) > 1:
        raise WaysideError(f"Several boards are plugged in: {', '.join(found)}. Choose --port.")
    return found[0]


def permission_cure(port: str) -> str:
    if sys.platform == "win32":
        return "Close the other program that has it open."
    try:
        group = Path(port).group()
    except (OSError, KeyError):
        group = "dialout"
    return f"Join its group with `sudo usermod -aG {group} $USER`, then log in again."


def open_port(port: str) -> serial.Serial:
    """The port, with reads that never wait."""
    try:
        return serial.serial_for_url(port, 115200, timeout=0, write_timeout=30, exclusive=True)
    except ValueError as error:
        raise WaysideError(f"{port}: is not a port's name ({error}).") from None
    except OSError as error:
        if error.errno == errno.EACCES or "PermissionError" in str(error):
            raise WaysideError(f"{port}: permission denied. {permission_cure(port)}") from None
        if error.errno in (errno.EAGAIN, errno.EBUSY):
            raise WaysideError(f"{port}: is in use. Close the program that has it.") from None
        raise NoBoard(
            f"{port}: no board is there. Plug it in, or find its port with: wayside doctor"
        ) from None
