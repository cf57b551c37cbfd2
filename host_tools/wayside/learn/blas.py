"""Holding the linear algebra libraries to one thread while a model is fitted.

Our products are so small that more threads only spin. They also sum in another order, which
would make the model depend on the number of cores.
"""

from contextlib import AbstractContextManager, nullcontext
from typing import Any


def one_blas_thread(method: str) -> AbstractContextManager[Any]:
    """The limit is the whole process's, so enter it before starting threads that fit."""
    if method == "paper":
        return nullcontext()  # it only counts, and is spared these slow imports
    import scipy.linalg  # noqa: F401  SciPy's own BLAS can be held only once it is loaded
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")
