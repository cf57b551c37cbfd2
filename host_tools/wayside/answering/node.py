"""Having a running node answer rows that are fed through its console."""

from collections.abc import Iterator, Sequence

from wayside.answering.answers import Answers, PoolOptions, Progress
from wayside.answering.firmware import Line, collect
from wayside.device.console import Console, NoNode
from wayside.errors import WaysideError, warn
from wayside.modelfile import Classifier
from wayside.modelfile.classifier import Readings
from wayside_node.model import MISSING

_READINGS_A_LINE = 20  # of at most 11 characters, well inside the console's limit
_LINE_PATIENCE_S = 120


def _answer_pool(node: Console, readings: Readings) -> Iterator[Line]:
    words = ["?" if reading == MISSING else str(reading) for reading in readings.ravel().tolist()]
    for start in range(0, len(words), _READINGS_A_LINE):
        node.ask("rows add " + " ".join(words[start : start + _READINGS_A_LINE]))
    node.send("rows run")
    while line := node.read(_LINE_PATIENCE_S):
        if line.kind == "ok":
            return
        if line.kind == "error" and line.fields.get("code") == "command":
            raise WaysideError(f"{node.port}: the node refused: {line.fields.get('text')}")
        yield line
    raise NoNode(f"{node.port}: the node stopped answering. Reset it, and try again.")


def answer_on_node(
    classifier: Classifier,
    readings: Readings,
    runs: Sequence[PoolOptions],
    port: str,
    progress: Progress | None = None,
) -> list[Answers]:
    """The node's answers under each of `runs`, from the model that is installed on it."""
    answers = []
    with Console(port) as node:
        status = node.ask("status", "status")
        if status.get("classes", list(classifier.classes)) != list(classifier.classes):
            raise WaysideError(f"{port}: the node has other classes. Flash {classifier.name}.")
        if status.get("model") != f"{classifier.model.crc:08x}":
            warn(f"{port}: the node's model is not {classifier.name}, so expect differences.")
        for done, options in enumerate(runs):
            node.ask("rows begin " + " ".join(map(str, options.for_firmware())))
            lines: list[Line] = []
            for start in range(0, len(readings), options.size):
                if progress:
                    progress(done * len(readings) + start, len(runs) * len(readings))
                lines += _answer_pool(node, readings[start : start + options.size])
            answers.append(collect(lines, len(classifier.classes)))
    return answers
