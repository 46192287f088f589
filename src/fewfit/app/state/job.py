"""A run in a process of its own. A thread could not be stopped while numba compiles, and a process can."""

import gc
import multiprocessing
import os
import re
import signal
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any, Final

from fewfit.app.wording import as_control
from fewfit.messages import InputError, Message, current_language, language
from fewfit.runtime import Cancelled, Progress, Stage, watching

START_METHOD: Final = "spawn"  # the one that every system has


def explain(error: Exception) -> Message:
    """Return the message for bad input. Anything else is our fault, so its traceback is printed."""
    if isinstance(error, InputError):
        return error.message
    traceback.print_exception(error)
    return Message("Something went wrong ({reason}). The terminal has the details.", reason=repr(error))


class Job:
    """Runs the generator `work(progress=…)`. The members tell how far it has come.

    `finish` gets the first thing that it yields, or a message if it fails, or None if it is cancelled. The
    process then stays alive for whatever the generator has left to do.
    """

    def __init__(self, work: Callable[..., Iterator[Any]], finish: Callable[[Any], None]) -> None:
        self.running = True
        self.cancelled = False
        self.error: Message | None = None
        self.began = time.monotonic()
        self.done = 0.0
        self.planned: Counter[str] = Counter()  # fits, by model
        self.finished: Counter[str] = Counter()
        self.curves: dict[tuple[str, Stage], tuple[int, list[float]]] = {}  # a problem, its best fitnesses
        context = multiprocessing.get_context(START_METHOD)
        self._pipe, self._far_end = context.Pipe()
        arguments = self._far_end, current_language()
        self._process = (
            context.Process(target=_work_apart, args=arguments, daemon=True)
            if _is_plain_python()
            else _InThisProcess(*arguments)
        )
        self._starting = Lock()
        self._follower = Thread(target=self._follow, args=(work, finish), daemon=True)
        self._follower.start()

    @property
    def alive(self) -> bool:
        return self._follower.is_alive()

    def wait(self) -> None:
        self._follower.join()

    def cancel(self) -> None:
        with self._starting:
            self.cancelled = True
            if self._process.pid:
                self._process.kill()

    def _follow(self, work: Callable[..., Iterator[Any]], finish: Callable[[Any], None]) -> None:
        try:
            if isinstance(outcome := self._outcome(work), Message):
                self.error = outcome
            finish(outcome)
            self.running = False
            with suppress(EOFError, OSError):
                self._pipe.recv()
        finally:
            self.running = False
            self._pipe.close()
            if self._process.pid:
                self._process.kill()  # after an error, its other threads may still be at work
                self._process.join()

    def _outcome(self, work: Callable[..., Iterator[Any]]) -> Any:
        try:
            with self._starting:
                if not self.cancelled:
                    self._process.start()
                if self.cancelled or not isinstance(self._process, _InThisProcess):
                    self._far_end.close()  # so that the pipe ends when the process does
            self._pipe.send(work)
            while isinstance(news := self._pipe.recv(), Progress):
                self._note(news)
        except (EOFError, OSError):
            return (
                None if self.cancelled else Message("The run ended unexpectedly, perhaps for lack of memory.")
            )
        return news

    def _note(self, event: Progress) -> None:
        self.done = max(self.done, event.done)
        if event.kind == "planned":
            self.planned[event.model] += 1
        elif event.kind == "finished":
            self.finished[event.model] += 1
        elif event.best is not None and not event.repeat:
            # Of a forecast's steps, only the furthest is kept for each fold.
            problem, curve = self.curves.get((event.model, event.stage), (event.problem, []))
            if event.problem >= problem:
                kept = curve if event.problem == problem else []
                self.curves[event.model, event.stage] = event.problem, [*kept, event.best]


def _is_plain_python() -> bool:
    """Inside MATLAB, LabVIEW or a frozen program, `sys.executable` is that program, or is nothing."""
    name = Path(sys.executable or "").name.lower()
    return not getattr(sys, "frozen", False) and bool(re.fullmatch(r"python[\d.]*[tw]?(\.exe)?", name))


class _InThisProcess(Thread):
    """Stands in where no second process can be started. It stops only at the work's next checkpoint."""

    def __init__(self, pipe: Connection, code: str) -> None:
        super().__init__(daemon=True)
        self._arguments, self._cancel = (pipe, code), Event()

    @property
    def pid(self) -> int | None:
        return self.ident

    def run(self) -> None:
        with watching(cancel=self._cancel):
            _work(*self._arguments)

    def kill(self) -> None:
        self._cancel.set()


def _work_apart(pipe: Connection, code: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends this process
    gc.set_threshold(2_000_000)  # importing and compiling make a million objects, and keep most
    Thread(target=_end_with_parent, daemon=True).start()
    _work(pipe, code)


def _work(pipe: Connection, code: str) -> None:
    with language(code, as_control), suppress(BrokenPipeError), pipe:
        try:
            for result in pipe.recv()(progress=pipe.send):
                pipe.send(result)
        except Cancelled:
            pass
        except Exception as error:
            pipe.send(explain(error))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
