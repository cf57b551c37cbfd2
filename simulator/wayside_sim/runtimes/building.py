"""Compiling MicroPython for a Pico. The build is kept in the cache, so the next takes seconds."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from wayside_node.errors import WaysideError
from wayside_sim.runtimes.cache import cache_folder, locked, run_tool
from wayside_sim.runtimes.uf2 import Board, pack_uf2

_TOOLCHAIN = (
    "cmake make gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-newlib xz-utils"
)


def check_toolchain() -> None:
    if not all(map(shutil.which, ("cmake", "make", "arm-none-eabi-g++"))):
        raise WaysideError(
            "Building the Pico's image needs an ARM toolchain. On Debian, get it with: "
            f"apt-get install --no-install-recommends {_TOOLCHAIN}"
        )


def build_folder(tree: Path, board: Board) -> Path:
    key = hashlib.sha256(os.fsencode(tree)).hexdigest()[:8]
    return cache_folder() / f"build-{board.name}-{key}"


def build_uf2(tree: Path, board: Board, manifest: str, note: Callable[[str], None]) -> bytes:
    """The image of the MicroPython source in `tree`, with what the text `manifest` freezes."""
    import mpy_cross

    check_toolchain()
    environment = {
        # The tree's own compiler may be one of those that get viper code wrong.
        "MICROPY_MPYCROSS": str(mpy_cross.mpy_cross),
        # The image holds its date, and a new date would have most of it compiled again.
        "SOURCE_DATE_EPOCH": str(int((tree / "py" / "mpconfig.h").stat().st_mtime)),
    }
    with locked(build_folder(tree, board).name) as build:
        build.mkdir(exist_ok=True)
        (build / "manifest.py").write_text(manifest, encoding="utf-8")
        # These are renewed by their files' times, which say nothing of another manifest's files.
        shutil.rmtree(build / "frozen_mpy", ignore_errors=True)
        (build / "frozen_content.c").unlink(missing_ok=True)
        if not (build / "firmware.bin").exists():
            note(f"Building MicroPython for {board.name}. This takes a few minutes, once.")
            options = [
                f"-DMICROPY_BOARD={board.name}",
                f"-DMICROPY_FROZEN_MANIFEST={build / 'manifest.py'}",
                "-DPICO_NO_PICOTOOL=1",
                "-DPICO_BUILD_DOCS=0",
            ]
            run_tool(
                ["cmake", "-S", tree / "ports" / "rp2", "-B", ".", *options], build, environment
            )
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1
        run_tool(["cmake", "--build", ".", f"-j{jobs}"], build, environment)
        return pack_uf2((build / "firmware.bin").read_bytes(), board)
