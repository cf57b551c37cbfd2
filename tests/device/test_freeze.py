"""`freeze`, and `flash` on the emulated Pico with its image."""

import os
import shutil
import struct
import subprocess
import sys

import pytest

from tests.support import ROOT, unavailable
from tests.support.deployments import triggered_node
from tests.support.runtimes import require
from wayside.device import freeze, heap
from wayside.errors import WaysideError
from wayside_node.store.reader import read_log
from wayside_sim.runtimes import Pico, building, debian, uf2

STALE = b"raise RuntimeError('a stale copy ran')"
USER = "from wayside_node import VERSION\ndef on_result(result): pass"
ORIGINS = """
import sys
print(sorted({m.__path__.split("/wayside_node")[0] for n, m in sys.modules.items()
              if n.startswith("wayside_node") and hasattr(m, "__path__")}))
print("wayside_user" in sys.modules)
"""


@pytest.fixture
def tree():
    require("pico")
    try:
        building.check_toolchain()
        return debian.cached_source(print)
    except WaysideError as error:
        unavailable(str(error))


def boots(pico):
    log = {name: data for name, data in pico.files().items() if name.startswith("wayside_data/")}
    return [record["boot"] for record in read_log(log) if record["kind"] == "boot"]


def installed(pico):
    return {name: data for name, data in pico.files().items() if "wayside_data/" not in name}


@pytest.mark.pico
def test_from_stock_to_frozen_and_back(wayside, tree, tmp_path, monkeypatch):
    image, flash = tmp_path / "wayside.uf2", tmp_path / "flash.bin"
    assert wayside("freeze", "-o", image).status == 0
    node = triggered_node(tmp_path / "site", ROOT / "models/street.wsm", None)
    (node.parent / "wayside_user.py").write_text(USER)
    model = (ROOT / "models/street.wsm").read_bytes()
    stock = heap.node_files(model) | {
        f"{folder}{name}": STALE
        for folder in ("", "lib/")
        for name in ("wayside_node/__init__.py", "wayside_frozen.py")
    }
    with Pico(stock, flash=flash) as pico:
        pico.run(10_000, until="W1 boot")
        heap.status_of(pico)

    with Pico(flash=flash, uf2=image) as pico:
        command = ("flash", node, "--set", 'user_files=["wayside_user.py"]')
        command += ("--port", pico.serve(speed=5))
        with monkeypatch.context() as patch:
            sources = freeze.firmware_sources()
            sources["wayside_node/node.py"] += b"# the same version, but other code"
            patch.setattr(freeze, "firmware_sources", lambda: sources)
            ran = wayside(*command)
        assert (ran.status, installed(pico)) == (2, stock)
        assert f"has the firmware {freeze.fingerprint()} frozen in" in ran.err

        ran = wayside(*command)
        assert ran.status == 0, ran.err
        assert "frozen into its MicroPython" in ran.out
        assert "on the thumb kernels" in ran.out
        code = [data for name, data in pico.files().items() if "/code-" in name]
        assert [len(data) < 500 for data in code] == [True]

    with Pico(flash=flash, uf2=image) as pico:
        pico.run(3000, until="W1 boot")
        status = heap.status_of(pico)
        assert status["free_heap"] > 120_000  # far more than stock MicroPython leaves it
        assert pico.execute(ORIGINS).split("\n")[:2] == ["['.frozen']", "True"]
        logged = boots(pico)
        assert logged == list(range(1, status["boot"] + 1))
        assert len(logged) >= 4
        other = installed(pico)
        other["main.py"] = other["main.py"].replace(freeze.fingerprint().encode(), b"other")

    with Pico(other, uf2=image) as pico:
        assert "other firmware is frozen in" in pico.run(1000, until=">>>")

    with Pico(flash=flash) as pico:
        assert "run `wayside flash` again" in pico.run(1000, until=">>>")
        assert boots(pico) == logged


@pytest.mark.pico
@pytest.mark.parametrize("layout", ["firmware", "wayside/shipped/firmware"])
def test_the_manifest_finds_the_firmware_and_refuses_old_compilers(tree, tmp_path, layout):
    import mpy_cross

    package = tmp_path / ("firmware" if layout == "firmware" else "") / "wayside_node"
    shutil.copytree(ROOT / "firmware/wayside_node", package)
    (tmp_path / layout).mkdir(parents=True, exist_ok=True)
    manifest = shutil.copy(freeze.manifest_path(), tmp_path / layout)
    port = tree / "ports/rp2"
    paths = {"MPY_DIR": tree, "PORT_DIR": port, "BOARD_DIR": port / "boards/RPI_PICO"}
    paths["MPY_LIB_DIR"] = tree / "lib/micropython-lib"
    script = (
        "import manifestfile as m\n"
        f"found = m.ManifestFile(m.MODE_FREEZE, { ({k: str(v) for k, v in paths.items()})!r})\n"
        f"found.execute({manifest!r})\n"
        "print(*(f.target_path for f in found.files()), open(found.files()[-1].full_path).read())"
    )

    def run(**environment):
        command = [sys.executable, "-c", script]
        options = {"cwd": tree / "tools", "capture_output": True, "text": True}
        return subprocess.run(command, env=os.environ | environment, **options)

    listed = run(MICROPY_MPYCROSS=str(mpy_cross.mpy_cross)).stdout.split()
    assert {"_boot.py", f'"{freeze.fingerprint()}"', *freeze.firmware_sources()} <= set(listed)
    assert "compiles viper code wrongly" in run().stderr


# The sizes of the flash and the file system, from MicroPython's boards; UF2's list of families.
@pytest.mark.parametrize(
    ("board", "room_kb", "family"),
    [("pico_w", 2048 - 848, 0xE48BFF56), ("pico2", 4096 - 3072, 0xE48BFF59)],
)
def test_an_image_ends_before_the_files(board, room_kb, family):
    packed = uf2.pack_uf2(bytes(room_kb * 1024), uf2.BOARDS[board])
    assert struct.unpack_from("<I", packed, 28) == (family,)
    with pytest.raises(WaysideError, match="would overwrite the board's files"):
        uf2.pack_uf2(bytes(room_kb * 1024 + 1), uf2.BOARDS[board])


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["--board", "portable"], "FROZEN_MANIFEST="),
        (["--board", "pico_w"], "--micropython"),
        (["--micropython", "nowhere"], "nowhere: has no ports/rp2/boards/RPI_PICO"),
        (["--micropython", "bare"], "BOARD=RPI_PICO submodules"),
        (["-o", "node.toml"], "only a .uf2 file"),
    ],
)
def test_bad_input_names_its_cure(wayside, tmp_path, monkeypatch, arguments, cure):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bare/ports/rp2/boards/RPI_PICO").mkdir(parents=True)
    ran = wayside("freeze", *arguments)
    assert (ran.status, os.listdir()) == (2, ["bare"])
    assert cure in ran.err
