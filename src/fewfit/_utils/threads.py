"""Sharing work among threads, without letting their number change a result."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import count
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import OpenBLASController, ThreadpoolController

from fewfit._utils.arrays import Array
from fewfit.runtime import Activity, checkpoint, watching

Item = TypeVar("Item")
Output = TypeVar("Output")

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)


def thread_count(n_jobs: int | None) -> int:
    """Resolve `n_jobs`. None is every core the process may use, or one inside another pool's worker."""
    import joblib  # it takes longer to load than a few rows take to predict

    if n_jobs is None:
        backend, _ = joblib.parallel.get_active_backend()
        return 1 if backend.nesting_level else joblib.cpu_count()
    return n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)


def thread_map(work: Callable[[Item], Output], items: Iterable[Item], threads: int) -> list[Output]:
    """Map over threads, keeping order. An error or Ctrl-C stops the others at their next checkpoint.

    The caller is one of the threads. Were it to wait, the last to start would often queue behind another.
    """
    items = list(items)
    if (helpers := min(threads, len(items)) - 1) < 1:
        return [work(item) for item in items]
    waiting, outputs, errors = enumerate(items), {}, []

    def take_turns() -> None:
        try:
            for position, item in waiting:
                checkpoint()
                with using_threads(1):
                    outputs[position] = work(item)
        except BaseException as error:
            errors.append(error)
            watcher.stop.set()

    with watching() as watcher, ThreadPoolExecutor(helpers) as pool:
        try:
            for _ in range(helpers):
                pool.submit(copy_context().run, take_turns)
            take_turns()
            pool.shutdown()
        finally:
            watcher.stop.set()
    if errors:
        raise errors[0]
    return [outputs[position] for position in range(len(items))]


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[None]:
    """The most that `in_batches` may use inside the block."""
    token = _jobs.set(n_jobs)
    try:
        yield
    finally:
        _jobs.reset(token)


def in_batches(
    work: Callable[..., Array],
    *arrays: NDArray[Any],
    rows: int = 256,
    activity: Activity | None = None,
    fewest_shared: int = 16,
) -> Array:
    """Apply work to so many rows at a time, so that its matrices stay in the cache, and share that out.

    Threads are worth starting only from `fewest_shared` batches.
    """
    starts, finished = range(0, len(arrays[0]) or 1, rows), count(1)

    def batch(start: int) -> Array:
        checkpoint()
        found = work(*(array[start : start + rows] for array in arrays))
        if activity:
            activity.done = next(finished) / len(starts)
        return found

    if len(starts) < fewest_shared or (threads := thread_count(_jobs.get())) == 1:
        return np.concatenate(list(map(batch, starts)))
    with serial_math():
        return np.concatenate(thread_map(batch, starts, threads))


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy's own BLAS must be loaded before it can be found)

    return ThreadpoolController()


class _SerialMath:
    """Holds BLAS to one thread while any fit runs, so that sums are the same whatever `n_jobs` is.

    BLAS's limit belongs to the process, so overlapping fits share one. OpenMP's belongs to each thread.
    The thread that lifts the limit may not be the one that set it, so neither keeps control of OpenBLAS.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._users = 0
        self._limit: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit = _thread_pools().select(user_api="blas").limit(limits=1)
                OpenBLASController.clear_controlling_thread()
            self._users += 1
        try:
            with _thread_pools().select(user_api="openmp").limit(limits=1):
                yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.restore_original_limits()
                    OpenBLASController.clear_controlling_thread()


serial_math = _SerialMath()
