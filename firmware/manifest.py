"""Freezes Wayside's firmware into MicroPython, beside the modules that the board has anyway.

    make -C ports/rp2 BOARD=RPI_PICO FROZEN_MANIFEST=/path/to/this/manifest.py

MicroPython's build runs this file, and supplies `include`, `package` and `module`.
"""

# mypy: disable-error-code=name-defined

import atexit
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import manifestfile  # the tool that runs this file, in MicroPython's tools/


def compiler_version() -> "tuple[int, ...]":
    if "MICROPY_MPYCROSS" in os.environ:
        said = subprocess.check_output([os.environ["MICROPY_MPYCROSS"], "--version"], text=True)
        return tuple(map(int, re.findall(r"MicroPython v?(\d+)\.(\d+)", said)[0]))
    # The checkout's own, which may not be built yet.
    header = (Path(manifestfile.__file__).parents[1] / "py" / "mpconfig.h").read_text("utf-8")
    return tuple(map(int, re.findall(r"define MICROPY_VERSION_M(?:AJ|IN)OR (\d+)", header)))


if compiler_version() < (1, 29):
    raise ValueError(
        "mpy-cross before 1.29 compiles viper code wrongly. Set MICROPY_MPYCROSS to a newer one, "
        "or build with `wayside freeze`."
    )

try:
    include("$(BOARD_DIR)/manifest.py")
except manifestfile.ManifestFileError as error:
    if not isinstance(error.__context__, FileNotFoundError):
        raise
    include("$(PORT_DIR)/boards/manifest.py")  # for the boards with no list of their own

# The package is beside this file in a checkout, and three folders up in a wheel.
base = Path.cwd() if Path("wayside_node").is_dir() else Path.cwd().parents[2]
package("wayside_node", base_path=str(base))

# `wayside flash` compares this with `wayside.device.freeze.fingerprint`.
digest = hashlib.sha256()
for name in sorted(
    path.relative_to(base).as_posix() for path in base.glob("wayside_node/**/*.py")
):
    digest.update(b"\0".join([name.encode(), *(base / name).read_bytes().splitlines(), b""]))
folder = tempfile.mkdtemp(prefix="wayside-")
atexit.register(shutil.rmtree, folder)
Path(folder, "wayside_frozen.py").write_text(f'FINGERPRINT = "{digest.hexdigest()[:12]}"\n')
module("wayside_frozen.py", base_path=folder)
