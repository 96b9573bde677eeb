"""Spreads array work over cores, with results that do not depend on how many there are."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_cores: ContextVar[int] = ContextVar("cores", default=0)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  (loads its BLAS and NumPy's, which are to be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def hold_blas_to_one_thread() -> Any:
    """A threaded BLAS splits sums by core count, which changes their last digits. Also a context manager."""
    return _controller().limit(limits=1, user_api="blas")


@contextmanager
def using(cores: int | None = None) -> Iterator[None]:
    """Also silences NumPy: a trial step may overflow, and what is not finite in a result is given a reason there."""
    import numpy as np

    token = _cores.set(cores or _cores.get() or min(available_cores(), 8))
    try:
        with hold_blas_to_one_thread(), np.errstate(all="ignore"):
            yield
    finally:
        _cores.reset(token)


def ordered_map(function: Callable[[Item], Result], items: Sequence[Item], least: int = 2) -> list[Result]:
    """Uses threads from `least` items up; with fewer, starting them costs more than it saves."""
    cores = min(_cores.get(), len(items))
    if cores < 2 or len(items) < least:
        return [function(item) for item in items]
    import numpy as np

    with ThreadPoolExecutor(cores, initializer=partial(np.seterr, **np.geterr())) as pool:
        return list(pool.map(function, items))
