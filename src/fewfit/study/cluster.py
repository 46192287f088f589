"""Runs tasks on a Dask cluster. This module needs the `cluster` extra."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from queue import SimpleQueue
from threading import Event, Thread
from uuid import uuid4

import distributed
from distributed import Client, KilledWorker, Security, as_completed
from distributed.comm import connect

from fewfit.messages import InputError, Message
from fewfit.runtime import checkpoint, watching
from fewfit.study.fit import Fit
from fewfit.study.tasks import Task

CONNECT_SECONDS = 3
WORKER_SECONDS = 30
_POLL_SECONDS = 0.5


@contextmanager
def on_cluster(tasks: Sequence[Task], address: str) -> Iterator[SimpleQueue]:
    """Yields a queue of pairs: a task, and its result or its exception. Leaving withdraws the tasks."""
    news: SimpleQueue = SimpleQueue()
    with _connected(address) as client:
        _check_workers(client, address)
        # Dask cannot interrupt a running task, so each one watches this flag on the scheduler.
        wanted = distributed.Event(name := f"fewfit-{uuid4().hex}", client=client)
        wanted.set()

        def collect() -> None:
            try:
                # A task travels inside its function: Dask would look for its own keys in an argument.
                submit = partial(client.submit, pure=False)
                calls = {submit(partial(_run, task, name), priority=task.cost): task for task in tasks}
                for future in as_completed(calls, loop=client.loop):
                    news.put((calls[future], future.result()))
            except BaseException as error:
                news.put((None, error))

        try:
            Thread(target=collect, name="fewfit-cluster", daemon=True).start()
            yield news
        except (CancelledError, KilledWorker, OSError) as error:
            raise InputError(
                "The cluster at {address} lost its scheduler, or a fit kept killing its workers. "
                "See the cluster's logs, and check that its workers have enough memory.",
                address=address,
            ) from error
        finally:
            if client.status == "running":
                wanted.clear()


def _run(task: Task, flag: str) -> Fit | Message:
    wanted, stop = distributed.Event(flag, client=distributed.get_client()), Event()

    def watch() -> None:
        while not stop.wait(_POLL_SECONDS):
            if not wanted.is_set():
                stop.set()

    try:
        Thread(target=watch, daemon=True).start()
        with watching(cancel=stop):
            return task.run(threads=1)
    finally:
        stop.set()


def _connected(address: str) -> Client:
    try:
        # A Client waits for ever on a port that accepts the connection and then says nothing.
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already has an event loop
            thread.submit(asyncio.run, asyncio.wait_for(_greet(address), CONNECT_SECONDS)).result()
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (MemoryError, OSError, ValueError) as error:
        raise InputError(
            "No Dask scheduler answers at {address}. Check the address (such as tcp://HOST:8786) and that "
            "`dask scheduler` is running there.",
            address=address,
        ) from error


async def _greet(address: str) -> None:
    connection = await connect(address, **Security().get_connection_args("client"))
    await connection.close()


def _check_workers(client: Client, address: str) -> None:
    deadline = time.monotonic() + WORKER_SECONDS
    while not client.nthreads():
        if time.monotonic() > deadline:
            raise InputError(
                "The scheduler at {address} has no workers. Start some with `dask worker`.", address=address
            )
        checkpoint()
        time.sleep(_POLL_SECONDS)
    wanted = version("fewfit")
    found = client.run(version, "fewfit", on_error="return")
    if others := [worker for worker, installed in found.items() if installed != wanted]:
        raise InputError("Install fewfit {version} on these workers: {names}.", version=wanted, names=others)
