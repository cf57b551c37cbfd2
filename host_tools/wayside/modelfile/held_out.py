"""What a model's held-out figures rest on, and what they show, in sentences."""

from collections.abc import Iterator

from wayside.learn.ensemble import HeldOut
from wayside.modelfile.classifier import Classifier
from wayside.modelfile.confusion import Confusion
from wayside_node.audio import front_end

_POOR_RECALL = 1 / 3
_FEWEST_ROWS = 10  # of a class, to judge its recall by
_MOST_NAMED = 4


def held_out_rows(classifier: Classifier, rows: int) -> str:
    """Such as "300 held-out clips, in whole groups"."""
    sound = classifier.model.section(front_end.TAG) is not None
    counted, info = f"{rows:,} held-out {'clips' if sound else 'rows'}", classifier.info
    if not isinstance(split := info.get("split"), list):
        if info.get("group"):  # a model from before this was recorded
            return "held-out rows, which may share groups with the training rows"
        if isinstance(known := info.get("rows"), int) and rows > known:  # as such models did
            return "held-out clips and their altered copies"
        return f"{counted}, not grouped"
    names = [repr(name) for label, name in enumerate(classifier.classes) if label in split]
    if not names:
        return f"{counted}, in whole groups"
    if len(names) == len(classifier.classes):
        return f"{counted}, not in whole groups, as each class has only one"
    return f"{counted}, in whole groups except for {_listed(names)} (only one group)"


def spode_notes(classifier: Classifier, held_out: HeldOut, chosen: bool) -> Iterator[str]:
    """The accuracy with and without SPODEs. They are `chosen` unless the user gave a count."""
    accuracy, kept = held_out.accuracy, len(classifier.model.parents)
    fitted = len(accuracy) - 1
    told = f"{accuracy[0]:.1%} with naive Bayes alone"
    for count in sorted({kept, fitted} - {0}):
        told += f", {accuracy[count]:.1%} with {count} SPODE{'s' * (count > 1)}"
    measure = "Balanced accuracy" if held_out.balanced else "Accuracy"
    yield f"{measure} on {held_out_rows(classifier, held_out.rows)}: {told}."
    if classifier.info.get("split"):
        yield (
            "A class with only one group is tested on that same group, so held-out figures may "
            "be too high. Add a group that has it."
        )
    if chosen and kept < fitted:
        why = f"{kept} of them, as the rest add" if kept else "no SPODE, as they add"
        yield f"The model keeps {why} little or nothing. --spodes N overrides that."


def recall_notes(confusion: Confusion, method: str, balance: bool) -> Iterator[str]:
    """Names the classes that are mostly missed."""
    k = len(confusion.classes)
    labels = confusion.total[:, :k] + confusion.total[:, k:]
    rows, right = labels.sum(axis=1), labels.diagonal()
    poor = [c for c in range(k) if rows[c] >= _FEWEST_ROWS and right[c] < _POOR_RECALL * rows[c]]
    if not poor:
        return
    poor.sort(key=lambda c: right[c] / rows[c])
    each = [f"{confusion.classes[c]!r} ({right[c] / rows[c]:.0%} of {rows[c]:,})" for c in poor]
    cure = "Add examples, or attributes that tell the classes apart."
    if not balance and rows[poor].min() < rows.max() / 2:
        option = "--balance" if method == "tuned" else "--method tuned --balance"
        cure = f"{option} finds more of a rare class, at some cost to the common ones."
    yield f"Held-out recall is poor for {_listed(each)}. {cure}"


def _listed(items: list[str]) -> str:
    more = len(items) - _MOST_NAMED
    return ", ".join(items[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
