import pytest

from tests.support.runtimes import RUNTIMES, require, run_firmware
from wayside.device import build
from wayside.errors import WaysideError
from wayside_sim import runtimes
from wayside_sim.runtimes import ScriptError, run_script


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_script_reads_its_files_and_imports_the_firmware(runtime):
    script = (
        "import sys, wayside_node\n"
        "print(sys.implementation.name, sys.implementation._mpy, wayside_node.__file__[-4:])\n"
        "print(open('deep/er/é.txt').read(), sum(open('all.bin', 'rb').read()))"
    )
    files = {"deep/er/é.txt": "车 >", "all.bin": bytes(range(256)) * 40}
    assert run_firmware(runtime, script, files).splitlines() == [
        f"micropython {runtimes.mpy_flags(runtime)} .mpy",
        f"车 > {40 * 255 * 128}",
    ]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_script_that_raises_is_an_error_with_its_output(runtime):
    require(runtime)
    with pytest.raises(ScriptError, match="ZeroDivisionError") as failure:
        run_script(runtime, "print('before')\n1 / 0")
    assert failure.value.output == "before\n"


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_script_that_hangs_is_stopped(runtime):
    require(runtime)
    with pytest.raises(ScriptError, match="still running after 1 s"):
        run_script(runtime, "while True: pass", timeout_s=1)


@pytest.mark.micropython
def test_the_unix_heap_can_be_a_picos():
    require("micropython")
    with pytest.raises(ScriptError, match="MemoryError"):
        run_script("micropython", "bytearray(300_000)", heap_bytes=240_000)


def test_an_unknown_runtime_is_named():
    with pytest.raises(WaysideError, match="no runtime 'esp32'"):
        run_script("esp32", "")


@pytest.mark.parametrize(
    ("flags", "arch"),
    [
        (0x1306, "armv6m"),
        (0x1F06, "armv6m"),
        (0x2B06, "xtensawin"),
        (0x2F06, "rv32imc"),
        (6, None),
    ],
)
def test_the_architecture_comes_from_the_boards_flags(flags, arch):
    assert build.architecture(flags) == arch


@pytest.mark.parametrize("flags", [0x1106, 0x1305, 0x1007, 0])
def test_another_mpy_version_is_refused_by_name(flags):
    with pytest.raises(
        WaysideError, match=r"loads \.mpy \d\.\d, but the firmware compiles to 6.3"
    ):
        build.architecture(flags)


def test_kernels_are_left_out_where_they_cannot_run():
    def kinds(arch):
        names = " ".join(build.compile_firmware(arch))
        return ["thumb.mpy" in names, "viper.mpy" in names, "plain.mpy" in names]

    assert kinds("armv6m") == [True, True, True]
    assert kinds("xtensawin") == [False, True, True]
    assert kinds(None) == [False, False, True]


def test_a_syntax_error_names_the_file_and_line():
    with pytest.raises(WaysideError, match=r'"wayside_user.py", line 2'):
        build.compile_module(b"x = 1\ndef (:\n", "wayside_user.py", "armv6m")
