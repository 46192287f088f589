"""A run's progress on standard error: live bars on a terminal, and a line for each model in a log."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
from rich.progress import TaskID

from fewfit import kernels
from fewfit._utils.formatting import number, printable
from fewfit.cli.questions import question_lines
from fewfit.cli.screen import Screen
from fewfit.cli.terminal import tell
from fewfit.estimators.catalog import MODELS
from fewfit.messages import _
from fewfit.study import Progress


class _Display:
    def __init__(self, screen: Screen) -> None:
        self._screen, self._bars = screen, screen.bars
        self._rows: dict[str, TaskID] = {}
        self._planned: Counter[str] = Counter()
        self._finished: Counter[str] = Counter()
        self._cache_checked = False

    def __call__(self, event: Progress) -> None:
        if event.questions:
            self._bars.console.print("\n".join(map(printable, ["", *question_lines(event.questions)])))
        elif event.kind == "note":
            self._bars.console.print(printable(event.note))
        else:
            self._follow(event)

    def _follow(self, event: Progress) -> None:
        name = event.model
        if name not in self._rows:
            self._rows[name] = self._screen.add(name, start=False)
        row = self._rows[name]
        if event.kind == "planned":
            self._planned[name] += 1
            self._bars.update(row, total=self._planned[name], count=f"0/{self._planned[name]}")
        elif event.kind == "started":
            self._bars.start_task(row)
            self._mention_compiling(name)
        elif event.kind == "best":
            self._bars.update(row, remark=_("best fitness {value}", value=number(event.best)))
        else:
            self._finished[name] += 1
            self._bars.update(
                row, advance=1, count=f"{self._finished[name]}/{self._planned[name]}", remark=""
            )
            if self._bars.disable and self._finished[name] == self._planned[name]:
                tell(_("Finished {name} ({done:.0%} of the work is done).", name=name, done=event.done))

    def close(self) -> None:
        for row in self._rows.values():
            self._screen.remove(row)

    def _mention_compiling(self, name: str) -> None:
        if name in MODELS and MODELS[name].compiles and not self._cache_checked:
            self._cache_checked = True
            if not kernels.is_cached():
                self._bars.console.print(str(kernels.COMPILING))


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    display = _Display(click.get_current_context().obj)
    logging.disable(logging.ERROR)  # Dask logs tracebacks for what fewfit then explains in one line
    try:
        yield display
    finally:
        display.close()
        logging.disable(logging.NOTSET)
