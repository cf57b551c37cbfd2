"""A Pico's whole flash as bytes: firmware, serial number, and the littlefs file system.

This is the file of `emulate --flash`. The file system begins at `FILES_AT`, after `_MARK` and the
serial number. The firmware before that is laid anew at each start.
"""

import posixpath
from collections.abc import Mapping
from typing import Any

from wayside_node.errors import WaysideError

FLASH_BYTES = 2 << 20
BLOCK_BYTES = 4096
FILES_AT = 0xA0000
BLOCKS = (FLASH_BYTES - FILES_AT) // BLOCK_BYTES
_MARK = b"WAYF\x01"  # and the format's version; the start of the flash is the processor's
_SERIAL_NUMBER_BYTES = 8  # just below the files, where emulator/flash.mjs reads it


def _file_system(image: bytearray) -> Any:
    from littlefs import LittleFS, UserContext

    return LittleFS(
        UserContext(buffer=image),
        mount=False,
        block_size=BLOCK_BYTES,
        block_count=len(image) // BLOCK_BYTES,
        prog_size=256,
    )


def pack_files(files: Mapping[str, bytes], blocks: int = BLOCKS) -> bytes:
    """A littlefs image, as MicroPython on a Pico formats it, that holds `files`."""
    from littlefs import LittleFSError

    image = bytearray(b"\xff" * (blocks * BLOCK_BYTES))
    system = _file_system(image)
    system.format()
    system.mount()
    try:
        for name, content in files.items():
            if posixpath.dirname(name).strip("/"):
                system.makedirs(posixpath.dirname(name), exist_ok=True)
            with system.open(name, "wb") as stream:
                stream.write(content)
    except LittleFSError:
        total = sum(map(len, files.values()))
        raise WaysideError(
            f"{total:,} bytes of files do not fit a Pico's {len(image):,} bytes of flash. "
            "Use a smaller model or fewer rows."
        ) from None
    system.unmount()
    return bytes(image)


def unpack_files(image: bytes) -> dict[str, bytes]:
    """Every file of a littlefs image, by its path from the root, with no leading slash."""
    from littlefs import LittleFSError

    system = _file_system(bytearray(image))
    files = {}
    try:
        system.mount()
        for folder, _, names in system.walk("/"):
            for name in names:
                path = posixpath.join(folder, name)
                with system.open(path, "rb") as stream:
                    files[path.lstrip("/")] = stream.read()
    except LittleFSError as error:
        raise WaysideError(f"The flash holds no sound file system ({error}).") from None
    return files


def new_flash(files: Mapping[str, bytes], serial_number: bytes) -> bytes:
    """A whole flash with no firmware in it yet."""
    number = serial_number[:_SERIAL_NUMBER_BYTES].ljust(_SERIAL_NUMBER_BYTES, b"\0")
    return (_MARK + number).rjust(FILES_AT, b"\xff") + pack_files(files)


def is_flash(content: bytes) -> bool:
    marked = content[: FILES_AT - _SERIAL_NUMBER_BYTES].endswith(_MARK)
    return marked and len(content) == FLASH_BYTES
