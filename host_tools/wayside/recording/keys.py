"""Single key presses, without waiting for Enter, on any system."""

import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def key_presses(at_end: str) -> Iterator[Callable[[], str]]:
    """Yields a function that gives the keys pressed since it was last called.

    Standard input may be a pipe, whose end counts as the key `at_end`.
    """
    descriptor = sys.stdin.fileno()
    if not sys.stdin.isatty():
        yield _from_pipe(descriptor, at_end)
    elif sys.platform == "win32":
        import msvcrt

        yield lambda: msvcrt.getwch() if msvcrt.kbhit() else ""
    else:
        import select
        import termios
        import tty

        def pressed() -> str:
            if not select.select([descriptor], [], [], 0)[0]:
                return ""
            return os.read(descriptor, 64).decode(errors="ignore") or at_end

        before = termios.tcgetattr(descriptor)
        try:
            tty.setcbreak(descriptor)
            # An arrow or function key is an escape and then digits, which are no class's key.
            yield lambda: pressed().partition("\x1b")[0]
        finally:
            termios.tcsetattr(descriptor, termios.TCSADRAIN, before)


def _from_pipe(descriptor: int, at_end: str) -> Callable[[], str]:
    keys: queue.SimpleQueue[str] = queue.SimpleQueue()

    def read() -> None:
        while data := os.read(descriptor, 64):
            keys.put(data.decode(errors="ignore"))
        keys.put(at_end)

    threading.Thread(target=read, daemon=True).start()
    return lambda: "" if keys.empty() else keys.get()
