"""What a command is busy with, on standard error: live bars on a terminal, or a line now and then."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import cached_property
from threading import Event, RLock, Thread
from typing import TYPE_CHECKING, Any

from fewfit._utils.formatting import printable
from fewfit.cli.terminal import tell
from fewfit.runtime import Watcher

if TYPE_CHECKING:
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

_TICK_SECONDS = 0.1
_QUIET_TICKS = 10  # work that is done by then shows nothing
_TICKS_BETWEEN_LINES = 50


class Screen:
    """The one set of bars that a terminal can show. It is up only while it has any."""

    def __init__(self) -> None:
        self._lock = RLock()

    @cached_property
    def bars(self) -> "Bars":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
        texts = ("{task.description}", "{task.fields[count]}", "{task.fields[remark]}")
        title, count, remark = (TextColumn(text, markup=False) for text in texts)
        looks: dict[str, Any] = {
            "transient": True,
            "refresh_per_second": 4,
            "disable": not console.is_terminal,
        }
        columns = title, BarColumn(24), count, TimeElapsedColumn(), remark
        return Progress(*columns, console=console, redirect_stdout=sys.stdout.isatty(), **looks)

    def add(self, title: str, *, start: bool = True) -> "TaskID":
        with self._lock:
            self.bars.start()
            return self.bars.add_task(printable(title), start, total=None, count="", remark="")

    def remove(self, row: "TaskID") -> None:
        with self._lock:
            self.bars.remove_task(row)
            if not (self.bars.tasks or self.bars.disable):
                self.bars.stop()

    @contextmanager
    def following(self, watcher: Watcher) -> Iterator[None]:
        stop = Event()
        thread = Thread(target=copy_context().run, args=[self._follow, watcher, stop], daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _follow(self, watcher: Watcher, stop: Event) -> None:
        busy_ticks, row, shown, is_terminal = 0, None, None, sys.stderr.isatty()
        while not stop.wait(_TICK_SECONDS):
            activity = watcher.activity
            if row is not None and activity is not shown:
                self.remove(row)
                row = None
            busy_ticks += activity is not None
            if activity is None or busy_ticks < _QUIET_TICKS:
                continue
            if is_terminal:
                row, shown = self.add(str(activity)) if row is None else row, activity
                total = None if activity.done is None else 1
                self.bars.update(row, description=printable(activity), total=total, completed=activity.done)
            elif (busy_ticks - _QUIET_TICKS) % _TICKS_BETWEEN_LINES == 0:
                tell(activity)
        if row is not None:
            self.remove(row)
