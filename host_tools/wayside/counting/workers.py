"""Sharing chunks out among the cores, with only a few in memory at a time."""

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Workers:
    """With no `pool`, the work is done here."""

    def __init__(self, pool: Any = None, cores: int = 1) -> None:
        self._pool, self._cores = pool, cores

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """In order. The next items are made while the workers are busy."""
        if not self._pool:
            yield from map(work, items)
            return
        waiting: deque[Any] = deque()
        for item in items:
            waiting.append(self._pool.submit(work, item))
            while waiting and (len(waiting) > self._cores + 1 or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


@contextmanager
def workers(most: int) -> Iterator[Workers]:
    """They start at once, so as to be ready when the first item is."""
    if most < 2:
        yield Workers()
        return
    # Unlike the standard library's, this pool does not run the caller's script again.
    from joblib.externals.loky import ProcessPoolExecutor, cpu_count

    if (cores := min(most, cpu_count())) < 2:
        yield Workers()
        return
    pool = ProcessPoolExecutor(cores, initializer=_start, env=_ONE_THREAD)
    try:
        with _holding_ctrl_c():
            pool.submit(int)
        yield Workers(pool, cores)
    finally:
        pool.shutdown(kill_workers=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """A worker inherits this, so that Ctrl-C gives no traceback while it is starting."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
