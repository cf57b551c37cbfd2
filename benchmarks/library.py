"""The stand-alone classifier on the emulated Pico: its calls, its files, its heap and its load."""

import json
from dataclasses import replace

from wayside.bench import standard_data, standard_model
from wayside.dataset import Dataset
from wayside.device.library import library_files
from wayside.modelfile import Classifier
from wayside.training import TrainOptions, train
from wayside_sim.runtimes import CYCLE_COUNTER, run_script

# The timing loop is subtracted. Looking the method up is not.
_SCRIPT = """
import gc, time

def load():
    gc.collect()
    before, started_us = gc.mem_alloc(), time.ticks_us()
    from wayside_node.predict import Predictor
    predictor = Predictor("model")
    load_us = time.ticks_diff(time.ticks_us(), started_us)
    gc.collect()
    return predictor, gc.mem_alloc() - before, load_us // 1000

predictor, heap_bytes, load_ms = load()
exec(open("calls").read())
"""
_CALLS = f"""
import json, machine, micropython

def idle(predictor, rows):
    for row in rows:
        pass

def label(predictor, rows):
    micropython.heap_lock()
    for row in rows:
        predictor.label(row)
    micropython.heap_unlock()

def naive_bayes(predictor, rows):
    for row in rows:
        predictor.predict(row, 0)

def predict(predictor, rows):
    for row in rows:
        predictor.predict(row)

def probabilities(predictor, rows):
    for row in rows:
        predictor.probabilities(row)

def cycles(job, rows):
    spent = []
    for each in (job, idle):
        gc.collect()
        started = machine.mem32[{CYCLE_COUNTER}]
        each(predictor, rows)
        spent.append((machine.mem32[{CYCLE_COUNTER}] - started) % (1 << 29))
    return (spent[0] - spent[1]) // len(rows)

rows = json.load(open("rows"))
found = {{job.__name__: cycles(job, rows) for job in (naive_bayes, predict, probabilities)}}
named = [dict(zip(predictor.attribute_names(), row)) for row in rows[:8]]
found["named"] = cycles(naive_bayes, named)
found["label"] = cycles(label, [predictor.readings(row) for row in rows])
print(json.dumps(found | {{"heap_bytes": heap_bytes, "load_ms": load_ms}}))
"""
_ROWS = 40


def measure(classifier: Classifier, dataset: Dataset) -> dict[str, int]:
    rows = json.dumps(dataset.columns_for(classifier.attributes)[:_ROWS].tolist())
    files = {"model": classifier.blob, "rows": rows.encode(), "calls": _CALLS.encode()}
    found: dict[str, int] = json.loads(run_script("pico", _SCRIPT, library_files() | files))
    return found


def main() -> None:
    dataset = standard_data()
    dataset = replace(dataset, x=dataset.x / 1000)
    two = standard_data(classes=2)
    models = {
        "Quartiles, paper": (standard_model(dataset), dataset),
        "Default": (train(dataset).classifier, dataset),
        "4 KB": (train(dataset, TrainOptions(max_bytes=4096)).classifier, dataset),
        "4 KB, 2 classes": (train(two, TrainOptions(max_bytes=4096)).classifier, two),
    }
    sizes = [len(content) for content in library_files().values()]
    print(f"The library is {len(sizes)} files and {sum(sizes):,} bytes.\n")
    columns = "label", "naive_bayes", "named", "predict", "probabilities", "heap_bytes", "load_ms"
    print("| Model | Attributes | SPODEs |", *(f"{column} |" for column in columns))
    for name, (classifier, rows) in models.items():
        found, model = measure(classifier, rows), classifier.model
        cells = model.attribute_count, len(model.parents), *(found[key] for key in columns)
        print(f"| {name} |", *(f"{cell:,} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
