"""The engine's cycles on the emulated Pico, for each kernel, and with a model read from flash."""

from benchmarks import DATA
from tests.support import uci
from wayside.bench import engine_cycles, standard_data, standard_model
from wayside.training import TrainOptions, fit_tables

_SCHEDULERS = ("doubt", "mmif", "hybrid", "fcfs", "rr", "vrpcl", "vaoacl", "skld")


def main() -> None:
    dataset = standard_data()
    wide, narrow = standard_model(dataset), standard_model(dataset, entry_bits=8)
    cases = [
        ("Assembly", wide, dataset, 16, "thumb"),
        ("Assembly, pool of 160", wide, dataset, 160, "thumb"),
        ("Assembly, 8-bit tables", narrow, dataset, 16, "thumb"),
        ("Viper", wide, dataset, 16, "viper"),
        ("Plain", wide, dataset, 16, "plain"),
    ]
    if DATA.is_dir():
        letter = uci.load("letter")
        whole = fit_tables(letter, TrainOptions("paper", max_bytes=None)).classifier
        cases.append((f"Letter, {len(whole.blob):,} bytes in flash", whole, letter, 16, "thumb"))
    print("| Case | NB | NB, buffered |", " | ".join(_SCHEDULERS), "|")
    print("|---" * (3 + len(_SCHEDULERS)) + "|")
    for name, classifier, rows, pool, kernels in cases:
        found = engine_cycles(classifier, classifier.readings_of(rows), pool, (kernels,))
        steps = (found["scheduler_cycles"][scheduler] for scheduler in _SCHEDULERS)
        cycles = (found["nb_cycles"], found["admit_cycles"], *steps)
        print(f"| {name} |", " | ".join(f"{count:,}" for count in cycles), "|", flush=True)


if __name__ == "__main__":
    main()
