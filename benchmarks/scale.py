"""Time and memory to load and to train on 100,000 synthetic rows, and on ten times as many."""

import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from wayside.cli.output import say_table
from wayside.tables import load_dataset
from wayside.training import train

ROWS = 100_000
ATTRIBUTES = 100
_BLOCK_ROWS = 10_000


def write_table(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    centres = random.normal(0, 0.2, (3, ATTRIBUTES))
    with path.open("w") as stream:
        stream.write(",".join(f"f{i}" for i in range(ATTRIBUTES)) + ",label\n")
        for _ in range(rows // _BLOCK_ROWS):
            y = random.integers(0, 3, _BLOCK_ROWS)
            x = (
                centres[y]
                + random.normal(size=(len(y), ATTRIBUTES))
                + random.normal(size=(len(y), 1))
            )
            np.savetxt(stream, np.column_stack([x, y]), "%.4f," * ATTRIBUTES + "class%d")


def _used() -> tuple[float, float]:
    """Processor seconds, and the peak of resident memory in MB (Linux counts it in KB)."""
    return time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(path: Path) -> list[float]:
    start_s, _ = _used()
    dataset = load_dataset(path)
    loaded_s, load_mb = _used()
    train(dataset)
    trained_s, train_mb = _used()
    return [
        path.stat().st_size / 2**20,
        loaded_s - start_s,
        load_mb,
        trained_s - loaded_s,
        train_mb,
    ]


def main() -> None:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in (ROWS, 10 * ROWS):
            write_table(Path(folder, "table.csv"), rows)
            # A process of its own, so that each peak is its own.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                results.append(pool.apply(measure, (Path(folder, "table.csv"),)))
    figures = [*results, np.divide(results[1], results[0])]
    names = [f"{ROWS:,}", f"{10 * ROWS:,}", "ratio"]
    table = [[name, *(f"{v:,.1f}" for v in row)] for name, row in zip(names, figures, strict=True)]
    say_table(["rows", "file MB", "load s", "peak MB", "train s", "peak MB"], table)


if __name__ == "__main__":
    main()
