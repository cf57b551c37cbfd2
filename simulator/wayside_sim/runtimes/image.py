"""The MicroPython image that the emulated Pico runs: given, cached, downloaded or built."""

import os
from collections.abc import Callable
from pathlib import Path

from wayside_node.errors import WaysideError
from wayside_sim.files import write_atomically
from wayside_sim.runtimes.cache import MissingRuntime, cache_folder, locked
from wayside_sim.runtimes.uf2 import MAX_UF2_BYTES, unpack_uf2

SOURCES = ("auto", "download", "debian")
# The oldest release that the firmware supports, and the one that Debian's build makes too.
OFFICIAL_URL = "https://micropython.org/resources/firmware/RPI_PICO-20250415-v1.25.0.uf2"
_ENTRY = "RPI_PICO.uf2"


def find_image() -> Path:
    path = cache_folder() / _ENTRY
    if not path.is_file():
        raise MissingRuntime("pico", "MicroPython's image for the emulated Pico")
    return path


def _read(path: str | Path) -> bytes:
    try:
        with open(path, "rb") as stream:
            return stream.read(MAX_UF2_BYTES + 1)
    except OSError as error:
        raise WaysideError(f"{path}: {error.strerror}. Give the path of a .uf2 file.") from None


def load_firmware(uf2: str | Path | None) -> bytes:
    """The firmware in the file `uf2`, or else in the cache's image."""
    path = uf2 or find_image()
    return unpack_uf2(_read(path), str(path))


def _download() -> bytes:
    import http.client
    import urllib.request

    url = os.environ.get("WAYSIDE_UF2_URL", OFFICIAL_URL)
    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            data = response.read(MAX_UF2_BYTES + 1)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise WaysideError(
            f"{url}: could not be downloaded ({error}). Fetch it yourself and give it with --uf2."
        ) from None
    unpack_uf2(data, url)
    return bytes(data)


def install_image(uf2: str | Path | None, source: str, note: Callable[[str], None]) -> None:
    """Put an image in the cache: `uf2` if given; otherwise, if there is none, from `source`."""
    from wayside_sim.runtimes.debian import build_image

    if source not in SOURCES:
        raise WaysideError(f"There is no image source {source!r}. Choose {', '.join(SOURCES)}.")
    with locked(_ENTRY) as target:
        data = None
        if uf2:
            data = _read(uf2)
            unpack_uf2(data, str(uf2))
        elif target.is_file():
            return
        elif source != "debian":
            note("Downloading MicroPython for the Pico.")
            try:
                data = _download()
            except WaysideError as error:
                if source == "download":
                    raise
                note(str(error))
        write_atomically(target, data or build_image(note))
