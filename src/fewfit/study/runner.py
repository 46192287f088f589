"""Runs tasks in the background, so that the calling thread is always free to report progress and to stop.

Compiling or a busy worker can hold a thread for many seconds, and Python handles Ctrl-C only in between.
"""

import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import copy_context
from dataclasses import replace
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any

from fewfit._utils.threads import thread_count
from fewfit.messages import InputError, Message
from fewfit.runtime import Progress, checkpoint, report, watching
from fewfit.study.fit import Fit
from fewfit.study.tasks import Task

_POLL_SECONDS = 0.02  # to wake at each step of a search would keep taking the GIL from the workers

Outcome = tuple[Task, Fit | Message]


def run_tasks(tasks: Sequence[Task], jobs: int | None, cluster: str | None) -> Generator[Outcome]:
    """Yield each task with its result as it ends. Closing the iterator stops the rest.

    Progress is reported in the calling thread, which also heeds cancelling at once.
    """
    total, spent = sum(task.cost for task in tasks), 0.0

    def tell(task: Task, event: Progress) -> None:
        done = min(1.0, spent / total)
        report(
            replace(
                event,
                model=task.model,
                stage=task.stage,
                problem=task.position,
                repeat=task.repeat,
                done=done,
            )
        )

    for task in tasks:
        tell(task, Progress("planned"))
    cores = thread_count(jobs)
    with _on_cluster(tasks, cluster) if cluster else _on_threads(tasks, cores) as news:
        for _ in tasks:
            while isinstance((item := _next(news))[1], Progress):
                tell(*item)
            task, outcome = item
            if isinstance(outcome, BaseException):
                raise outcome
            spent += task.cost
            tell(task, Progress("finished"))
            yield task, outcome


def _next(news: SimpleQueue) -> tuple[Task, Any]:
    while True:
        checkpoint()
        with suppress(Empty):
            return news.get_nowait()
        time.sleep(_POLL_SECONDS)


@contextmanager
def _on_threads(tasks: Sequence[Task], cores: int) -> Iterator[SimpleQueue]:
    """Yields a queue of pairs: a task, and its progress, its result or its exception."""
    news: SimpleQueue = SimpleQueue()
    waiting, stop, total = deque(tasks), Event(), sum(task.cost for task in tasks)

    def run(task: Task) -> Fit | Message:
        with watching(lambda event: news.put((task, event)), stop):
            checkpoint()
            report(Progress("started"))
            # A task that is more than one core's share of the work gets more threads.
            return task.run(max(1, round(cores * task.cost / total)))

    def work() -> None:
        with suppress(IndexError):
            while task := waiting.popleft():
                try:
                    news.put((task, run(task)))
                except BaseException as error:
                    news.put((task, error))
                    break

    try:
        for _ in range(min(cores, len(tasks))):
            Thread(target=copy_context().run, args=[work], name="fewfit-study", daemon=True).start()
        yield news
    finally:
        stop.set()


def _on_cluster(tasks: Sequence[Task], address: str) -> AbstractContextManager[SimpleQueue]:
    if not find_spec("distributed"):
        raise InputError('{setting.cluster} needs Dask. Install it with: pip install "dask[distributed]"')
    from fewfit.study.cluster import on_cluster

    return on_cluster(tasks, address)
