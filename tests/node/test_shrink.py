"""The shrinker, on a small program that has each thing that it must get right."""

import json
import subprocess
import sys

import pytest

from tests.support.nodes import small_model
from tests.support.sound import sound_model
from wayside.device.build import core_of, firmware_sources
from wayside.device.shrink import shrink
from wayside_sim.runtimes.unix import lay_files

PROGRAM = {
    "p/__init__.py": "def const(value): return value",
    "p/limits.py": """
from p import const
_HALF = const(4)
MOST = const(2 * _HALF)
LEAST = const(-3)
def gap(a, b): return a - b
def never_called(): return "dead text"
def _helper(): return "theirs"
def whose(): return _helper()
""",
    "p/base.py": """
class Base:
    def __init__(self, size):
        self._size = size
        self.callback = self.stored
    def stored(self): return "stored"
    def set_up(self): return "set up"
    def by_text(self): return "by text"
""",
    "p/fast_viper.py": "from p.limits import gap\ndef run(first): return gap(first, 1)",
    "p/later.py": "from p import limits\ndef late(*, n): return limits.gap(n, limits.MOST)",
    "p/app.py": """
import sys
from p import limits
from p.base import Base
from p.limits import LEAST, whose

class Child(Base):
    def size(self, gap): return [self._size + limits.gap(gap, n) for n in range(2)]

def _helper(): return "mine"
def _kernel(kind="viper"):
    __import__("p.fast_" + kind)
    return sys.modules["p.fast_" + kind]
def greeting(child):
    print(f"{{booting}} {'size'!r} {child.size(1)}", f"{7:03}", "", "\\x03" in "a\\x03")
    return lambda: "made while booting"
def _forget_boot_code(): pass
def _hand_over(): pass
def _run(child, kernel):
    _forget_boot_code()
    from p.later import late
    from p.limits import MOST
    print(child.size(5), child.callback(), getattr(child, "by_text")(), kernel.run(MOST))
    print(LEAST ** 2, late(n=10), whose(), _helper(), child.greet())
    print("still there:", [key for key in ["set_" + "up"] if vars(Base)[key]])
def main():
    child = Child(3)
    child.greet = greeting(child)
    print(child.set_up())
    _run(child, _kernel())
""",
}


def output_of(sources, folder):
    lay_files(folder, sources)
    command = [sys.executable, "-c", "from p.app import main; main()"]
    return subprocess.check_output(command, cwd=folder, text=True).splitlines()


def test_a_shrunk_program_does_the_same_with_less(tmp_path):
    sources = {name: text.encode() for name, text in PROGRAM.items()}
    shrunk = shrink(sources, ["p.app"])
    before, after = output_of(sources, tmp_path / "a"), output_of(shrunk, tmp_path / "b")
    assert (
        before[:-1]
        == after[:-1]
        == [
            "{booting} 'size' [4, 3] 007  True",
            "set up",
            "[8, 7] stored by text 7",
            "9 2 theirs mine made while booting",
        ]
    )
    assert (before[-1], after[-1]) == ("still there: ['set_up']", "still there: []")
    assert sorted(shrunk) == [
        "p/__init__.py",
        "p/app.py",
        "p/fast_viper.py",
        "p/later.py",
        "p_texts.py",
    ]
    assert [name for name, text in shrunk.items() if b"set up" in text] == ["p_texts.py"]
    assert b"\nrange = range\n" in shrunk["p/app.py"]
    assert not any(b"dead text" in text or b"MOST" in text for text in shrunk.values())


def test_what_it_cannot_follow_is_refused():
    source = PROGRAM["p/app.py"].replace("def main():", "def main():\n    global child")
    sources = {name: text.encode() for name, text in (PROGRAM | {"p/app.py": source}).items()}
    with pytest.raises(NotImplementedError, match="global"):
        shrink(sources, ["p.app"])


@pytest.mark.parametrize(
    ("hears", "settings", "merged", "left_apart"),
    [
        (False, {"board": "portable"}, "boards/inputs", "boards/rp2"),
        (
            False,
            {"stop": "exact", "governor": {"mission_s": 1}},
            "energy/governor",
            "audio/source",
        ),
        (True, {}, "boards/stream_dma", "sensing/tally"),
    ],
)
def test_the_shrunk_firmware_uses_no_name_that_it_does_not_define(
    tmp_path, hears, settings, merged, left_apart
):
    # This reaches the paths that no emulated run does, such as the other boards'.
    model = sound_model() if hears else small_model()[0]
    core = core_of(json.dumps({"version": 1, **settings}).encode(), model.blob)
    shrunk = shrink(firmware_sources(), core)
    assert f"wayside_node/{merged}.py" not in shrunk
    assert f"wayside_node/{left_apart}.py" in shrunk
    lay_files(
        tmp_path, {name: text for name, text in shrunk.items() if b"@micropython" not in text}
    )
    check = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", tmp_path]
    found = subprocess.run(check, capture_output=True, text=True)
    assert found.returncode == 0, found.stdout
