"""`Predictor.label` beside emlearn's C and m2cgen's Python: the same folds, on the emulated Pico.

Needs the `peers` extra, the public data, and the Debian tools that build the Pico's image.
"""

import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks import DATA
from wayside.audio import load_recordings
from wayside.cli import output
from wayside.dataset import Dataset, Ints
from wayside.device.build import compile_module
from wayside.device.library import library_files
from wayside.learn.folds import folds
from wayside.tables import load_dataset
from wayside.training import TrainOptions, fit_tables
from wayside.twin import Twin
from wayside_sim.runtimes import CYCLE_COUNTER, debian, run_script

_FOLDS = 5
_SMALL_ROWS = 1000  # a smaller table is cross-validated three times over
_TIMED_ROWS = 50
_BUDGETS = (400, 1200, None)
_FORESTS = ((1, 4), (3, 6), (10, 8), (30, 8))  # trees and depth

_BINDING = """
#include "py/dynruntime.h"
#include "forest.h"

void *memset(void *at, int byte, size_t count) { return mp_fun_table.memset_(at, byte, count); }

static mp_obj_t predict(mp_obj_t row) {
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(row, &buffer, MP_BUFFER_READ);
    return MP_OBJ_NEW_SMALL_INT(forest_predict(buffer.buf, buffer.len / 2));
}
static MP_DEFINE_CONST_FUN_OBJ_1(predict_obj, predict);

mp_obj_t mpy_init(mp_obj_fun_bc_t *self, size_t n_args, size_t n_kw, mp_obj_t *args) {
    MP_DYNRUNTIME_INIT_ENTRY
    mp_store_global(MP_QSTR_predict, MP_OBJ_FROM_PTR(&predict_obj));
    MP_DYNRUNTIME_INIT_EXIT
}
"""

_WAYSIDE = "from wayside_node.predict import Predictor\npredict = Predictor('model').label"
_PEER = "from peer import predict"
# Either function is looked up once, and the timing loop is subtracted.
_TIMER = """
import gc, machine
from array import array
{opening}

stream = open("rows", "rb")
rows = [array("{kind}", stream.read({row_bytes})) for _ in range({rows})]

def timed(predict, rows):
    gc.collect()
    first = machine.mem32[{counter}]
    for row in rows:
        predict(row)
    second = machine.mem32[{counter}]
    for row in rows:
        pass
    return (2 * second - first - machine.mem32[{counter}]) % (1 << 29) // len(rows)

print(timed(predict, rows), *[predict(row) for row in rows])
"""


class Fold(NamedTuple):
    labels: Ints
    rows: Any  # as the Pico is given them
    files: Callable[[], Mapping[str, bytes]]


def _emlearn_module(forest: Any) -> bytes:
    import emlearn

    # emlearn writes its own build files into the current folder.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        work = Path(folder)
        converted = emlearn.convert(forest, method="inline", dtype="int16_t")
        # Its `predict_proba` needs floats, which a native module for the M0+ cannot link.
        header = converted.save(name="forest").partition("int forest_predict_proba")[0]
        tree = debian.cached_source(output.note)
        (work / "forest.h").write_text(header)
        (work / "peer.c").write_text(_BINDING)
        (work / "Makefile").write_text("include $(MPY_DIR)/py/dynruntime.mk\n")
        options = [f"MPY_DIR={tree}", "ARCH=armv6m", "MOD=peer", "SRC=peer.c", "BUILD=objects"]
        subprocess.run(
            ["make", "-s", *options, f"PYTHON={sys.executable}"],
            cwd=work,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        return (work / "peer.mpy").read_bytes()


def _m2cgen_module(forest: Any) -> bytes:
    import m2cgen

    source = m2cgen.export_to_python(forest)
    source += "\ndef predict(row):\n    votes = score(row)\n    return votes.index(max(votes))\n"
    return compile_module(source.encode(), "peer.py", None)


def _wayside(budget: int | None, known: Dataset, unseen: Dataset) -> Fold:
    classifier = fit_tables(known, TrainOptions(max_cycles=budget), rehearse=False).classifier
    rows = classifier.readings_of(unseen)
    labels = Twin(classifier.model).nb_costs(rows).argmin(axis=1)
    return Fold(labels, rows, lambda: library_files() | {"model": classifier.blob})


def _forest(trees: int, depth: int, in_c: bool, known: Dataset, unseen: Dataset) -> Fold:
    """On 16-bit features, each scaled to fill that range."""
    scale = 32_000 / np.abs(known.x).max(axis=0).clip(1e-9)
    x, rows = (np.rint(part.x * scale).clip(-32_767, 32_767) for part in (known, unseen))
    forest = RandomForestClassifier(trees, max_depth=depth, random_state=0).fit(x, known.y)
    if in_c:  # emlearn counts its trees' votes
        votes = np.array([tree.predict(rows) for tree in forest.estimators_])
        labels = (votes[..., None] == np.arange(len(forest.classes_))).sum(axis=0).argmax(axis=1)
    else:
        labels = forest.predict(rows)
    build = _emlearn_module if in_c else _m2cgen_module
    return Fold(labels, rows.astype(np.int16), lambda: {"peer.mpy": build(forest)})


def _on_pico(name: str, fold: Fold) -> tuple[int, int]:
    """Cycles a row, and the model's bytes."""
    rows, files = fold.rows[:_TIMED_ROWS], dict(fold.files())
    script = _TIMER.format(
        opening=_WAYSIDE if "model" in files else _PEER,
        kind=rows.dtype.char,
        row_bytes=rows[0].nbytes,
        rows=len(rows),
        counter=CYCLE_COUNTER,
    )
    cycles, *labels = map(
        int, run_script("pico", script, files | {"rows": rows.tobytes()}).split()
    )
    if labels != fold.labels[:_TIMED_ROWS].tolist():
        raise SystemExit(f"{name} gives other labels on the Pico than on the host")
    return cycles, len(files.get("model") or files["peer.mpy"])


def _tables() -> Iterator[tuple[str, Dataset]]:
    clips = load_recordings(DATA / "vehicles/grilstad", "half_hour")
    yield "Grilstad", Dataset("", clips.attributes, clips.x, clips.classes, clips.y, clips.groups)
    yield "SensIT", load_dataset(DATA / "vehicles/sensit300.csv")
    others = "freesound_id", "licence", "second"
    yield "Street", load_dataset(DATA / "vehicles/street_frames.csv", None, others, "recordist")


def _compare(table: str, dataset: Dataset) -> None:
    small = len(dataset) < _SMALL_ROWS
    splits = [split for seed in range(3 if small else 1) for split in folds(dataset, _FOLDS, seed)]
    truth = np.concatenate([dataset.y[test] for _, test in splits])
    learners = {
        f"emlearn's C, {n} of depth {d}": partial(_forest, n, d, True) for n, d in _FORESTS
    }
    if small:  # a larger forest does not fit the heap
        learners["m2cgen's Python, 10 of depth 8"] = partial(_forest, 10, 8, False)
    learners |= {f"Wayside, --max-cycles {n}": partial(_wayside, n) for n in _BUDGETS}
    for name, learn in learners.items():
        results = [learn(dataset.take(known), dataset.take(test)) for known, test in splits]
        accuracy = float(np.mean(np.concatenate([fold.labels for fold in results]) == truth))
        cycles, size = _on_pico(name, results[0])
        print(f"| {table} | {name} | {cycles:,} | {accuracy:.1%} | {size:,} |", flush=True)


def main() -> None:
    print("| Table | Classifier | Cycles a row | Accuracy | Bytes |\n|---|---|---|---|---|")
    for table, dataset in _tables():
        _compare(table, dataset)


if __name__ == "__main__":
    main()
