"""UF2, the form in which a Pico's firmware is published (github.com/microsoft/uf2)."""

import struct
from typing import NamedTuple

from wayside_node.errors import WaysideError

FIRMWARE_BYTES = 0xA0000 - 4096  # MicroPython's files begin at 0xA0000 on a Pico
MAX_UF2_BYTES = 8 << 20
_FLASH_START = 0x10000000
_BLOCK = struct.Struct("<8I476sI")
_MAGIC = (0x0A324655, 0x9E5D5157, 0x0AB16F30)
_HAS_FAMILY = 0x2000
_RP2040 = 0xE48BFF56
_RP2350_ARM = 0xE48BFF59
_PAGE = 256
_CURE = "Give MicroPython's .uf2 file for the board RPI_PICO."


class Board(NamedTuple):
    name: str  # as MicroPython calls it
    family: int
    firmware_bytes: int  # the flash below the file system


PICO = Board("RPI_PICO", _RP2040, FIRMWARE_BYTES)
BOARDS = {
    "pico": PICO,
    "pico_w": Board("RPI_PICO_W", _RP2040, (2048 - 848) * 1024),
    "pico2": Board("RPI_PICO2", _RP2350_ARM, 1024 * 1024),
}


def unpack_uf2(data: bytes, name: str) -> bytes:
    """The start of the flash as the file `name` would program it."""
    if not data or len(data) % _BLOCK.size or len(data) > MAX_UF2_BYTES:
        raise WaysideError(f"{name}: is not a whole UF2 file. {_CURE}")
    firmware = bytearray(b"\xff" * FIRMWARE_BYTES)
    for block in _BLOCK.iter_unpack(data):
        first, second, _, address, size, _, total, family, payload, last = block
        if (first, second, last) != _MAGIC or size > len(payload):
            raise WaysideError(f"{name}: is not a UF2 file. {_CURE}")
        start = address - _FLASH_START
        if family != _RP2040 or not 0 <= start <= FIRMWARE_BYTES - size:
            raise WaysideError(f"{name}: is for another board than the plain Pico. {_CURE}")
        if total * _BLOCK.size != len(data):
            raise WaysideError(f"{name}: is cut off. Download it again.")
        firmware[start : start + size] = payload[:size]
    return bytes(firmware)


def program_of(data: bytes, family: int) -> bytes:
    """What a UF2 file holds for that family of chips. Nothing, if it is damaged or cut off."""
    if len(data) % _BLOCK.size:
        return b""
    blocks = [block for block in _BLOCK.iter_unpack(data) if block[7] == family]
    whole = all((*each[:2], each[9]) == _MAGIC and each[6] == len(blocks) for each in blocks)
    return b"".join(each[8][: each[4]] for each in blocks) if whole else b""


def pack_uf2(firmware: bytes, board: Board = PICO) -> bytes:
    if len(firmware) > board.firmware_bytes:
        raise WaysideError(
            f"The image has {len(firmware):,} bytes, and {board.name} has room for "
            f"{board.firmware_bytes:,}. It would overwrite the board's files. Build less into it."
        )
    starts = range(0, len(firmware), _PAGE)
    return b"".join(
        _BLOCK.pack(
            *_MAGIC[:2],
            *(_HAS_FAMILY, _FLASH_START + start, _PAGE, number, len(starts), board.family),
            firmware[start : start + _PAGE],
            _MAGIC[2],
        )
        for number, start in enumerate(starts)
    )
