"""Every kernel on every runtime gives what the plain one gives on CPython."""

import re
from pathlib import Path

import pytest

from tests.support.models import extreme_model, mixed_dataset, paper_model
from tests.support.runtimes import RUNTIMES, require, run_firmware
from wayside.answering import PoolOptions, first_difference
from wayside.answering.firmware import answer_with_firmware
from wayside_node.audio import framing
from wayside_node.audio import plain as audio
from wayside_node.energy import ledger
from wayside_node.engine import workspace
from wayside_node.engine.schedulers import SCHEDULERS
from wayside_node.sensing import plain as sensing

KERNELS = [
    pytest.param("micropython", "viper", marks=pytest.mark.micropython),
    pytest.param("pico", "viper", marks=pytest.mark.pico),
    pytest.param("pico", "thumb", marks=pytest.mark.pico),
]


def assert_same_as_plain(
    classifier, dataset, runtime, kernels, size, steps=None, names=SCHEDULERS
):
    require(runtime)
    readings = classifier.readings_of(dataset)
    runs = [PoolOptions(name, size, steps) for name in names]
    expected = answer_with_firmware(classifier, readings, runs, "cpython")
    found = answer_with_firmware(classifier, readings, runs, runtime, (kernels,))
    for options, ours, theirs in zip(runs, expected, found, strict=True):
        assert theirs.kernels == kernels
        assert ours.spodes.any()
        assert first_difference(ours, theirs) is None, options.scheduler


@pytest.mark.parametrize(("runtime", "kernels"), KERNELS)
@pytest.mark.parametrize(("classes", "entry_bits", "size"), [(2, 16, 1), (5, 16, 7), (3, 8, 16)])
def test_missing_unseen_and_negative_readings(runtime, kernels, classes, entry_bits, size):
    dataset = mixed_dataset(seed=classes, classes=classes)
    _, classifier = paper_model(dataset, entry_bits)
    rows = dataset.take(range(23))
    rows.x[0] = float("nan")
    rows.x[1, -3:] = 0  # declared, but never seen in training
    rows.x[2, :2] = 1e30, -1e30
    assert_same_as_plain(classifier, rows, runtime, kernels, size)


@pytest.mark.parametrize(("runtime", "kernels"), KERNELS)
@pytest.mark.parametrize("shape", [(1000, 2, 1, 16), (3, 255, 3, 16), (255, 3, 255, 8)], ids=str)
def test_extreme_tables_overflow_nothing(runtime, kernels, shape):
    dataset, classifier = extreme_model(*shape)
    rows = dataset.take(range(2))
    assert_same_as_plain(classifier, rows, runtime, kernels, 2, 6, ("mmif", "hybrid", "doubt"))


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("extreme", [False, True])
def test_no_kernel_or_scheduler_allocates(runtime, extreme):
    """On the Pico, this also shows that no value leaves the range of small integers."""
    _, classifier = extreme_model(24, 4, 6) if extreme else paper_model(mixed_dataset())
    script = """
import micropython, time
from wayside_node.energy.ledger import Energy, Ledger
from wayside_node.engine.pool import Pool
from wayside_node.engine.schedulers import SCHEDULERS
from wayside_node.engine.kernels import FASTEST_FIRST, load
from wayside_node.model import Model

def work(pool, rows, allowance):
    micropython.heap_lock()
    for row in range(3):
        pool.admit(rows[row])
    steps = pool.refine(8, allowance, 100_000_000, time.ticks_us)
    pool.probabilities(pool.most_settled())
    pool.clear()
    micropython.heap_unlock()
    return steps

for resident_bytes in (100_000, 0):
    model = Model(open("model", "rb"), "model", resident_bytes)
    rows = [vector[0] for vector in model.golden_vectors()]
    for kernels in filter(None, [load("engine", name) for name in FASTEST_FIRST]):
        for name in SCHEDULERS:
            print(work(Pool(model, Ledger(), 4, name, kernels), rows, Energy(5)))
"""
    steps = run_firmware(runtime, script, {"model": classifier.blob}).split()
    assert steps == ["8"] * 2 * len(SCHEDULERS) * (3 if runtime == "pico" else 2)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_kernels_that_fail_the_self_test_are_passed_over(runtime):
    _, classifier = paper_model(mixed_dataset())
    script = """
from wayside_node.engine import selftest
from wayside_node.model import Model

model = Model(open("model", "rb"))
while True:
    kernels = selftest.choose_kernels(model)
    print(kernels.NAME)
    if kernels.NAME == "plain":
        break
    kernels.run = lambda work, tables, steps: steps
"""
    chosen = run_firmware(runtime, script, {"model": classifier.blob}).split()
    assert chosen == ["thumb", "viper", "plain"][runtime != "pico" :]


@pytest.mark.micropython
def test_choosing_leaves_only_the_chosen_kernels_loaded():
    script = """
import sys
from wayside_node.engine.kernels import choose
from wayside_node.heap import release_boot_modules
from wayside_node.model import Model

choose("engine", Model(open("model", "rb"))), choose("audio"), choose("sensing")
release_boot_modules()
for name in sys.modules:
    if name.split(".")[-1] in ("plain", "viper", "selftest"):
        print(name)
from wayside_node.sensing import viper
viper.certain = lambda *_: 1
print(choose("sensing").__name__)
"""
    files = {"model": paper_model(mixed_dataset())[1].blob}
    *loaded, fallback = run_firmware("micropython", script, files).split()
    assert set(loaded) == {f"wayside_node.{each}.viper" for each in ("engine", "audio", "sensing")}
    assert fallback == "wayside_node.sensing.plain"


THUMB = ("steps_thumb", "keys_thumb")
REPEATS = {
    **{f"engine/{name}": vars(workspace) for name in ("viper", *THUMB)},
    "engine/pool": vars(workspace) | {f"USE_{k}": v for k, v in vars(ledger).items()},
    **{f"audio/{name}": vars(framing) | vars(audio) for name in ("viper", "kernel")},
    **{f"sensing/{name}": vars(sensing) for name in ("viper", "tally")},
}


@pytest.mark.parametrize("module", REPEATS)
def test_repeated_constants_equal_their_originals(module):
    source = (Path(workspace.__file__).parents[1] / f"{module}.py").read_text()
    constants = re.findall(r"^_(\w+) = const\((?:4 \* )?(\w+)\)", source, re.M)
    repeated = {name: int(value, 0) for name, value in constants if name in REPEATS[module]}
    assert len(repeated) >= 2
    assert repeated == {name: REPEATS[module][name] for name in repeated}
