"""Having a board answer rows that are fed through its port."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from wayside.answering.answers import Answers, PoolOptions, Progress
from wayside.answering.firmware import Line, collect
from wayside.device.console import Console, NoNode
from wayside.device.maintenance import await_node, is_crowded, stopped
from wayside.device.repl import Repl
from wayside.errors import WaysideError, warn
from wayside.modelfile import Classifier
from wayside.modelfile.classifier import Readings
from wayside_node.model import MISSING

_READINGS_A_LINE = 20  # of at most 11 characters, well inside the console's limit
_LINE_PATIENCE_S = 120


Ask = Callable[[str], Iterator[Line]]
"""Gives what follows the word `rows` to the firmware, and yields the lines of its answer."""

_STOPPED_SCRIPT = """
import gc, json, main
if main.INSTALLED[0]:
    main.mount_code(main.INSTALLED[0])
gc.threshold(4096)  # collecting often while loading keeps the free heap in one piece
from wayside_node.engine.selftest import choose_kernels
from wayside_node.model import Model
from wayside_node.service.rows import Feeder
model = Model(open(main.INSTALLED[2], "rb"), main.INSTALLED[2])
feeder = Feeder(model, choose_kernels(model))
gc.threshold(-1)
def rows(words):
    try:
        feeder.command(words.split(), lambda *line: print(json.dumps(line)))
    except ValueError as error:
        print(json.dumps(["refused", str(error)]))
"""


def _ask_running(node: Console, words: str) -> Iterator[Line]:
    if words != "run":
        node.ask("rows " + words)
        return
    node.send("rows run")
    while line := node.read(_LINE_PATIENCE_S):
        if line.kind == "ok":
            return
        if line.kind == "error" and line.fields.get("code") == "command":
            raise WaysideError(f"{node.port}: the node refused: {line.fields.get('text')}")
        yield line
    raise NoNode(f"{node.port}: the node stopped answering. Reset it, and try again.")


def _ask_stopped(board: Repl, words: str) -> Iterator[Line]:
    for text in board.run(f"rows({words!a})", _LINE_PATIENCE_S).splitlines():
        kind, fields = json.loads(text)
        if kind == "refused":
            raise WaysideError(f"{board.port}: the node refused: {fields}")
        yield kind, fields


def _lines(
    ask: Ask, readings: Readings, runs: Sequence[PoolOptions], progress: Progress | None
) -> Iterator[list[Line]]:
    """Those of each run."""
    for done, options in enumerate(runs):
        lines = list(ask("begin " + " ".join(map(str, options.for_firmware()))))
        for start in range(0, len(readings), options.size):
            if progress:
                progress(done * len(readings) + start, len(runs) * len(readings))
            pool = readings[start : start + options.size].ravel().tolist()
            words = ["?" if reading == MISSING else str(reading) for reading in pool]
            for at in range(0, len(words), _READINGS_A_LINE):
                lines += ask("add " + " ".join(words[at : at + _READINGS_A_LINE]))
            lines += ask("run")
        yield lines


def answer_on_node(
    classifier: Classifier,
    readings: Readings,
    runs: Sequence[PoolOptions],
    port: str,
    progress: Progress | None = None,
) -> list[Answers]:
    """The answers under each of `runs`, from the code and the model that are on the board.

    A node with no RAM to spare is stopped meanwhile.
    """

    def answers(ask: Ask) -> list[Answers]:
        found = _lines(ask, readings, runs, progress)
        return [collect(lines, len(classifier.classes)) for lines in found]

    with Console(port) as node:
        status = node.ask("status", "status")
        if status.get("classes", list(classifier.classes)) != list(classifier.classes):
            raise WaysideError(f"{port}: the node has other classes. Flash {classifier.name}.")
        if status.get("model") != f"{classifier.model.crc:08x}":
            warn(f"{port}: the node's model is not {classifier.name}, so expect differences.")
        if not is_crowded(status):
            return answers(partial(_ask_running, node))
    with stopped(port) as board:
        board.repl.run(_STOPPED_SCRIPT)
        found = answers(partial(_ask_stopped, board.repl))
    await_node(port)
    return found
