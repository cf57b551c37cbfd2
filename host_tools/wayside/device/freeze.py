"""MicroPython images with the firmware frozen in, so that its code runs from flash, not RAM."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from wayside.device.build import firmware_sources
from wayside.errors import WaysideError
from wayside.shipped import shipped
from wayside_sim.runtimes import debian
from wayside_sim.runtimes.building import build_uf2
from wayside_sim.runtimes.uf2 import BOARDS

_USE_CHECKOUT = "Clone MicroPython and name its folder with --micropython."


def manifest_path() -> Path:
    return shipped("firmware") / "manifest.py"


def fingerprint() -> str:
    """Names this firmware's source, whatever its line endings. manifest.py freezes the same."""
    digest = hashlib.sha256()
    for name, source in sorted(firmware_sources().items()):
        digest.update(b"\0".join([name.encode(), *source.splitlines(), b""]))
    return digest.hexdigest()[:12]


def check_frozen(found: str) -> None:
    """Refuses a board whose image holds other firmware, which might misread the settings."""
    if found and found != fingerprint():
        raise WaysideError(
            f"The board's MicroPython has the firmware {found} frozen in, and this Wayside's is "
            f"{fingerprint()}. Copy a new image from `wayside freeze` to the board, or stock "
            "MicroPython, and flash again. Both keep the log. Nothing was changed."
        )


def _checkout(folder: Path, board_name: str) -> Path:
    if not (folder / "ports" / "rp2" / "boards" / board_name).is_dir():
        raise WaysideError(
            f"{folder}: has no ports/rp2/boards/{board_name}. Name the top folder of a checkout "
            "of MicroPython 1.25 or later."
        )
    if not (folder / "lib" / "pico-sdk" / "CMakeLists.txt").is_file():
        raise WaysideError(
            f"{folder}: lacks its submodules. Get them there with: "
            f"make -C ports/rp2 BOARD={board_name} submodules"
        )
    return folder.resolve()


def frozen_image(
    board: str = "pico",
    micropython: str | Path | None = None,
    note: Callable[[str], None] = lambda _: None,
) -> bytes:
    """The .uf2 file for `board`, from the checkout `micropython` or else Debian's source."""
    if board not in BOARDS:
        raise WaysideError(
            f"There is no image for the board {board!r}. Choose {', '.join(BOARDS)}, or give "
            f"MicroPython's own build FROZEN_MANIFEST={manifest_path()}"
        )
    if micropython:
        tree = _checkout(Path(micropython), BOARDS[board].name)
    elif board == "pico_w":
        raise WaysideError(f"Debian's source lacks the Pico W's radio driver. {_USE_CHECKOUT}")
    else:
        tree = debian.cached_source(note, _USE_CHECKOUT)
    return build_uf2(tree, BOARDS[board], f"include({str(manifest_path())!r})", note)
