"""MicroPython for the Pico, built from Debian's packages alone, for machines with no internet."""

import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from wayside_node.errors import WaysideError
from wayside_sim.runtimes.building import build_uf2, check_toolchain
from wayside_sim.runtimes.cache import locked, run_tool
from wayside_sim.runtimes.uf2 import PICO, Board

_SUITE = "trixie"  # has MicroPython 1.25, and the Pico SDK and TinyUSB that match it
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_USE_RELEASE = "Download RPI_PICO's .uf2 file from micropython.org and give it with --uf2."
# MicroPython's own list, less the drivers of micropython-lib, which Debian's source lacks.
_MANIFEST = 'freeze("$(PORT_DIR)/modules")\ninclude("$(MPY_DIR)/extmod/asyncio")\n'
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


def _check_machine(cure: str) -> None:
    if not (shutil.which("apt-get") and _KEYRING.is_file()):
        raise WaysideError(f"The Pico's image can be built only on Debian. {cure}")
    check_toolchain()


def _mirror(work: Path, cure: str) -> str:
    """The Debian mirror that this machine already uses."""
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    for uri in run_tool(listing, work).split():
        if uri.rstrip("/").endswith("/debian"):
            return uri
    raise WaysideError(f"apt has no Debian mirror among its sources. {cure}")


def _fetch(work: Path, cure: str, suite: str) -> None:
    """Download with apt lists of our own, which needs no root and changes nothing outside."""
    for folder in ("lists/partial", "archives/partial", "no-parts"):
        (work / folder).mkdir(parents=True)
    entry = f"[signed-by={_KEYRING}] {_mirror(work, cure)}"
    # Only MicroPython comes from `suite`. Up to 1.26 it needs this Pico SDK, and no later one.
    sources = f"deb {entry} {_SUITE} main\ndeb-src {entry} {suite} main\n"
    (work / "sources.list").write_text(sources, encoding="utf-8")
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
    (port / "boards" / "manifest.py").write_text(_MANIFEST, encoding="utf-8")
    for name, edits in _WITHOUT_TLS.items():
        text = (port / name).read_text(encoding="utf-8")
        for pattern, replacement in edits:
            text = re.sub(pattern, replacement, text)
        (port / name).write_text(text, encoding="utf-8")
    return tree


def fetch_source(work: Path, cure: str = _USE_RELEASE, suite: str = _SUITE) -> Path:
    """MicroPython's source tree, unpacked in the empty folder `work` and ready to build."""
    _check_machine(cure)
    _fetch(work, cure, suite)
    return _unpack(work)


def cached_source(
    note: Callable[[str], None], cure: str = _USE_RELEASE, suite: str = _SUITE
) -> Path:
    """That tree in the cache. `cure` is what to do on a machine that cannot fetch it."""
    with locked(f"micropython-source-{suite}") as tree:
        if not tree.is_dir():
            note(f"Fetching MicroPython's source from Debian {suite}.")
            with tempfile.TemporaryDirectory(dir=tree.parent, prefix="draft-") as work:
                fetch_source(Path(work), cure, suite).rename(tree)
    return tree


def build_image(note: Callable[[str], None], board: Board = PICO, suite: str = _SUITE) -> bytes:
    """The stock image as UF2."""
    tree = cached_source(note, suite=suite)
    return build_uf2(tree, board, 'include("$(PORT_DIR)/boards/manifest.py")', note)
