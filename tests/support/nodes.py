"""A small model, and a node that runs it on a bench board."""

import io
from functools import cache

from tests.support.bench_board import BenchBoard
from tests.support.models import mixed_dataset, paper_model
from wayside_node.console.protocol import decode
from wayside_node.model import Model
from wayside_node.node import Node
from wayside_node.settings import Settings
from wayside_node.store.reader import read_log


@cache
def small_model():
    """The classifier, and rows of readings for it."""
    dataset = mixed_dataset()
    _, classifier = paper_model(dataset)
    return classifier, classifier.readings_of(dataset).tolist()


def traffic(count, start_ms=1000, every_ms=2000, loud_ms=500):
    rows = small_model()[1]
    return [(start_ms + at * every_ms, loud_ms, rows[at % len(rows)]) for at in range(count)]


def lines_in(text, kind):
    decoded = filter(None, map(decode, text.splitlines()))
    return [fields for found, fields in decoded if found == kind]


def logged_in(files, kind):
    return [entry for entry in read_log(files) if entry["kind"] == kind]


class Bench:
    def __init__(self, vehicles=(), storage=None, board=None, source=None, parts=(), **settings):
        self.board = board or BenchBoard(vehicles, storage)
        self.board.console = True
        self.storage = self.board.storage
        model = Model(io.BytesIO(small_model()[0].blob))
        self.node = Node(self.board, Settings(settings), model, make_source=source, parts=parts)

    def run(self, seconds):
        end_ms = self.board.ms + seconds * 1000
        while self.board.ms < end_ms:
            self.node.step()
        return self

    def lines(self, kind):
        return lines_in(b"".join(self.board.output), kind)

    def logged(self, kind):
        return logged_in(self.storage.files, kind)

    def type(self, command):
        """The last line of the answer."""
        self.board.typed += (command.encode() if isinstance(command, str) else command) + b"\n"
        self.board.nap_ms, nap_ms = 1, self.board.nap_ms
        while self.board.typed:
            self.node.step()
        self.board.nap_ms = nap_ms
        return decode(self.board.output[-1])
