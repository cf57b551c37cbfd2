"""MicroPython for the Pico, built from Debian's packages alone, for machines with no internet."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from wayside_node.errors import WaysideError
from wayside_sim.runtimes.cache import cache_folder, run_tool
from wayside_sim.runtimes.uf2 import pack_uf2

_SUITE = "trixie"  # has MicroPython 1.25, and the Pico SDK and TinyUSB that match it
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_TOOLCHAIN = (
    "cmake make gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-newlib xz-utils"
)
_LIBRARIES = {"pico-sdk-source": "pico-sdk", "tinyusb-source": "tinyusb"}
# Debian's source has no mbedtls, so TLS goes. SHA-256, which mpremote uses, stays.
_WITHOUT_TLS = {
    "CMakeLists.txt": [
        (r"(set\(MICROPY_SSL_MBEDTLS) ON", r"\1 OFF"),
        (r".*(mbedtls_port\.c|micropy_lib_mbedtls).*\n", ""),
    ],
    "mpconfigport.h": [
        (r"(define MICROPY_(SSL_MBEDTLS|PY_HASHLIB_SHA1|PY_CRYPTOLIB) +)\(1\)", r"\1(0)")
    ],
}


def _check_machine() -> None:
    if not (shutil.which("apt-get") and _KEYRING.is_file()):
        raise WaysideError(
            "The Pico's image can be built only on Debian. Download the .uf2 file for the board "
            "RPI_PICO from micropython.org and give it with --uf2."
        )
    if not all(map(shutil.which, ("cmake", "make", "xz", "arm-none-eabi-g++"))):
        raise WaysideError(
            "Building the Pico's image needs an ARM toolchain. Get it with: "
            f"apt-get install --no-install-recommends {_TOOLCHAIN}"
        )


def _mirror(work: Path) -> str:
    """The Debian mirror that this machine already uses."""
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    for uri in run_tool(listing, work).split():
        if uri.rstrip("/").endswith("/debian"):
            return uri
    raise WaysideError("apt has no Debian mirror among its sources. Add one, or use --uf2.")


def _fetch(work: Path) -> None:
    """Download with apt lists of our own, which needs no root and changes nothing outside."""
    for folder in ("lists/partial", "archives/partial", "no-parts"):
        (work / folder).mkdir(parents=True)
    entry = f"[signed-by={_KEYRING}] {_mirror(work)} {_SUITE} main\n"
    (work / "sources.list").write_text(f"deb {entry}deb-src {entry}", encoding="utf-8")
    settings = {
        "Dir::Etc::SourceList": work / "sources.list",
        "Dir::Etc::SourceParts": work / "no-parts",
        "Dir::State::Lists": work / "lists",
        "Dir::Cache": work,
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    run_tool([*apt, "update", "--error-on=any"], work)
    run_tool([*apt, "source", "--download-only", "micropython"], work)
    run_tool([*apt, "download", *_LIBRARIES], work)


def _unpack(work: Path) -> Path:
    tree = work / "micropython"
    tree.mkdir()
    archive = next(work.glob("micropython_*.orig.tar.*"))
    run_tool(["tar", "--extract", "--strip-components=1", "--file", archive], tree)
    for package, library in _LIBRARIES.items():
        run_tool(["dpkg-deb", "--extract", next(work.glob(f"{package}_*.deb")), package], work)
        source = work / package / "usr" / "src" / library
        shutil.copytree(source, tree / "lib" / library, symlinks=True, dirs_exist_ok=True)
    # The build checks that this submodule is there, though nothing of it is frozen in.
    (tree / "lib" / "micropython-lib").mkdir(exist_ok=True)
    (tree / "lib" / "micropython-lib" / "README.md").touch()
    port = tree / "ports" / "rp2"
    for name, edits in _WITHOUT_TLS.items():
        text = (port / name).read_text(encoding="utf-8")
        for pattern, replacement in edits:
            text = re.sub(pattern, replacement, text)
        (port / name).write_text(text, encoding="utf-8")
    return tree


def fetch_source(work: Path) -> Path:
    """MicroPython's source tree, unpacked in the empty folder `work` and ready to build."""
    _check_machine()
    _fetch(work)
    return _unpack(work)


def build_image(note: Callable[[str], None]) -> bytes:
    """The image as UF2."""
    import mpy_cross

    with tempfile.TemporaryDirectory(dir=cache_folder(), prefix="draft-") as folder:
        work = Path(folder)
        note(f"Fetching MicroPython's source from Debian {_SUITE}.")
        port = fetch_source(work) / "ports" / "rp2"
        manifest = work / "manifest.py"
        manifest.write_text(
            'freeze("$(PORT_DIR)/modules")\ninclude("$(MPY_DIR)/extmod/asyncio")\n',
            encoding="utf-8",
        )
        note("Building MicroPython for the Pico. This takes a few minutes, once.")
        environment = {"MICROPY_MPYCROSS": str(mpy_cross.mpy_cross)}
        options = [
            "-DMICROPY_BOARD=RPI_PICO",
            f"-DMICROPY_FROZEN_MANIFEST={manifest}",
            "-DPICO_NO_PICOTOOL=1",
            "-DPICO_BUILD_DOCS=0",
        ]
        run_tool(["cmake", "-S", port, "-B", "build", *options], work, environment)
        run_tool(["cmake", "--build", "build", f"-j{os.cpu_count() or 1}"], work, environment)
        return pack_uf2((work / "build" / "firmware.bin").read_bytes())
