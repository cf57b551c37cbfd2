"""Wayside beside m2cgen's Python and emlearn's C, on the same rows and the same emulated Pico.

Needs the `peers` extra, and the Debian tools that build the Pico's image.
"""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from wayside.bench import engine_cycles, standard_data, standard_model
from wayside.dataset import Dataset
from wayside.device.build import compile_module
from wayside.training import TrainOptions, train
from wayside.twin import Twin
from wayside_sim.runtimes import CYCLE_COUNTER, debian, run_script

_TIMED_ROWS = 50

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

# The timing loop is subtracted, as it is for our own kernel.
_TIMER = f"""
import gc, machine
from array import array
from peer import predict

stream = open("rows", "rb")
rows = [array("h", stream.read(64)) for _ in range({_TIMED_ROWS})]

def timed(predict, rows):
    gc.collect()
    first = machine.mem32[{CYCLE_COUNTER}]
    for row in rows:
        predict(row)
    second = machine.mem32[{CYCLE_COUNTER}]
    for row in rows:
        pass
    return (2 * second - first - machine.mem32[{CYCLE_COUNTER}]) % (1 << 29) // len(rows)

print(timed(predict, rows), *[predict(row) for row in rows])
"""


def _emlearn_module(forest: Any, rows: Any) -> tuple[bytes, Any]:
    import emlearn

    # emlearn writes its own build files into the current folder.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        work = Path(folder)
        converted = emlearn.convert(forest, method="inline", dtype="int16_t")
        # Its `predict_proba` needs floats, which a native module for the M0+ cannot link.
        header = converted.save(name="forest").partition("int forest_predict_proba")[0]
        tree = debian.fetch_source(work)
        (work / "forest.h").write_text(header)
        (work / "peer.c").write_text(_BINDING)
        (work / "Makefile").write_text("include $(MPY_DIR)/py/dynruntime.mk\n")
        options = [f"MPY_DIR={tree}", "ARCH=armv6m", "MOD=peer", "SRC=peer.c", "BUILD=objects"]
        subprocess.run(
            ["make", "-s", *options, f"PYTHON={sys.executable}"],
            cwd=work,
            check=True,
            stdout=sys.stderr,
        )
        return (work / "peer.mpy").read_bytes(), converted.predict(rows)


def _m2cgen_module(forest: Any, rows: Any) -> tuple[bytes, Any]:
    import m2cgen

    source = m2cgen.export_to_python(forest)
    source += "\ndef predict(row):\n    votes = score(row)\n    return votes.index(max(votes))\n"
    return compile_module(source.encode(), "peer.py", None), forest.predict(rows)


def _peer(name: str, module: bytes, on_host: Any, tested: Dataset) -> None:
    rows = tested.x.astype("<i2")
    labels = np.asarray(on_host)
    output = run_script("pico", _TIMER, {"peer.mpy": module, "rows": rows.tobytes()})
    cycles, *on_pico = map(int, output.split())
    if on_pico != labels[:_TIMED_ROWS].tolist():
        raise SystemExit(f"{name} gives other labels on the Pico than on the host")
    print(f"| {name} | {cycles:,} | {np.mean(labels == tested.y):.1%} | {len(module):,} |")


def main() -> None:
    from sklearn.ensemble import RandomForestClassifier

    dataset = standard_data()
    training, tested = dataset.take(np.arange(1500)), dataset.take(np.arange(1500, 2000))
    print("| Classifier | Cycles a row | Accuracy | Bytes |\n|---|---|---|---|")
    ours = {
        "paper tables on quartiles": standard_model(training),
        "tuned": train(training).classifier,
        "tuned, 4 KB": train(training, TrainOptions(max_bytes=4096)).classifier,
    }
    for name, classifier in ours.items():
        readings = classifier.readings_of(tested)
        found = engine_cycles(classifier, readings)
        twin, size = Twin(classifier.model), len(classifier.blob)
        costs, spodes = twin.answer(readings)
        whole = round(found["nb_cycles"] + spodes.mean() * found["step_cycles"])
        states = [("NB", found["nb_cycles"], twin.nb_costs(readings))]
        states += [(f"all {spodes.max()} SPODEs", whole, costs)] * bool(spodes.any())
        for state, cycles, sums in states:
            accuracy = np.mean(sums.argmin(axis=1) == tested.y)
            print(f"| Wayside, {name}: {state} | {cycles:,} | {accuracy:.1%} | {size:,} |")
    forest = RandomForestClassifier(10, max_depth=6, random_state=0).fit(training.x, training.y)
    rows = tested.x.astype(np.int16)
    _peer("emlearn's C, 10 trees of depth 6", *_emlearn_module(forest, rows), tested)
    _peer("m2cgen's Python, the same trees", *_m2cgen_module(forest, rows), tested)


if __name__ == "__main__":
    main()
