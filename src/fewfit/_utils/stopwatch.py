"""Timing a fit without the time that it spends compiling, or waiting for another fit that does."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock
from time import perf_counter


class Stopwatch:
    """It stands still while any thread of the timed work is paused."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._pauses = 0
        self._seconds, self._since = 0.0, perf_counter()

    @property
    def seconds(self) -> float:
        return self._seconds + (0.0 if self._pauses else perf_counter() - self._since)

    def change_pauses(self, by: int) -> None:
        with self._lock:
            self._seconds, self._since = self.seconds, perf_counter()
            self._pauses += by


_running: ContextVar[Stopwatch | None] = ContextVar("stopwatch", default=None)


@contextmanager
def timing() -> Iterator[Stopwatch]:
    token = _running.set(stopwatch := Stopwatch())
    try:
        yield stopwatch
    finally:
        _running.reset(token)


def change_pauses(by: int) -> None:
    """1 pauses the stopwatch of the calling work, if it has one, and −1 takes that back."""
    if stopwatch := _running.get():
        stopwatch.change_pauses(by)
